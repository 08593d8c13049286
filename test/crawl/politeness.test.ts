import { expect, test } from "vitest";
import { crawled, startDragline, until } from "../support/run.ts";
import {
  anchors,
  answer,
  gauge,
  numberedPaths,
  redirect,
  respond,
  sequence,
  serve,
  slowly,
  withHome,
} from "../support/site.ts";

const seedsOf = ({ origin }, count) => numberedPaths(count).map((path) => origin + path);

/** A busy machine can bunch two hits by delaying the first, but cannot bring one forward. */
function expectPaced(hits, since, gapMs) {
  expect(hits.length).toBeGreaterThan(2);
  for (const [index, hit] of hits.entries()) expect(hit.at - since).toBeGreaterThanOrEqual(index * gapMs - 2);
}

test.each([
  ["the delay", "", { delayMs: 60 }],
  ["Crawl-delay", "User-agent: *\nCrawl-delay: 0.06", {}],
  ["the longer of the two", "User-agent: *\nCrawl-delay: 0.001", { delayMs: 60 }],
  ["a limit for the host's pattern", "", { limits: [{ host: "127.*", delayMs: 60 }] }],
])("%s spaces requests, redirects included", async (_name, robots, options) => {
  const site = await serve({ ...withHome({ "/a": redirect("/c"), "/b": redirect("/d") }), "/robots.txt": robots });
  const since = performance.now();
  await crawled(site.origin, options);
  expect(site.paths()).toHaveLength(5);
  expectPaced(site.pageHits(), since, 60);
});

test("a random delay adds to the gaps", async () => {
  const site = await serve({});
  const since = performance.now();
  await crawled(seedsOf(site, 30), { randomDelayMs: 20 });
  expect(site.hits.at(-1).at - since).toBeGreaterThan(120);
});

test("a host that must wait holds up no other", async () => {
  const slow = await serve({});
  const quick = await serve({}, { host: "127.0.0.2" });
  const options = {
    concurrency: 1,
    ignoreRobots: true,
    maxPages: 11,
    limits: [{ host: "127.0.0.1", delayMs: 600_000 }],
  };
  await crawled([...seedsOf(slow, 10), ...seedsOf(quick, 10)], options);
  expect([slow.hits.length, quick.hits.length]).toEqual([1, 10]);
});

/** Holds its replies until `count` requests are open, so that a crawl which opens fewer never ends. */
function inBatchesOf(count) {
  const waiting = [];
  return gauge((_request, response) => {
    if (waiting.push(response) === count) setTimeout(() => waiting.splice(0).map((held) => held.end()), 20);
  });
}

test.each([
  [{}, 6],
  [{ hostConcurrency: 2 }, 2],
  [{ concurrency: 3 }, 3],
  [
    {
      limits: [
        { host: "other.test", concurrency: 1 },
        { host: "*.0.1", concurrency: 4 },
        { host: "*", concurrency: 1 },
      ],
    },
    4,
  ],
])("%j keeps %i requests in flight", async (options, expected) => {
  const meter = inBatchesOf(expected);
  const site = await serve(meter.route);
  await crawled(seedsOf(site, 12), { ignoreRobots: true, ...options });
  expect(meter.peak).toBe(expected);
});

test("Retry-After pauses the whole host, in seconds or as a date, after 429 or 503", async () => {
  const date = new Date(Math.ceil(Date.now() / 1000) * 1000 + 1000);
  const dateAt = performance.now() + (date - Date.now());
  const busy = (status, after, host) =>
    serve({ "/0": sequence(respond(status, { "retry-after": after }), ""), "/1": "" }, { host });
  const sites = [
    await busy(429, "1", "127.0.0.1"),
    await busy(503, date.toUTCString(), "127.0.0.2"),
    await busy(429, "junk", "127.0.0.3"),
  ];
  const { summary } = await crawled(
    sites.flatMap((site) => seedsOf(site, 2)),
    { hostConcurrency: 1 },
  );
  expect(summary).toMatchObject({ done: 6, failed: 0 });
  const [inSeconds, byDate, onJunk] = sites.map((site) => site.pageHits());
  expect(inSeconds[1].at - inSeconds[0].at).toBeGreaterThan(995);
  expect(byDate[1].at).toBeGreaterThan(dateAt - 5);
  expect(onJunk[1].at - onJunk[0].at).toBeGreaterThan(200);
});

test("a huge Retry-After is not taken for none", async () => {
  const site = await serve(respond(429, { "retry-after": "99999999999" }));
  const signal = new AbortController();
  const running = crawled(site.origin, { ignoreRobots: true, signal: signal.signal });
  await expect.poll(() => site.hits.length, { timeout: 30_000 }).toBe(1);
  setTimeout(() => signal.abort(), 700);
  expect((await running).summary.ending).toBe("stopped");
  expect(site.hits).toHaveLength(1);
});

test("after a 429 the host gets fewer parallel requests", async () => {
  const meter = gauge(slowly(30, ""));
  const home = sequence(respond(429), anchors(...numberedPaths(8)));
  const site = await serve((request, response) => answer(request.url === "/" ? home : meter.route, request, response));
  expect((await crawled(site.origin, { ignoreRobots: true })).summary).toMatchObject({ done: 9, failed: 0 });
  expect(meter.peak).toBeLessThan(6);
});

test.each([
  ["User-agent: *\nCrawl-delay: 30", "sets a Crawl-delay: one request every 30 s"],
  ["", "answered with status 429: pausing it for 5 min 0 s"],
])("a long wait is announced, once: %j", async (robots, message) => {
  const site = await serve((request, response) =>
    answer(
      request.url === "/robots.txt" ? robots : slowly(100, respond(429, { "retry-after": "300" })),
      request,
      response,
    ),
  );
  const { child, output, done } = startDragline(["crawl", `${site.origin}/a`, `${site.origin}/b`, "--quiet"]);
  await until(() => output.stderr !== "");
  child.kill("SIGINT");
  expect((await done).stderr.match(/^dragline: .*/gm)).toEqual([`dragline: 127.0.0.1 ${message}`]);
});
