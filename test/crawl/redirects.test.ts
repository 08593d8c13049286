import { expect, test } from "vitest";
import { crawled } from "../support/run.ts";
import { anchors, answer, raw, redirect, respond, sequence, serve, typed, withHome } from "../support/site.ts";

test("a chain gives one record, with its hops, at the depth where it began", async () => {
  const site = await serve({ "/": anchors("/a"), "/a": redirect("b", 301), "/b": redirect("/c#x", 307), "/c": "" });
  const { pages, paths } = await crawled(site.origin, { maxDepth: 1 });
  expect(paths).toEqual(["/", "/c"]);
  const redirects = [
    { url: `${site.origin}/a`, status: 301 },
    { url: `${site.origin}/b`, status: 307 },
  ];
  expect(pages["/c"]).toMatchObject({ depth: 1, referrer: `${site.origin}/`, redirects });
});

test.each([
  [20, undefined],
  [21, "redirect"],
])("%i hops give the error %s", async (hops, error) => {
  const site = await serve((request, response) => {
    const number = Number(request.url.slice(1));
    answer(number < hops ? redirect(`/${number + 1}`) : "", request, response);
  });
  expect((await crawled(`${site.origin}/0`)).records.map((record) => record.error)).toEqual([error]);
});

test.each([
  ["a loop", redirect("/"), { error: "redirect" }],
  ["another scheme", redirect("mailto:a@b.test"), { error: "redirect" }],
  ["a broken Location", redirect("http://["), { error: "redirect" }],
  ["raw UTF-8 in Location", raw("HTTP/1.1 302 Found\r\nLocation: /\xc3\xa9\r\n\r\n"), { status: 200 }],
])("%s", async (_name, route, expected) => {
  const site = await serve({ "/": route, "/%C3%A9": "" });
  expect((await crawled(site.origin)).records).toMatchObject([expected]);
});

test("a redirect needs only its headers", async () => {
  const stalled = (_request, response) => response.writeHead(302, { location: "/a", "content-length": 9 }).write("x");
  const site = await serve({ "/": stalled, "/a": "" });
  expect((await crawled(site.origin, { concurrency: 1 })).records).toMatchObject([{ status: 200 }]);
});

test.each([1, 6])("a target reached several ways gives one record, %i at a time", async (hostConcurrency) => {
  const site = await serve(withHome({ "/a": redirect("/t"), "/t": "", "/b": redirect("/t"), "/c": redirect("/") }));
  const { paths, summary } = await crawled(site.origin, { hostConcurrency });
  expect(paths).toEqual(["/", "/t"]);
  expect(summary.failed).toBe(0);
});

test("a cookie gate comes back to its own URL, with each hop's cookies", async () => {
  const site = await serve({
    "/": (request, response) =>
      answer(
        request.headers.cookie ? "in" : redirect("/gate", 302, { "set-cookie": ["a=1", "b=1"] }),
        request,
        response,
      ),
    "/gate": redirect("/", 302, { "set-cookie": ["a=2", "b=; Max-Age=0", "c=3; Path=/gate"] }),
  });
  expect((await crawled(site.origin)).records).toMatchObject([{ url: `${site.origin}/`, status: 200 }]);
  expect(site.pageHits().map((hit) => hit.headers.cookie)).toEqual([undefined, "a=1; b=1", "a=2"]);
});

test("a retry does not trip over its own hops", async () => {
  const site = await serve({ "/": redirect("/a"), "/a": redirect("/b"), "/b": sequence(respond(500), "ok") });
  expect((await crawled(site.origin)).records).toMatchObject([{ url: `${site.origin}/b`, status: 200 }]);
});

test("every hop passes the scope, the filters and robots.txt", async () => {
  const other = await serve({});
  const site = await serve({
    ...withHome({ "/a": redirect(other.origin), "/b": redirect("/excluded"), "/c": redirect("/secret") }),
    "/robots.txt": typed("text/plain", "User-agent: *\nDisallow: /secret"),
  });
  const { summary } = await crawled(site.origin, { exclude: "excluded" });
  expect(summary.skips).toEqual({ scope: 1, filter: 1, robots: 1 });
  expect([site.paths().sort(), other.hits]).toEqual([["/", "/a", "/b", "/c"], []]);
});

test("a seed's own redirect widens the scope", async () => {
  const landing = await serve({ "/home": anchors("/a"), "/a": "" });
  const seed = await serve({ "/": redirect(`${landing.origin}/home`) });
  expect((await crawled(seed.origin)).paths).toEqual(["/a", "/home"]);
});
