import { join } from "node:path";
import { Crawler } from "dragline";
import { expect, test } from "vitest";
import { collect, dragline, sortedPaths } from "../support/run.ts";
import { binaryTree, scratchFolder, serve } from "../support/site.ts";

const SPIDER = `crawler.onHtml("a", (el, page) => page.visit(el.attr("href"))).onScraped((page) => page.emit({ url: page.url }))`;
const TYPED = `import { type Scraper, UsageError } from "dragline";
  enum Kind { Page }
  export default (crawler: Scraper<{ url: string }>): unknown => UsageError.name + Kind.Page && ${SPIDER};`;

test.each([
  ["a.js", `export default (crawler) => ${SPIDER}`, "1"],
  ["a.js", `module.exports = (crawler) => ${SPIDER}`, "1"],
  ["a.mjs", `import { Crawler } from "dragline"; export default (crawler) => Crawler && ${SPIDER}`, "1"],
  ["a.ts", TYPED, "1"],
  ["a.ts", TYPED, "2"],
])("%s gives what it emits (%#)", async (name, source, threads) => {
  const site = await serve(binaryTree(5));
  const run = await dragline(["crawl", `${site.origin}/0`, "--script", name, "--threads", threads], {
    cwd: scratchFolder({ [name]: source }),
  });
  expect([run.status, sortedPaths(run.records())], run.stderr).toEqual([0, ["/0", "/1", "/2", "/3", "/4"]]);
});

test("a script may bring its seeds, and follows nothing unasked", async () => {
  const site = await serve(binaryTree(5));
  const source = `export const seeds = [{ url: "${site.origin}/0", data: { from: "seed" } }];
    export default (crawler) => crawler.onResponse((page) => page.emit(page.data));`;
  const run = await dragline(["crawl", "--script", "a.js"], { cwd: scratchFolder({ "a.js": source }) });
  expect(run.records()).toEqual([{ from: "seed" }]);
});

test("an error that nothing handles is shown with its stack, and the exit status is 1", async () => {
  const site = await serve(binaryTree(5));
  const source = `export default (crawler) => ${SPIDER}.onResponse((page) => {
    if (page.url.endsWith("/4")) throw new Error("boom");\n});`;
  const run = await dragline(["crawl", `${site.origin}/0`, "--script", "a.ts"], {
    cwd: scratchFolder({ "a.ts": source }),
  });
  expect(run).toMatchObject({ status: 1, stderr: expect.stringMatching(/\/4: Error: boom\n.*a\.ts:2/) });
  expect(run.lines).toHaveLength(4);
});

test.each([
  ["is missing", undefined, "does not exist"],
  ["has a syntax error", "export default (", ""],
  ["exports no plugin", "export const x = 1", "default export"],
  ["has a bad selector", 'export default (crawler) => crawler.onHtml("p[", () => {})', "p["],
])("a script that %s is refused by name", async (_name, source, cause) => {
  const site = await serve({});
  const { status, stderr } = await dragline(["crawl", site.origin, "--script", "a.ts"], {
    cwd: scratchFolder(source && { "a.ts": source }),
  });
  expect([status, stderr, site.hits]).toEqual([2, expect.stringMatching(/^dragline: .*a\.ts.*\n$/), []]);
  expect(stderr).toContain(cause);
});

test("CSV from a worker thread is what one thread writes", async () => {
  const site = await serve({ "/": "" });
  const source =
    "export default (crawler) => crawler.onResponse((page) => page.emit({ url: new URL(page.url), f() {} }))";
  const run = await dragline(["crawl", site.origin, "--script", "a.js", "--threads", "2", "--format", "csv"], {
    cwd: scratchFolder({ "a.js": source }),
  });
  expect(run.lines).toEqual(["url", `${site.origin}/`]);
});

test("an item that cannot leave its thread is its page's error", async () => {
  const site = await serve({ "/": "" });
  const source = "export default (crawler) => crawler.onResponse((page) => page.emit(() => {}))";
  const lines = [];
  const script = join(scratchFolder({ "a.js": source }), "a.js");
  await collect(
    new Crawler({ script, threads: 2, debug: (line) => lines.push(line), quiet: true }).stream(site.origin),
  );
  expect(lines.at(-1)).toMatch(/callback: .*could not be cloned/);
});

test("a callback that can never end is named as the cause", async () => {
  const site = await serve({ "/": "" });
  const cwd = scratchFolder({ "a.js": "export default (crawler) => crawler.onResponse(() => new Promise(() => {}))" });
  const run = await dragline(["crawl", site.origin, "--script", "a.js"], { cwd });
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining("never settles") });
});
