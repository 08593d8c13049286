// Unusual inputs, at one size and at ten times that.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { join } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { type Bench, type Contender, dragline, race, show, table, times } from "../measure.ts";
import { listen } from "../servers.ts";
import { generatedArticle, seededRandom } from "../sites.ts";

const ARTICLE = generatedArticle(seededRandom(1)).replaceAll("\0", "/0");
/** A line of Japanese in Shift_JIS. */
const JAPANESE = Buffer.from("93fa967b8cea82cc95b68fcd82c582b78142".repeat(40), "hex");

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** Writes the index files of a Common Crawl crawl that holds one site, in blocks of the real size. */
function writeIndexFiles(root: string, crawlId: string, rows: number): void {
  const BLOCK_ROWS = 3000;
  const pathOf = (row: number): string => `/page/${String(row).padStart(8, "0")}`;
  const keyOf = (row: number): string => `test,site)${pathOf(row)} 20250804120000`;
  const lineOf = (row: number): string => {
    // Random, so that a block shrinks about as much as a real one.
    const digest = randomBytes(20).toString("hex");
    const capture = {
      url: `https://site.test${pathOf(row)}`,
      mime: "text/html",
      status: "200",
      digest,
    };
    const place = { length: "9000", offset: String(row * 9000), filename: `crawl-data/${crawlId}/0.warc.gz` };
    return `${keyOf(row)} ${JSON.stringify({ ...capture, ...place })}\n`;
  };
  const blocks = range(rows / BLOCK_ROWS).map((block) =>
    gzipSync(range(BLOCK_ROWS).reduce((text, row) => text + lineOf(block * BLOCK_ROWS + row), "")),
  );
  let end = 0;
  const cluster = blocks.map(({ length }, block) => {
    end += length;
    return `${keyOf(block * BLOCK_ROWS)}\tcdx-00000.gz\t${end - length}\t${length}\t${block}\n`;
  });
  const folder = join(root, "cc-index/collections", crawlId, "indexes");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "cdx-00000.gz"), Buffer.concat(blocks));
  writeFileSync(join(folder, "cluster.idx"), cluster.join(""));
}

export async function measureInputs(bench: Bench): Promise<void> {
  const row = table("Input", "Size", "Time", "Ten times the size", "Growth");
  const serve = async (listener: RequestListener): Promise<string> =>
    `http://127.0.0.1:${await listen(createServer(listener))}`;
  const crawl = (...args: string[]): string[] => dragline("crawl", "--host-concurrency", "32", "--quiet", ...args);

  function listOf(origin: string, count: number): string {
    const path = join(bench.root, `urls-${count}.txt`);
    writeFileSync(
      path,
      range(count)
        .map((page) => `${origin}/${page}`)
        .join("\n"),
    );
    return path;
  }

  async function time(
    name: string,
    size: number,
    unit: string,
    prepare: (size: number) => Promise<Contender>,
  ): Promise<void> {
    if (!bench.wants(`input-${name}`)) return;
    const samples = [];
    for (const count of [size, 10 * size]) samples.push(...(await race(bench, [await prepare(count)])));
    row(name, `${size} ${unit}`, ...samples.map(show), times(samples[1].seconds / samples[0].seconds));
  }

  const samePage =
    (headers: Record<string, string>, body: Buffer) =>
    async (pages: number): Promise<Contender> => {
      const origin = await serve((_request, response) => {
        response.writeHead(200, headers);
        for (let at = 0; at < body.length; at += 16_384) response.write(body.subarray(at, at + 16_384));
        response.end();
      });
      return { command: crawl("--urls", listOf(origin, pages), "--with", "title"), lines: pages };
    };
  const brotli = brotliCompressSync(ARTICLE, { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } });
  const shiftJis = Buffer.concat(ARTICLE.split("<em>").flatMap((part) => [Buffer.from(part), JAPANESE]));
  await time("chunked", 400, "pages", samePage({ "content-type": "text/html" }, Buffer.from(ARTICLE)));
  await time("brotli", 400, "pages", samePage({ "content-type": "text/html", "content-encoding": "br" }, brotli));
  await time("shift-jis", 400, "pages", samePage({ "content-type": "text/html; charset=shift_jis" }, shiftJis));

  const serveFiles = (files: (origin: string) => Record<string, string>): Promise<string> => {
    let made: Record<string, string> | undefined;
    return serve(({ url = "", headers }, response) => {
      made ??= files(`http://${headers.host}`);
      response
        .writeHead(200, { "content-type": url in made ? "text/plain" : "text/html" })
        .end(made[url] ?? "<title>Page</title>");
    });
  };
  await time("url-list", 100_000, "lines, 100 fetched", async (lines) => ({
    command: crawl("--urls", listOf(await serveFiles(() => ({})), lines), "--max-pages", "100"),
    lines: 100,
  }));
  await time("sitemap", 5000, "URLs, all fetched", async (urls) => {
    const sitemap = (origin: string): string =>
      `<urlset>${range(urls)
        .map((page) => `<url><loc>${origin}/${page}</loc></url>`)
        .join("\n")}</urlset>`;
    return {
      command: crawl(await serveFiles((origin) => ({ "/sitemap.xml": sitemap(origin) })), "--sitemaps"),
      lines: urls + 1,
    };
  });
  await time("index-files", 120_000, "rows, listed", async (rows) => {
    const crawlId = "CC-MAIN-2025-33";
    writeIndexFiles(bench.root, crawlId, rows);
    const servers = ["--index-server", bench.nginx.origin, "--data-server", bench.nginx.origin, "--delay", "0"];
    const flags = ["--crawl", crawlId, "--index", "files", "--list", "--quiet"];
    return { command: dragline("commoncrawl", "site.test", ...servers, ...flags), lines: rows };
  });
  await time("robots", 1500, "wildcard rules, 5,000 pages", async (rules) => {
    const robots = `User-agent: *\n${range(rules)
      .map((rule) => `Disallow: /*/part-${rule}/*?x=`)
      .join("\n")}`;
    return { command: crawl("--urls", listOf(await serveFiles(() => ({ "/robots.txt": robots })), 5000)), lines: 5000 };
  });
}
