import type { Command, OptionValues } from "commander";
import type { Options } from "../model/options.ts";
import { EXTRAS } from "../model/record.ts";
import { commaList, count, field, repeated, size, time } from "./values.ts";

/** The options whose names differ from their flags': the library's carry a unit, or a plural. */
const OPTIONS_BY_FLAG: Record<string, keyof Options> = {
  delay: "delayMs",
  randomDelay: "randomDelayMs",
  timeout: "timeoutMs",
  maxSize: "maxSizeBytes",
  warcMaxSize: "warcMaxSizeBytes",
  allowDomain: "allowedDomains",
  denyDomain: "deniedDomains",
};

export function toOptions(flags: OptionValues): Options {
  return Object.fromEntries(Object.entries(flags).map(([flag, value]) => [OPTIONS_BY_FLAG[flag] ?? flag, value]));
}

export function flagOf(option: string): string {
  const name = Object.keys(OPTIONS_BY_FLAG).find((flag) => OPTIONS_BY_FLAG[flag] === option) ?? option;
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** The flags of every command that processes pages. */
export function addPageFlags(command: Command): Command {
  return command
    .optionsGroup("Extraction:")
    .option("--with <a,b>", `add to each record: ${EXTRAS.join(", ")}`, commaList)
    .option("--content <selector|auto>", "the part of the page that text and markdown cover (default: body)")
    .option("--field <name=selector>", "a column: css, or css@attribute; name[]= gives all matches; repeatable", field)
    .option("--each <selector>", "one record for each match")
    .option("--ext <.a,.b>", "keep only these kinds of file", commaList)
    .option("--script <file>", "a .js or .ts module whose default export is a plugin")
    .optionsGroup("Output:")
    .option("-o, --output <file>", "write to a .txt, .jsonl, .csv or .db file instead of stdout")
    .option("--format <format>", "urls, jsonl or csv (default: urls; jsonl when something is extracted)")
    .option("--save <dir>", "write each 2xx page under this folder")
    .option("--save-as <form>", "body, markdown or text (default: body)")
    .option("--warc <file>", "also write WARC 1.1; {n} in the name starts a new file every 1 GB")
    .option("--warc-max-size <size>", "with {n}, start a new file at this size instead", size)
    .optionsGroup("Limits:")
    .option("--max-pages <n>", "stop after exactly this many pages", count)
    .option("--max-pages-per-site <n>", "the same for each seed's host or each pattern", count)
    .option("--max-size <size>", "decoded bytes per body (default: 10MB)", size)
    .option("--timeout <time>", "for a whole request (default: 30s)", time)
    .option("--retries <n>", "for network errors, 408, 429 and 5xx (default: 2)", count)
    .optionsGroup("Running:")
    .option("--state <file>", "keep progress there, so that the same command resumes; crawl also takes redis://...")
    .option("--threads <n>", "threads that process pages (default: the cores, up to 8; 1 with --script)", count)
    .option("--ui", "serve a live dashboard on 127.0.0.1")
    .option("--ui-port <n>", "the dashboard's port (default: any free one)", count)
    .option("--quiet", "no progress and no summary")
    .option("--debug", "a line for each event");
}

/** The flags of every command that makes requests. */
export function addNetworkFlags(command: Command): Command {
  return command
    .optionsGroup("Network:")
    .option("--user-agent <text>", "what to call ourselves (default: dragline/<version>)")
    .option("--proxy <url>", "an http://, https:// or socks5:// proxy; several take turns", repeated)
    .option("--ca <file>", "also trust the authorities in this PEM file");
}

export function addCrawlFlags(command: Command): Command {
  command
    .optionsGroup("What to fetch:")
    .option("--urls <file>", "seeds, one a line; - is stdin")
    .option("--scope <scope>", "host, path, domain or any (default: host)")
    .option("--include <regex>", "follow only the links that match; repeatable", repeated)
    .option("--exclude <regex>", "follow no link that matches; repeatable", repeated)
    .option("--allow-domain <domain>", "this domain is in scope too; repeatable", repeated)
    .option("--deny-domain <domain>", "never fetch from this domain; repeatable", repeated)
    .option("--max-depth <n>", "links away from a seed, which is 0", count)
    .option("--follow <selector>", "follow only these links")
    .option("--sitemaps", "also queue what the sites' sitemaps list")
    .option("--assets", "also fetch images, scripts and stylesheets")
    .option("--check-links", "list broken links and assets, and exit 3 if there are any")
    .option("--retry-failed", "with --state, queue the failed URLs again")
    .optionsGroup("Politeness and guards:")
    .option("--concurrency <n>", "requests in flight in all (default: 128)", count)
    .option("--host-concurrency <n>", "requests in flight on one host (default: 6)", count)
    .option("--delay <time>", "least gap between starts on one host (default: 0)", time)
    .option("--random-delay <time>", "up to this much more, at random", time)
    .option("--ignore-robots", "do not obey robots.txt")
    .option("--insecure", "accept any TLS certificate")
    .option("--allow-private", "let pages lead to private addresses");
  return addNetworkFlags(command)
    .option("--header <'K: V'>", "sent only to the seeds' origins; repeatable", repeated)
    .option("--cache <dir>", "keep responses there, and revalidate them on later runs")
    .option("--render", "load pages in Chromium")
    .option("--wait-for <selector>", "with --render, wait until this matches")
    .option("--browser <path>", "the Chromium executable (default: found on the PATH)");
}
