import { expect, test } from "vitest";
import { fakeDns } from "../support/network.ts";
import { crawled } from "../support/run.ts";
import { anchors, answer, redirect, respond, serve, withHome } from "../support/site.ts";

const sent = (site, name) => [...new Set(site.pageHits().map((hit) => hit.headers[name]))];

test("headers stay with the seed's origin, through links and redirects", async () => {
  const routes = {};
  const other = await serve(routes);
  const site = await serve({
    ...withHome({ "/hop": redirect(`${other.origin}/hop`), "/link": anchors(other.origin) }),
    "/back": "",
  });
  routes["/hop"] = redirect(`${site.origin}/back`);
  await crawled(site.origin, { scope: "any", header: ["Authorization: secret", "X-Key: secret", "Cookie: a=secret"] });
  expect(site.paths()).toContain("/back");
  expect([sent(site, "authorization"), sent(site, "cookie")]).toEqual([["secret"], ["a=secret"]]);
  expect(other.paths()).toHaveLength(2);
  expect(JSON.stringify(other.hits)).not.toContain("secret");
});

test("the www. twin gets the headers, and a cookie goes only where its domain says", async () => {
  fakeDns();
  const cookies = {
    "set-cookie": ["own=1", "wide=1; Domain=shop.test", "foreign=1; Domain=other.test", "all=1; Domain=test"],
  };
  const site = await serve((request, response) => {
    const links = ["shop.test", "www.shop.test", "blog.shop.test", "other.test"].map(
      (name) => `//${name}:${site.port}/a`,
    );
    answer(request.url === "/" ? respond(200, cookies, anchors(...links)) : "", request, response);
  });
  await crawled(`http://shop.test:${site.port}/`, { scope: "any", allowPrivate: true, header: { "X-Key": "k" } });
  const seen = site.hits
    .filter((hit) => hit.path === "/a")
    .map(({ headers }) => [headers.host.split(":")[0], [headers["x-key"], headers.cookie]]);
  expect(Object.fromEntries(seen)).toEqual({
    "shop.test": ["k", "own=1; wide=1"],
    "www.shop.test": ["k", "wide=1"],
    "blog.shop.test": [undefined, "wide=1"],
    "other.test": [undefined, undefined],
  });
});

test("a seed's password is sent to its origin, and shows in no record", async () => {
  const site = await serve(withHome({ "/a": "" }));
  const { records } = await crawled(site.origin.replace("//", "//user:se%40cret@"));
  expect(sent(site, "authorization")).toEqual([`Basic ${btoa("user:se@cret")}`]);
  expect(records).toHaveLength(2);
  expect(JSON.stringify(records)).not.toContain("cret");
});

test("where a seed redirects to is in scope, but gets no credentials", async () => {
  const landing = await serve(withHome({ "/a": "" }));
  const seed = await serve({ "/": redirect(landing.origin) });
  await crawled({ url: seed.origin, headers: { "x-own": "secret" } }, { header: { authorization: "secret" } });
  expect(sent(seed, "x-own")).toEqual(["secret"]);
  expect(landing.paths()).toEqual(["/", "/a"]);
  expect(JSON.stringify(landing.hits)).not.toContain("secret");
});

test("a followed link has a Referer, which is only the origin across origins", async () => {
  const other = await serve({});
  const site = await serve({ "/page?token": anchors("/a", other.origin) });
  await crawled(`${site.origin}/page?token`, { scope: "any" });
  expect(sent(site, "referer")).toEqual([undefined, `${site.origin}/page?token`]);
  expect(sent(other, "referer")).toEqual([`${site.origin}/`]);
  expect(sent(site, "user-agent")).toEqual([expect.stringMatching(/^dragline\/\d/)]);
});

test("a cookie's path is compared as it is written, escapes and all", async () => {
  const headers = { "set-cookie": ["named=1; Path=/caf%C3%A9", "implied=2"] };
  const site = await serve({ "/caf%C3%A9/": respond(200, headers, anchors("menu", "/other")) });
  await crawled(`${site.origin}/café/`, { hostConcurrency: 1 });
  expect(site.pageHits().map((hit) => hit.headers.cookie)).toEqual([undefined, "named=1; implied=2", undefined]);
});
