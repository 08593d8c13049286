// Dragline beside other programs, and beside its own plain crawl.
import { existsSync } from "node:fs";
import { get } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import {
  type Bench,
  type Contender,
  dragline,
  isInstalled,
  measure,
  program,
  race,
  show,
  table,
  times,
} from "../measure.ts";
import { freePort } from "../servers.ts";
import { NEWS_PAGES, newsPath, SHOP_PAGES, shopPath } from "../sites.ts";

const FIELDS = ["--field", "name=title", "--field", "h1[]=h1", "--field", "p[]=article p"];

interface Site {
  url: string;
  pages: number;
}

/** Reads the events of each dashboard that comes up, as an open page does. Stopping it returns the bytes read. */
function watchDashboard(port: number): () => number {
  let bytes = 0;
  let timer: NodeJS.Timeout;
  const connect = (): void => {
    get(`http://127.0.0.1:${port}/events`, (events) =>
      events.on("data", (chunk: Buffer) => (bytes += chunk.length)).on("error", () => {}),
    )
      .on("error", () => {})
      .on("close", () => (timer = setTimeout(connect, 100)));
  };
  connect();
  return () => {
    clearTimeout(timer);
    return bytes;
  };
}

export async function comparePeers(bench: Bench): Promise<void> {
  const { nginx, root } = bench;
  const news = { url: nginx.origin + newsPath(0), pages: NEWS_PAGES };
  const newsTls = { ...news, url: nginx.tlsOrigin + newsPath(0) };
  const shop = { url: nginx.origin + shopPath(0), pages: SHOP_PAGES };
  const row = table("Job", "Dragline", "Beside", "", "Dragline's speed");

  const ours = ({ url, pages }: Site, ...flags: string[]): Contender => ({
    command: dragline("crawl", url, "--host-concurrency", "32", "--quiet", ...flags),
    served: pages,
  });
  const script = (name: string, { url, pages }: Site): Contender => ({ command: program(name, url), served: pages });
  const wget2 = ({ url, pages }: Site): Contender | undefined => {
    const flags = "-r -l 0 -q --no-robots --delete-after --max-threads=8 --no-ocsp --no-http2".split(" ");
    return isInstalled("wget2")
      ? { command: ["wget2", ...flags, `--ca-certificate=${nginx.certificate}`, url], served: pages }
      : undefined;
  };
  const hasCrawlee = createRequire(import.meta.url)
    .resolve.paths("@crawlee/cheerio")
    ?.some((folder) => existsSync(join(folder, "@crawlee/cheerio")));

  async function compare(job: string, mine: Contender, peer: string, theirs: Contender | undefined): Promise<void> {
    if (!bench.wants(job)) return;
    const [a, b] = await race(bench, theirs ? [mine, theirs] : [mine]);
    row(job, show(a), peer, b ? show(b) : "not installed", b ? times(b.seconds / a.seconds) : "");
  }

  await compare("news", ours(news), "wget2", wget2(news));
  await compare("news-tls", ours(newsTls, "--ca", nginx.certificate), "wget2", wget2(newsTls));
  await compare("news-state", ours(news, "--state", "state"), "wget2", wget2(news));
  await compare("news-scrape", ours(news, ...FIELDS), "wget2's plain crawl", wget2(news));
  await compare("shop", ours(shop), "wget2", wget2(shop));
  await compare("shop-state", ours(shop, "--state", "state"), "wget2", wget2(shop));
  await compare("news-closures", script("closures", news), "Crawlee", hasCrawlee ? script("crawlee", news) : undefined);
  await compare(
    "one-page",
    ours({ ...shop, pages: 1 }, "--max-pages", "1"),
    "undici, only fetching",
    script("undici", { ...shop, pages: 1 }),
  );
  await compare("news-warc", ours(news, "--warc", "news.warc.gz"), "our plain crawl", ours(news));
  if (bench.wants("news-ui")) {
    const port = await freePort();
    const stopWatching = watchDashboard(port);
    await compare("news-ui", ours(news, "--ui", "--ui-port", String(port)), "our plain crawl", ours(news));
    if (stopWatching() === 0) throw new Error("the dashboard sent nothing");
  }
  await compare("shop-db", ours(shop, "-o", "shop.db"), "our plain crawl", ours(shop));

  if (bench.wants("news-replay")) {
    const warc = join(root, "replay.warc.gz");
    await measure(bench, ours(news, "--warc", warc).command);
    const replay = { command: dragline("replay", warc, "--with", "links", "--quiet"), lines: NEWS_PAGES };
    await compare("news-replay", replay, "warcio and htmlparser2", {
      command: program("warcio", warc),
      lines: NEWS_PAGES,
    });
  }
}
