import { expect, test } from "vitest";
import { crawled } from "../support/run.ts";
import { anchors, answer, binaryTree, numberedPaths, redirect, respond, serve, typed } from "../support/site.ts";

const fanOut = (routeOf) => (request, response) =>
  answer(request.url === "/" ? anchors(...numberedPaths(40)) : routeOf(request.url), request, response);

test.each([1, 7, 30])("maxPages %i sends no request too many, and failures count", async (maxPages) => {
  const site = await serve(fanOut((path) => respond(path.endsWith("1") ? 404 : 200)));
  const { records, summary } = await crawled(site.origin, { maxPages, hostConcurrency: 20 });
  expect([records.length, site.paths().length, summary.ending]).toEqual([maxPages, maxPages, "limit"]);
});

test.each([
  ["lead to new pages", (path) => redirect(`${path}/`)],
  ["often meet", (path) => redirect(`/${path.slice(1) % 12}/`)],
  ["are often skipped", (path) => redirect(path.slice(1) % 2 ? "/excluded/" : `${path}/`)],
])("maxPages is exact when redirects %s", async (_name, redirectOf) => {
  const site = await serve(fanOut((path) => (path.endsWith("/") ? "" : redirectOf(path))));
  const { paths } = await crawled(site.origin, { maxPages: 10, exclude: "excluded" });
  expect([paths.length, new Set(paths).size]).toEqual([10, 10]);
});

test("maxPages is exact when redirects change host", async () => {
  const other = await serve(respond(200), { host: "127.0.0.2" });
  const site = await serve(fanOut((path) => redirect(other.origin + path)));
  const { records } = await crawled(site.origin, { maxPages: 10, scope: "any", allowPrivate: true });
  expect([records.length, other.paths().length]).toEqual([10, 9]);
});

test("with ext, maxPages counts kept files", async () => {
  const site = await serve(fanOut((path) => (path.slice(1) % 3 ? "" : typed("application/pdf", "%PDF-1.7\n"))));
  const { records } = await crawled(site.origin, { maxPages: 5, ext: ".pdf" });
  expect(records.map((record) => record.contentType)).toEqual(Array(5).fill("application/pdf"));
});

test.each([
  [{ maxPagesPerSite: 5 }, 12],
  [{ maxPagesPerSite: 5, maxPages: 9 }, 9],
])("several sites share %j", async (options, total) => {
  const sites = await Promise.all(
    [50, 50, 2].map((size, index) => serve(binaryTree(size), { host: `127.0.0.${index + 1}` })),
  );
  const { records } = await crawled(
    sites.map((site) => `${site.origin}/0`),
    options,
  );
  expect([records.length, sites.flatMap((site) => site.paths()).length]).toEqual([total, total]);
  expect(Math.max(...sites.map((site) => site.paths().length))).toBeLessThanOrEqual(5);
});

test("a page counts toward the site that it descends from", async () => {
  const other = await serve(binaryTree(50), { host: "127.0.0.2" });
  const site = await serve({ "/": anchors(`${other.origin}/0`) });
  expect((await crawled(site.origin, { maxPagesPerSite: 4, scope: "any", allowPrivate: true })).records).toHaveLength(
    4,
  );
});

test.each([1, 2])("a site that has its %i pages does not sit out the host's pause", async (maxPagesPerSite) => {
  const site = await serve(fanOut(() => respond(429, { "retry-after": "600" })));
  const options = { maxPagesPerSite, retries: 0, ignoreRobots: true, hostConcurrency: 1 };
  const { summary } = await crawled(site.origin, { ...options, delayMs: maxPagesPerSite === 1 ? 600_000 : 0 });
  expect([summary.done, summary.skips]).toEqual([maxPagesPerSite, { limit: 41 - maxPagesPerSite }]);
});

test("a full site's other hosts are not even asked for robots.txt", async () => {
  const other = await serve({}, { host: "127.0.0.2" });
  const site = await serve({ "/": anchors(other.origin) });
  const { summary } = await crawled(site.origin, { maxPagesPerSite: 1, scope: "any", allowPrivate: true });
  expect([summary.skips, other.hits]).toEqual([{ limit: 1 }, []]);
});

test("a full site's sitemaps are not read", async () => {
  const index = numberedPaths(50).map((path) => `<sitemap><loc>${path}</loc></sitemap>`);
  const site = await serve({ "/": anchors("/a"), "/a": "", "/sitemap.xml": index.join("") });
  await crawled(site.origin, { maxPagesPerSite: 2, sitemaps: true, hostConcurrency: 1 });
  expect(site.paths().filter((path) => /\d/.test(path))).toEqual([]);
});
