import { crawl } from "dragline";
import { expect, test } from "vitest";
import { fakeDns, nameServer } from "../support/network.ts";
import { crawled } from "../support/run.ts";
import { anchors, answer, redirect, respond, serve, withHome } from "../support/site.ts";

const NAMES = ["shop.test", "www.shop.test", "blog.shop.test", "myshop.test", "shop.test@other.test"];

/** One server that goes by every name, and links to all of them. */
async function serveNames() {
  fakeDns();
  const site = await serve((request, response) =>
    answer(anchors(...NAMES.map((name) => `http://${name}:${site.port}/`)), request, response),
  );
  const visited = () => [...new Set(site.hits.map((hit) => hit.headers.host.split(":")[0]))].sort();
  return { seed: `http://shop.test:${site.port}/`, visited };
}

test.each([
  [{}, ["shop.test", "www.shop.test"]],
  [{ scope: "domain" }, ["blog.shop.test", "shop.test", "www.shop.test"]],
  [{ scope: "domain", deniedDomains: "blog.shop.test" }, ["shop.test", "www.shop.test"]],
  [{ allowedDomains: ["other.test"] }, ["other.test", "shop.test", "www.shop.test"]],
  [{ scope: "any", include: "shop", exclude: "blog|www" }, ["myshop.test", "shop.test"]],
])("%j reaches %j", async (options, expected) => {
  const { seed, visited } = await serveNames();
  await crawled(seed, { allowPrivate: true, ...options });
  expect(visited()).toEqual(expected);
});

test("a private seed opens its own host and its twin, and no other name that resolves inward", async () => {
  const { seed, visited } = await serveNames();
  const { summary } = await crawled(seed, { scope: "any" });
  expect(visited()).toEqual(["shop.test", "www.shop.test"]);
  expect(summary.skips).toEqual({ "private-address": 3 });
});

test.each([{}, { ignoreRobots: true }, { checkLinks: true, assets: true }])(
  "no spelling, redirect or asset leads to a private neighbour, with %j",
  async (options) => {
    const neighbour = await serve({}, { host: "127.0.0.2" });
    const spellings = ["127.0.0.2", "2130706434", "0x7f.2", "[::ffff:127.0.0.2]"];
    const urls = spellings.map((host, index) => `http://${host}:${neighbour.port}/${index}`);
    const links = `${anchors(...urls)}<img src="${neighbour.origin}/image">`;
    const site = await serve(withHome({ "/links": links, "/hop": redirect(`${neighbour.origin}/hop`) }));
    const { summary } = await crawled(site.origin, { scope: "any", ...options });
    expect(neighbour.hits).toEqual([]);
    expect(summary.skips).toEqual({ "private-address": options.assets ? 6 : 5 });
  },
);

test("robots.txt cannot redirect to a private neighbour", async () => {
  const neighbour = await serve({}, { host: "127.0.0.2" });
  const site = await serve({ "/robots.txt": redirect(`${neighbour.origin}/robots.txt`) });
  await crawled(site.origin);
  expect([site.hits[0].path, neighbour.hits]).toEqual(["/robots.txt", []]);
});

test("each name is looked up once, dead or not, and a dead one costs only its own pages", async () => {
  const names = fakeDns((name) => (name === "dead.test" ? "ENOTFOUND" : "127.0.0.1"));
  const { port } = await serve({ "/a": "", "/b": "" });
  const seeds = ["dead.test", "live.test"].flatMap((name) => [`http://${name}:${port}/a`, `http://${name}:${port}/b`]);
  const { records, summary } = await crawled(seeds, { ignoreRobots: true });
  expect(summary).toMatchObject({ done: 4, failures: { dns: 2 } });
  expect(records.find((record) => record.error)).toMatchObject({
    status: null,
    message: expect.stringContaining("dead.test"),
  });
  expect(names.sort()).toEqual(["dead.test", "live.test"]);
});

test("a temporary DNS failure is retried", async () => {
  const answers = ["EAI_AGAIN"];
  fakeDns(() => answers.shift() ?? "127.0.0.1");
  const { port } = await serve({ "/": "" });
  expect((await crawled(`http://shop.test:${port}/`)).records).toMatchObject([{ status: 200 }]);
});

test("a host is crawled while the 1,100 before it are paused", async () => {
  fakeDns();
  const site = await serve((request, response) =>
    answer(
      request.headers.host.startsWith("host-last.") ? "" : respond(429, { "retry-after": "600" }),
      request,
      response,
    ),
  );
  const names = [...Array(1100).keys(), "last"];
  for await (const { url } of crawl(
    names.map((name) => `http://host-${name}.test:${site.port}/`),
    { quiet: true },
  )) {
    expect(url).toBe(`http://host-last.test:${site.port}/`);
    break;
  }
  expect(site.paths()).toEqual(["/"]);
});

test("a small page limit does not ask every seed's host for robots.txt", async () => {
  fakeDns();
  const site = await serve(respond(200));
  const seeds = Array.from({ length: 1100 }, (_, number) => `http://host-${number}.test:${site.port}/`);
  expect((await crawled(seeds, { maxPages: 3, concurrency: 8 })).records).toHaveLength(3);
  expect(site.hits.length).toBeLessThan(30);
});

test("names that hang in the system's resolver hold up no others", async () => {
  const site = await serve({ "/": "" });
  let release = () => {};
  const released = new Promise((resolve) => {
    release = () => resolve("EAI_AGAIN");
  });
  const askedSystem = fakeDns((name) => (name.startsWith("dead") ? released : "127.0.0.1"));
  const askedServer = await nameServer();
  const names = ["dead1.test", "dead2.test", "found.test", "failing.test", "unknown.test", "localhost"];
  const errors = {};
  const seeds = names.map((name) => `http://${name}:${site.port}/`);
  for await (const { url, error } of crawl(seeds, { retries: 0, ignoreRobots: true, quiet: true })) {
    errors[new URL(url).hostname] = error ?? null;
    if (Object.keys(errors).length === 4) release();
  }
  expect(names.map((name) => errors[name])).toEqual(["dns", "dns", null, "dns", null, null]);
  expect(askedSystem.toSorted()).toEqual(["dead1.test", "dead2.test", "localhost", "unknown.test"]);
  expect([...new Set(askedServer)].sort()).toEqual(["failing", "found", "unknown"]);
});
