import { expect, test } from "vitest";
import { crawled, pathOf } from "../support/run.ts";
import {
  anchors,
  binaryTree,
  numberedPaths,
  redirect,
  respond,
  serve,
  slowly,
  typed,
  withHome,
} from "../support/site.ts";

/** The paths that a crawl asks for after a home page. */
async function requestedFrom(home) {
  const site = await serve((request, response) =>
    (request.url === "/" ? home : typed("text/html", ""))(request, response),
  );
  await crawled(site.origin);
  return site.paths().slice(1).sort();
}

test("goes breadth first, and fetches each page once", async () => {
  const site = await serve(binaryTree(15, 0, () => anchors("/0", "/1#top")));
  const { records } = await crawled(`${site.origin}/0`, { concurrency: 1 });
  expect(site.paths()).toEqual(numberedPaths(15));
  expect(records[3]).toEqual({
    url: `${site.origin}/3`,
    status: 200,
    depth: 2,
    referrer: `${site.origin}/1`,
    contentType: expect.stringContaining("text/html"),
    bytes: expect.toSatisfy((bytes) => bytes > 50),
  });
});

const APART = ["/A", "/a", "/a/", "/a//b", "/a/b", "/a%2Fb", "/a/index.html", "/?b=1&a=%7e+2", "/?a=%7e+2&b=1"];
test.each([
  ["spellings of one URL", ["/a", "a", "./x/../a", "/a#top", "%2e/a"], ["/a"]],
  ["URLs that only look alike", APART, APART.toSorted()],
  ["sloppy links", [" /a b ", "/c\n\td", "\\e\\f", "/100%", "/é"], ["/%C3%A9", "/100%", "/a%20b", "/cd", "/e/f"]],
  ["links that lead nowhere", ["#x", "", "mailto:a@b.test", "javascript:go()", "http://[", "data:,x", "/ok"], ["/ok"]],
])("%s", async (_name, hrefs, expected) => {
  expect(await requestedFrom(typed("text/html", anchors(...hrefs)))).toEqual(expected);
});

test.each([
  ["UTF-16", "text/html", Buffer.from(`\ufeff${anchors("/é")}`, "utf16le"), ["/%C3%A9"]],
  ["windows-1252", "text/html; charset=latin1", Buffer.from(anchors("/é?é"), "latin1"), ["/%C3%A9?%E9"]],
  ["XHTML", "application/xhtml+xml", anchors("/a"), ["/a"]],
  ["plain text", "text/plain", anchors("/a"), []],
])("the links of a page in %s", async (_name, type, body, expected) => {
  expect(await requestedFrom(typed(type, body))).toEqual(expected);
});

test("one href means another page under another base", async () => {
  const linked = { "/a/": anchors("x"), "/b/": `${anchors("x")}<base href=/c/>`, "/moved": redirect("/d/") };
  const site = await serve({ ...withHome(linked), "/d/": anchors("x") });
  const { paths } = await crawled(site.origin);
  expect(paths.filter((path) => path.endsWith("x"))).toEqual(["/a/x", "/c/x", "/d/x"]);
});

test("a meta refresh is a link, and its page is still delivered", async () => {
  const site = await serve({ "/": '<meta content="0;url=/next" http-equiv="refresh">', "/next": "" });
  expect((await crawled(site.origin)).paths).toEqual(["/", "/next"]);
});

test.each([
  ["a segment", (path) => `${path}more/`],
  ["a parameter", (path) => `${path}${path.includes("?") ? "&" : "?"}a=1`],
  ["500 characters", (path) => path + "x".repeat(500)],
])("a trap that adds %s on each page ends", async (_name, grow) => {
  const site = await serve((request, response) => typed("text/html", anchors(grow(request.url)))(request, response));
  const { summary } = await crawled(site.origin, { maxPages: 100 });
  expect(summary).toMatchObject({ ending: "finished", skips: { trap: 1 } });
});

test("depth is the shortest distance, however slow that road", async () => {
  const site = await serve({
    "/": anchors("/slow", "/fast"),
    "/slow": slowly(200, anchors("/target")),
    "/fast": anchors("/faster"),
    "/faster": anchors("/target"),
    "/target": anchors("/child"),
    "/child": anchors("/too-deep"),
  });
  const { pages, summary } = await crawled(site.origin, { maxDepth: 3 });
  expect(pages).toMatchObject({ "/target": { depth: 2 }, "/child": { depth: 3 } });
  expect(summary.skips).toEqual({ depth: 1 });
});

test("a link under 20,000 elements is followed, and the page's text is read", async () => {
  const site = await serve({ "/": `${"<div>".repeat(20_000)}deep${anchors("/a")}`, "/a": "" });
  const { pages, paths } = await crawled(site.origin, {
    with: ["text", "markdown", "links"],
    field: { a: "div a@href" },
  });
  expect(paths).toEqual(["/", "/a"]);
  expect(pages["/"].text).toContain("deep");
  expect(pathOf(pages["/"].a)).toBe("/a");
});

test.each([
  [{ maxDepth: 1 }, { depth: 1 }],
  [{ include: "/(a|old|new)$" }, { filter: 1 }],
  [{ maxPagesPerSite: 3, hostConcurrency: 1 }, { limit: 1 }],
])("with %j, a link to a page that is fetched is no skip", async (options, skips) => {
  const menu = anchors("/", "/a", "/old");
  const site = await serve({ "/": menu, "/a": menu, "/old": redirect("/new"), "/new": menu + anchors("/new", "/far") });
  const { paths, summary } = await crawled(site.origin, options);
  expect([paths, summary.skips]).toEqual([["/", "/a", "/new"], skips]);
});

test("a Refresh header is a link", async () => {
  const site = await serve({
    "/": respond(200, { "content-type": "text/html", refresh: "0; url=next" }, "<p>"),
    "/next": "",
  });
  expect((await crawled(site.origin)).paths).toEqual(["/", "/next"]);
});
