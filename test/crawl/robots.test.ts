import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { crawled, dragline } from "../support/run.ts";
import { anchors, endless, hangUp, redirect, respond, sequence, serve, slowly, typed } from "../support/site.ts";

const RULES = "User-agent: *\nDisallow: /secret\n";
const PAGES = { "/": anchors("/open", "/secret"), "/open": "", "/secret": "" };
const ALL = ["/", "/open", "/secret"];
const OPEN = ["/", "/open"];

test.each([
  ["rules", typed("text/plain", RULES), OPEN],
  ["gzipped rules", respond(200, { "content-encoding": "gzip" }, gzipSync(RULES)), OPEN],
  ["rules with no end", endless("text/plain", RULES.repeat(5000)), OPEN],
  ["five redirects", redirect("/r1"), OPEN],
  ["a redirect loop", redirect("/robots.txt"), ALL],
  ["404", respond(404, {}, RULES), ALL],
  ["403", respond(403), ALL],
  ["429", respond(429), []],
  ["500", respond(500), []],
  ["no reply", hangUp, []],
])("robots.txt with %s", async (_name, route, expected) => {
  const hops = { "/r1": redirect("/r2"), "/r2": redirect("/r3"), "/r3": redirect("/r4"), "/r4": redirect("/r5") };
  const site = await serve({ ...PAGES, ...hops, "/r5": RULES, "/robots.txt": route });
  expect((await crawled(site.origin, { retries: 0 })).paths).toEqual(expected);
  expect(
    site
      .paths()
      .filter((path) => path in PAGES)
      .sort(),
  ).toEqual(expected);
});

test("it is fetched once for each origin, and every request waits for it", async () => {
  const strict = await serve({ ...PAGES, "/robots.txt": slowly(100, RULES) });
  const lax = await serve(PAGES);
  await crawled([strict, lax].flatMap(({ origin }) => [`${origin}/secret`, `${origin}/open`]));
  expect(strict.hits.map((hit) => hit.path)).toEqual(["/robots.txt", "/open"]);
  expect(lax.hits.map((hit) => hit.path).sort()).toEqual(["/open", "/robots.txt", "/secret"]);
});

test("it is retried", async () => {
  const site = await serve({ ...PAGES, "/robots.txt": sequence(respond(500), RULES) });
  expect((await crawled(site.origin)).paths).toEqual(OPEN);
});

test("it is read even where the scope and the filters exclude it", async () => {
  const site = await serve({ "/d/": anchors("a", "b"), "/d/a": "", "/robots.txt": "User-agent: *\nDisallow: /d/b" });
  expect((await crawled(`${site.origin}/d/`, { scope: "path", include: "/d/" })).paths).toEqual(["/d/", "/d/a"]);
});

test("the user agent picks the group", async () => {
  const site = await serve({ ...PAGES, "/robots.txt": `${RULES}User-agent: mybot\nDisallow: /open` });
  expect((await crawled(site.origin, { userAgent: "MyBot/2 (test)" })).paths).toEqual(["/", "/secret"]);
  expect(new Set(site.hits.map((hit) => hit.headers["user-agent"]))).toEqual(new Set(["MyBot/2 (test)"]));
});

test("ignoreRobots does not even ask", async () => {
  const site = await serve({ ...PAGES, "/robots.txt": RULES });
  await crawled(site.origin, { ignoreRobots: true });
  expect(site.hits.map((hit) => hit.path).sort()).toEqual(ALL);
});

test.each([
  ["User-agent: *\nDisallow: /", /robots\.txt disallows/],
  [respond(500), /robots\.txt.*500/],
])("a refused seed is named with the cause, even under --quiet (%#)", async (route, cause) => {
  const site = await serve({ ...PAGES, "/robots.txt": route });
  const { status, stderr } = await dragline(["crawl", site.origin, "--retries", "0", "--quiet"]);
  expect(status).toBe(1);
  expect(stderr).toContain(site.origin);
  expect(stderr).toMatch(cause);
});
