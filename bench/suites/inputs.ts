// Unusual inputs, at one size and at ten times that.
import { writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { type Bench, type Contender, dragline, race, show, table, times } from "../measure.ts";
import { listen } from "../servers.ts";
import { generatedArticle, seededRandom } from "../sites.ts";

const ARTICLE = generatedArticle(seededRandom(1)).replaceAll("\0", "/0");
/** A line of Japanese in Shift_JIS. */
const JAPANESE = Buffer.from("93fa967b8cea82cc95b68fcd82c582b78142".repeat(40), "hex");

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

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
  await time("robots", 1500, "wildcard rules, 5,000 pages", async (rules) => {
    const robots = `User-agent: *\n${range(rules)
      .map((rule) => `Disallow: /*/part-${rule}/*?x=`)
      .join("\n")}`;
    return { command: crawl("--urls", listOf(await serveFiles(() => ({ "/robots.txt": robots })), 5000)), lines: 5000 };
  });
}
