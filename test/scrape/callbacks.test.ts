import { setTimeout as sleep } from "node:timers/promises";
import { Crawler, UsageError } from "dragline";
import { expect, test } from "vitest";
import { collect, pathOf, sortedPaths } from "../support/run.ts";
import { anchors, binaryTree, endless, hangUp, redirect, respond, sequence, serve, withHome } from "../support/site.ts";

test.each([
  ["a page", "<h1>x</h1>", ["request", "responseHeaders", "response", "html", "xml", "scraped"]],
  ["a 404", respond(404, {}, "<h1>x</h1>"), ["request", "responseHeaders", "error"]],
  ["no reply", hangUp, ["request", "error"]],
  ["a redirect", sequence(redirect("/"), ""), ["request", "request", "responseHeaders", "response", "scraped"]],
])("async callbacks run in order for %s, however they were registered", async (_name, route, expected) => {
  const site = await serve({ "/": route });
  const calls = [];
  const note = (name, ms) => () => sleep(ms).then(() => calls.push(name));
  await new Crawler({ retries: 0 })
    .onScraped(note("scraped", 0))
    .onXml("//h1", note("xml", 3))
    .onHtml("h1", note("html", 6))
    .onResponse(note("response", 9))
    .onError(note("error", 0))
    .onResponseHeaders(note("responseHeaders", 12))
    .onRequest(note("request", 15))
    .run(site.origin);
  expect(calls).toEqual(expected);
});

test.each([
  [undefined, ["/"]],
  [true, ["/", "/a", "/b"]],
  [".next", ["/", "/b"]],
])("follow: %s reaches %j", async (follow, expected) => {
  const site = await serve({ "/": "<a href=/a></a><a class=next href=/b></a>" });
  await new Crawler({ follow }).onResponse((page) => page.visit(undefined)).run(site.origin);
  expect(site.paths().sort()).toEqual(expected);
});

test("routes go by label, and data is a copy that survives a redirect and a retry but is not inherited", async () => {
  const site = await serve({
    "/": "",
    "/a": redirect("/a2"),
    "/a2": sequence(respond(500), ""),
    "/b": "",
    "/child": "",
  });
  const crawler = new Crawler()
    .route("list", (list) =>
      list.onResponse((page) => {
        const data = { number: 1 };
        page.visit("/a", { label: "item", data });
        data.number++;
        page.visit("/b", { label: "item", data });
      }),
    )
    .route("item", (item) => item.onResponse((page) => page.visit("/child")))
    .onScraped(({ url, request, data }) => seen.push([pathOf(url), request.label, request.depth, data]));
  const seen = [];
  await crawler.run({ url: site.origin, label: "list" });
  expect(seen.sort()).toEqual([
    ["/", "list", 0, {}],
    ["/a2", "item", 1, { number: 1 }],
    ["/b", "item", 1, { number: 2 }],
    ["/child", undefined, 2, {}],
  ]);
});

test("onRequest fires at sending, where it can set headers or skip", async () => {
  const site = await serve(withHome({ "/a": "", "/no": "", "/b": "" }));
  const [hitsBefore, skips] = [[], []];
  await new Crawler({ follow: true, concurrency: 1 })
    .onRequest((request) => {
      hitsBefore.push(site.paths().length);
      request.headers["X-Depth"] = String(request.depth);
      if (request.url.endsWith("/no")) request.skip();
    })
    .onSkip((skip) => skips.push(skip))
    .run(site.origin);
  expect(hitsBefore).toEqual([0, 1, 2, 2]);
  expect(site.pageHits().map((hit) => hit.path + hit.headers["x-depth"])).toEqual(["/0", "/a1", "/b1"]);
  expect(skips).toMatchObject([{ url: `${site.origin}/no`, reason: "callback", referrer: `${site.origin}/` }]);
});

test("skipping in onResponseHeaders stops the download and the callbacks", async () => {
  const site = await serve(withHome({ "/huge": endless("text/html", "x") }));
  const crawler = new Crawler({ follow: true })
    .onResponseHeaders((page) => page.url.endsWith("/huge") && page.skip())
    .onError((error) => error.page.emit(error.page.url))
    .onResponse((page) => page.emit(page.url));
  expect(sortedPaths(await collect(crawler.stream(site.origin)))).toEqual(["/"]);
});

test("onError can read a 404's body", async () => {
  const site = await serve({ "/": respond(404, {}, "Moved to /new") });
  const crawler = new Crawler().onError(({ code, request, page }) =>
    page.emit([code, request.url, page.status, page.text()]),
  );
  expect(await collect(crawler.stream(site.origin))).toEqual([
    ["http-status", `${site.origin}/`, 404, "Moved to /new"],
  ]);
});

test.each([
  ["onRequest", [], []],
  ["onResponseHeaders", [], ["/bad"]],
  ["onResponse", [], ["/bad"]],
  ["onHtml", ["body"], ["/bad"]],
  ["onScraped", [], ["/bad"]],
])("a throw in %s fails that page alone, with its stack, and it is not fetched again", async (hook, args, fetched) => {
  const site = await serve(withHome({ "/bad": "", "/good": "" }));
  const errors = [];
  const crawler = new Crawler({ follow: true }).onError((error) => errors.push(error));
  crawler[hook](...args, async (...given) => {
    if (given.at(-1).url.endsWith("/bad")) throw new Error("boom");
  });
  expect(await crawler.run(site.origin)).toMatchObject({ done: 3, failures: { callback: 1 }, unhandledErrors: 0 });
  expect(errors).toMatchObject([
    { code: "callback", message: "boom", stack: expect.stringContaining("callbacks.test.ts") },
  ]);
  expect(site.paths().sort()).toEqual(["/", ...fetched, "/good"]);
});

test("onProgress counts each site, and finishes it once", async () => {
  const sites = [await serve(binaryTree(3)), await serve({ "/0": anchors("/gone") })];
  const reports = [];
  await new Crawler({ follow: true })
    .onProgress((report) => reports.push(report))
    .run(sites.map((site) => `${site.origin}/0`));
  expect(reports.filter((report) => report.finished).sort((a, b) => b.done - a.done)).toMatchObject([
    { site: `127.0.0.1:${sites[0].port}`, done: 3, failed: 0 },
    { site: `127.0.0.1:${sites[1].port}`, done: 2, failed: 1 },
  ]);
});

test("the debug log has a numbered, timed line for each event", async () => {
  const site = await serve({ "/": `<h1></h1>${anchors("/excluded", "/gone")}` });
  const lines = [];
  await new Crawler({ follow: true, exclude: "excluded", debug: (line) => lines.push(line) })
    .onHtml("h1", () => {})
    .run(site.origin);
  const events = lines.map((line) => /^\[(\d+)\] +[\d.]+ms (\w+) /.exec(line));
  expect(events.map((event) => Number(event[1]))).toEqual(lines.map((_, index) => index + 1));
  expect(events.map((event) => event[2]).join(" ")).toBe(
    "request responseHeaders response html scraped skip request responseHeaders error",
  );
  expect(lines[3]).toContain(" h1");
});

test.each([
  ["a[href", () => new Crawler().onHtml("a[href", () => {})],
  [":nope", () => new Crawler().onHtml("a:nope", () => {})],
  ["@href", () => new Crawler().onHtml("a::attr(href)", () => {})],
  ["onXml", () => new Crawler().onHtml("//a", () => {})],
  ["//a[", () => new Crawler().onXml("//a[", () => {})],
  ["delayMs", () => new Crawler({ delay: 5 })],
  ["include", () => new Crawler({ include: [] })],
  ["XPath expression", () => new Crawler().onXml("", () => {})],
  ["label", () => new Crawler().route(undefined, () => {})],
  ["plugin", () => new Crawler().use({})],
  ["async", () => new Crawler().use(async () => {})],
])("a wrong call is refused at once, naming %s", (cause, call) => {
  expect(call).toThrow(UsageError);
  expect(call).toThrow(cause);
});

test("what comes after a page's callbacks have ended is refused, not lost", async () => {
  const site = await serve({ "/": "" });
  const pages = [];
  await new Crawler().onResponse((page) => pages.push(page)).run(site.origin);
  expect(() => pages[0].emit(1)).toThrow(/emit came after.*await/);
  expect(() => pages[0].visit("/a")).toThrow(/visit came after.*await/);
});

test("visit refuses an element in place of its href", async () => {
  const site = await serve({ "/": "<a href=/a></a>" });
  const crawler = new Crawler()
    .onHtml("a", (el, page) => page.visit(el))
    .onError(({ page, message }) => page.emit(message));
  expect([await collect(crawler.stream(site.origin)), site.paths()]).toEqual([
    [expect.stringContaining("href")],
    ["/"],
  ]);
});

test.each([[new Set(["a.test"])], [{ uri: "a.test" }]])(
  "the input %o is refused with what it must be",
  async (input) => {
    await expect(new Crawler().run(input)).rejects.toThrow("an array of those");
  },
);
