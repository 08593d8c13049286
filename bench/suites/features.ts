// Every feature through the command and the library, at one size and at ten times that.
import { join } from "node:path";
import { type Bench, dragline, measure, program, race, show, table, times } from "../measure.ts";
import { newsPath } from "../sites.ts";

const SIZES = [400, 4000];

type Options = Record<string, string | true | string[] | Record<string, string>>;

const FEATURES: Record<string, Options> = {
  plain: {},
  ...Object.fromEntries(
    ["title", "links", "images", "meta", "headers", "html", "text", "markdown"].map((extra) => [
      `with-${extra}`,
      { with: [extra] },
    ]),
  ),
  "content-auto": { with: ["text"], content: "auto" },
  field: { field: { heading: "h1", first: "article p" } },
  each: { each: "li", field: { name: "a", link: "a@href" } },
  follow: { follow: "a" },
  jsonl: { with: ["title"], output: "out.jsonl" },
  csv: { with: ["title"], output: "out.csv" },
  db: { output: "out.db" },
  save: { save: "saved" },
  "save-markdown": { save: "saved", saveAs: "markdown" },
  warc: { warc: "out.warc.gz" },
  state: { state: "state", output: "out.txt" },
  "cache-cold": { cache: "cache" },
  // Given pages may name real hosts anywhere. None but ours may be looked up.
  "check-links": { checkLinks: true, exclude: "^(?!http://127\\.0\\.0\\.1:)" },
};

function toFlags(options: Options): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (value === true) return [flag];
    if (typeof value === "string" || Array.isArray(value)) return [flag, String(value)];
    return Object.entries(value).flatMap((pair) => [flag, pair.join("=")]);
  });
}

export async function measureFeatures(bench: Bench): Promise<void> {
  const url = bench.nginx.origin + newsPath(0);
  const row = table(
    "Feature",
    ...SIZES.map((size) => `Command, ${size} pages`),
    "Growth",
    ...SIZES.map((size) => `Library, ${size} pages`),
  );
  const commandFor = (options: Options, pages: number, source = ["crawl", url, "--host-concurrency", "32"]): string[] =>
    dragline(...source, "--max-pages", String(pages), "--quiet", ...toFlags(options));
  const libraryFor = (options: Options, pages: number, source = url): string[] =>
    program("library", source, JSON.stringify({ ...options, maxPages: pages, hostConcurrency: 32 }));

  async function time(
    name: string,
    command: ((pages: number) => string[]) | undefined,
    library: (pages: number) => string[],
  ): Promise<void> {
    const contenders = [...(command ? SIZES.map(command) : []), ...SIZES.map(library)].map((command) => ({ command }));
    const samples = await race(bench, contenders);
    const growth = times(samples[1].seconds / samples[0].seconds);
    row(name, ...(command ? samples.slice(0, 2).map(show) : ["", ""]), growth, ...samples.slice(-2).map(show));
  }
  const wants = (name: string): boolean => bench.wants(`feature-${name}`);

  const warmCache = { cache: join(bench.root, "warm-cache") };
  if (wants("cache-warm")) await measure(bench, commandFor(warmCache, SIZES[1]));
  for (const [name, options] of Object.entries({ ...FEATURES, "cache-warm": warmCache })) {
    if (wants(name))
      await time(
        name,
        (pages) => commandFor(options, pages),
        (pages) => libraryFor(options, pages),
      );
  }
  for (const kind of ["onHtml", "onXml", "cheerio"]) {
    if (wants(kind)) await time(kind, undefined, (pages) => program("closures", url, kind, String(pages)));
  }
  if (wants("replay")) {
    const warc = join(bench.root, "features.warc.gz");
    await measure(bench, commandFor({ warc }, SIZES[1]));
    await time(
      "replay",
      (pages) => commandFor({ with: ["title"] }, pages, ["replay", warc]),
      (pages) => libraryFor({ with: ["title"] }, pages, warc),
    );
  }
}
