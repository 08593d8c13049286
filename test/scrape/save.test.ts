import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { crawled, diskFullAt, dragline } from "../support/run.ts";
import { endless, filesUnder, raw, readText, respond, scratchFolder, serve, typed, withHome } from "../support/site.ts";

const BINARY = "application/octet-stream";

test("each 2xx page gets a file of its own inside the folder", async () => {
  const paths = ["/a", "/A", "/a/", "/a/b", "/a?x", "/a/index.html", "/..%2f..%2f..%2fout", `/${"x".repeat(900)}`];
  const site = await serve(
    withHome({ ...Object.fromEntries(paths.map((path) => [path, path])), "/gone": respond(404) }),
  );
  const folder = scratchFolder();
  const { pages } = await crawled(site.origin, { save: join(folder, "a", "b") });
  for (const path of paths) expect(readText(pages[path].file)).toBe(path);
  expect(pages["/gone"]).not.toHaveProperty("file");
  expect([filesUnder(folder).length, filesUnder(folder, `a/b/127.0.0.1_${site.port}`).length]).toEqual([9, 9]);
  expect(readdirSync(join(folder, "a/b"))).toHaveLength(1);
});

test.each([
  ["body", ".html", "<h1>\xe9</h1>"],
  ["markdown", ".md", "# \xc3\xa9\n"],
  ["text", ".txt", "\xc3\xa9\n"],
])("saveAs %s", async (saveAs, ending, bytes) => {
  const site = await serve({ "/": typed("text/html; charset=latin1", Buffer.from("<h1>é</h1>", "latin1")) });
  const [{ file }] = (await crawled(site.origin, { save: scratchFolder(), saveAs })).records;
  expect([file.slice(-ending.length), readFileSync(file, "latin1")]).toEqual([ending, bytes]);
});

test("a file that is only saved has no default size limit, and is decoded on the way", async () => {
  const big = Buffer.alloc(12_000_000, "0123456");
  const zipped = respond(200, { "content-type": BINARY, "content-encoding": "gzip" }, gzipSync(big, { level: 1 }));
  const site = await serve(withHome({ "/plain": typed(BINARY, big), "/zipped": zipped }));
  const { pages } = await crawled(site.origin, { save: scratchFolder() });
  for (const path of ["/plain", "/zipped"])
    expect([pages[path].bytes, readFileSync(pages[path].file).equals(big)]).toEqual([big.length, true]);
});

test("its timeout counts silence, and a size limit that is given holds", async () => {
  const site = await serve({ "/": endless(BINARY, "x", 20) });
  const { records } = await crawled(site.origin, { save: scratchFolder(), timeoutMs: 1000, maxSizeBytes: 60 });
  expect(records).toMatchObject([{ error: "too-large" }]);
});

test.each([
  ["network", raw(`HTTP/1.1 200 OK\r\nContent-Type: ${BINARY}\r\nContent-Length: 99\r\n\r\nhalf`)],
  ["timeout", endless(BINARY, "x", 600_000)],
  ["decode", respond(200, { "content-type": BINARY, "content-encoding": "gzip" }, "not gzip at all")],
])("a download that ends in a %s error leaves no file", async (error, route) => {
  const [site, save] = [await serve({ "/": route }), scratchFolder()];
  const { records } = await crawled(site.origin, {
    save,
    retries: 0,
    ignoreRobots: true,
    timeoutMs: error === "timeout" ? 150 : 30_000,
  });
  expect([records.map((record) => record.error), filesUnder(save)]).toEqual([[error], []]);
});

test.each(["text/html", BINARY])(
  "a full disk stops the crawl with exit 1 and leaves no part of a %s file",
  async (type) => {
    const [site, cwd] = [await serve({ "/": typed(type, "x".repeat(300_000)) }), scratchFolder()];
    const run = await dragline(["crawl", site.origin, "--save", "pages"], { cwd, ...diskFullAt(100) });
    expect(run).toMatchObject({ status: 1, stderr: expect.stringMatching(/^dragline: cannot write .*\n$/) });
    expect(filesUnder(cwd)).toEqual([]);
  },
);

test.each([
  ["/a.csv", {}, "a,b", ".csv"],
  ["/readme.md", { "content-type": "text/plain" }, "<p align=center>Logo</p>\n# Name", ".md"],
  ["/a", { "content-type": "text/xml" }, "<table><row/></table>", ".xml"],
  ["/a", {}, "a,b", ".bin"],
  ["/a", { "content-type": "text/plain" }, "BMW makes cars, and has done so for a long time", ".txt"],
  ["/a.pdf", { "content-type": "application/pdf" }, "<!doctype html><title>Log in</title>", ".html"],
])(
  "%s with %j and the body %j is saved as %s, whether or not its length is known",
  async (path, headers, body, kind) => {
    for (const length of [{}, { "content-length": body.length }]) {
      const site = await serve({
        [path]: (_, response) => response.writeHead(200, { ...headers, ...length }).end(body),
      });
      const { records } = await crawled(site.origin + path, { save: scratchFolder() });
      expect(records[0].file).toMatch(new RegExp(`-\\w{16}\\${kind}$`));
    }
  },
);
