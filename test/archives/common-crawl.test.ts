import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Crawler, commonCrawl, crawl, warcFiles } from "../../dist/index.js";
import { collect, dragline, startDragline, until } from "../support/run.ts";
import { gapsOf, scratchFolder } from "../support/site.ts";
import { NEWEST, pagesOf, serveCommonCrawl } from "./common-crawl-servers.ts";
import { arcRecord, response, savedBodies, sha1Base32 } from "./records.ts";

const urlsOf = (items) => items.map(({ url }) => url).sort();
const placesOf = (rows) => rows.map(({ offset }) => Number(offset)).sort((a, b) => a - b);
const linesOf = (path) => readFileSync(path, "utf8").trim().split("\n");
const run = (servers, ...args) => dragline(["commoncrawl", ...servers.flags, ...args]);
const list = (servers, patterns, options = {}) => collect(commonCrawl(patterns, { ...servers.options, ...options }));
const isDownload = (path) => path.startsWith("/crawl-data/");

describe.each(["api", "files"])("the index by %s", (index) => {
  test("each kind of pattern selects its rows, and overlapping ones give a row once", async () => {
    const docs = pagesOf("a.example/docs", 8);
    const host = [...docs, { url: "http://www.a.example/" }, { url: "https://a.example/docs-old" }];
    const domain = [...host, ...pagesOf("blog.a.example", 9)];
    const servers = await serveCommonCrawl([...domain, ...pagesOf("a-b.example", 4)], { fillers: 2000 });
    const cases = [
      ["a.example/docs/003", [docs[3]]],
      ["a.example/docs/*", docs],
      ["a.example", host],
      ["*.a.example", domain],
      [["a.example/docs/*", "*.a.example", "www.a.example", "a.example", "a.example/*", "a.example/"], domain],
      ["never.example", []],
    ];
    for (const [patterns, expected] of cases)
      expect(urlsOf(await list(servers, patterns, { index }))).toEqual(urlsOf(expected));
    expect(servers.downloads()).toEqual([]);
  });

  test("rows are filtered by crawl, time, status and type", async () => {
    const captures = pagesOf("a.example", 30, (number) => ({
      status: number >= 6 && number < 18 ? 404 : 200,
      type: number % 2 ? "image/png" : "text/html",
      timestamp: `202508${10 + (number % 10)}120000`,
    }));
    const old = { url: "https://a.example/old", crawl: "CC-MAIN-2015-06", row: { status: undefined } };
    const servers = await serveCommonCrawl([...captures, old]);
    const found = async (options) => urlsOf(await list(servers, "a.example", { index, ...options }));
    const sound = captures.filter(({ status }) => status === 200);
    expect(await found({ crawl: [NEWEST, old.crawl] })).toEqual(urlsOf([...sound, old]));
    expect(await found({ status: [200, 404], mime: "image/*" })).toEqual(urlsOf(captures.filter((_, at) => at % 2)));
    expect(await found({ status: "any", from: "2025-08-18", to: "20250818" })).toEqual(
      urlsOf([8, 18, 28].map((at) => captures[at])),
    );
  });

  test("an unknown crawl is an error that names the newest", async () => {
    const result = await run(await serveCommonCrawl([]), "a.example", "--index", index, "--crawl", "CC-MAIN-2025-99");
    expect(result).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/no crawl CC-MAIN-2025-99.*CC-MAIN-2025-33/),
    });
  });
});

test("a cut page is read again, and one that stays cut never passes for whole", async () => {
  const servers = await serveCommonCrawl(pagesOf("a.example", 14));
  let cuts = 1;
  servers.faults.index = (path, { body }) => path.includes("page=1") && cuts-- > 0 && { body: body.slice(0, -30) };
  expect(placesOf(await list(servers, "a.example", { index: "api" }))).toEqual(placesOf(servers.rows));
  cuts = Infinity;
  await expect(list(servers, "a.example", { index: "api", retries: 0 })).rejects.toThrow("cut short");
});

test("auto goes on in the index files at the row where the API failed, even among equal keys", async () => {
  const servers = await serveCommonCrawl(Array.from({ length: 20 }, () => ({ url: "https://a.example/same" })));
  servers.faults.index = (path) => path.includes("page=2") && { status: 504 };
  const rows = await list(servers, "a.example", { retries: 0 });
  expect(placesOf(rows)).toEqual(placesOf(servers.rows));
  expect(rows.map(({ encoding }) => encoding)).toEqual(Array(20).fill("UTF-8"));
});

test("with the index server down, a named crawl or a cached list is enough", async () => {
  const [servers, cache] = [await serveCommonCrawl(pagesOf("a.example", 2)), scratchFolder()];
  await list(servers, "other.example", { cache });
  servers.faults.index = () => ({ status: 503 });
  expect(await list(servers, "a.example", { retries: 0, crawl: NEWEST })).toHaveLength(2);
  expect(await list(servers, "a.example", { retries: 0, cache })).toHaveLength(2);
  await expect(list(servers, "a.example", { retries: 0 })).rejects.toThrow("--crawl");
});

test("a cache spares every request of a second run", async () => {
  const [servers, cache] = [await serveCommonCrawl(pagesOf("a.example", 3)), scratchFolder()];
  const first = await run(servers, "a.example", "--cache", cache);
  const hits = servers.index.hits.length + servers.data.hits.length;
  expect((await run(servers, "a.example", "--cache", cache)).lines).toEqual(first.lines);
  expect([first.lines.length, servers.index.hits.length + servers.data.hits.length]).toEqual([3, hits]);
});

test("chosen rows are fetched, from every era, and can be archived", async () => {
  const body = "<title>Whole</title>";
  const captures = [
    { url: "https://a.example/new", body },
    {
      url: "https://a.example/2018",
      body,
      crawl: "CC-MAIN-2018-34",
      member: response("https://a.example/2018", `\r\n${body}`),
    },
    { url: "https://a.example/2012", body, crawl: "CC-MAIN-2012", member: arcRecord("https://a.example/2012", body) },
  ];
  const servers = await serveCommonCrawl(captures);
  const [save, warc] = [scratchFolder(), join(scratchFolder(), "copy.warc.gz")];
  const records = await collect(
    crawl(commonCrawl([...servers.rows, servers.rows[0]], servers.options), { save, warc }),
  );
  expect(savedBodies(save).map(String)).toEqual([body, body, body]);
  expect(await collect(crawl(warcFiles(warc)))).toEqual(records.map(({ file, ...rest }) => rest));
  expect(servers.index.hits).toEqual([]);
});

test("an ARC record's digest is of its whole body, or of as much as it declares", async () => {
  const body = "<title>Whole</title>";
  const member = arcRecord("https://a.example/", body);
  const digests = [body, body.slice(0, -2), "another body"].map((text) => sha1Base32(text));
  const servers = await serveCommonCrawl(
    pagesOf("a.example", 3, (number) => ({ crawl: "CC-MAIN-2012", member, row: { digest: digests[number] } })),
  );
  const { records } = await run(servers, "a.example", "--crawl", "CC-MAIN-2012", "--format", "jsonl", "--retries", "0");
  expect(records().map(({ error }) => error)).toEqual([undefined, undefined, "decode"]);
});

test("sites take turns under their own limits, with progress for each", async () => {
  const robots = { url: "https://b.example/robots.txt" };
  const servers = await serveCommonCrawl([...pagesOf("a.example", 40), ...pagesOf("b.example", 2), robots]);
  const latest = {};
  const crawler = new Crawler({ maxPagesPerSite: 5, quiet: true }).onProgress((progress) => {
    latest[progress.site] = progress;
  });
  await crawler.run(commonCrawl(["a.example", "b.example", "c.example"], servers.options));
  expect(latest).toMatchObject({
    "a.example": { done: 5, total: 5, finished: true },
    "b.example": { done: 2, total: 2, finished: true },
    "c.example": { done: 0, total: 0, finished: true },
  });
  expect(servers.downloads()).toHaveLength(7);
  const { status, stderr } = await run(servers, "b.example", "c.example");
  expect([status, stderr]).toEqual([0, expect.stringContaining("b.example 2 of 2")]);
  expect(stderr).toContain(`no captures of c.example in ${NEWEST}`);
});

test("all sites share one pace and an honest name, and a 503 is waited out", async () => {
  const servers = await serveCommonCrawl([...pagesOf("a.example", 3), ...pagesOf("b.example", 3)]);
  servers.faults.data = () => servers.data.hits.length === 3 && { status: 503 };
  const input = commonCrawl(["a.example", "b.example"], { ...servers.options, delayMs: 80 });
  expect((await collect(crawl(input))).filter(({ error }) => !error)).toHaveLength(6);
  for (const { hits } of [servers.index, servers.data]) {
    expect(hits.at(-1).at - hits[0].at).toBeGreaterThan(60 * (hits.length - 1));
    for (const { headers } of hits) expect(headers["user-agent"]).toMatch(/^dragline\//);
  }
  expect(gapsOf(servers.data.hits)[2]).toBeGreaterThan(900);
});

test("a 403 that lasts stops the job", async () => {
  const servers = await serveCommonCrawl(pagesOf("a.example", 5));
  servers.faults.data = () => ({ status: 403 });
  expect(await run(servers, "a.example", "--retries", "0")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("rate limit"),
  });
  expect(servers.downloads()).toHaveLength(1);
});

test("a wrong digest, a wrong range and a body past the limit are error records", async () => {
  const captures = pagesOf(
    "a.example",
    3,
    (number) => [{ body: "x".repeat(400_000) }, { row: { digest: "A".repeat(32) } }][number],
  );
  const servers = await serveCommonCrawl(captures);
  servers.faults.data = (_path, { body }) => servers.downloads().length === 3 && { status: 200, body };
  const { status, records } = await run(
    servers,
    "a.example",
    "--format",
    "jsonl",
    "--retries",
    "0",
    "--max-size",
    "1kB",
  );
  expect([status, ...records().map(({ error }) => error)]).toEqual([1, "too-large", "decode", "network"]);
});

test("a failed download keeps the job incomplete until it is tried again", async () => {
  const [servers, folder] = [await serveCommonCrawl(pagesOf("a.example", 4)), scratchFolder()];
  const args = ["a.example", "--state", join(folder, "state"), "-o", join(folder, "urls.txt"), "--max-pages", "4"];
  servers.faults.data = () => servers.downloads().length === 2 && { status: 404 };
  for (const _ of ["first", "resumed"])
    expect(await run(servers, ...args)).toMatchObject({ status: 1, stderr: expect.stringContaining("--retry-failed") });
  expect((await run(servers, ...args, "--retry-failed")).status).toBe(0);
  expect(await run(servers, ...args)).toMatchObject({ status: 0, stderr: expect.stringContaining("already finished") });
  expect([linesOf(join(folder, "urls.txt")).sort(), servers.downloads().length]).toEqual([urlsOf(servers.rows), 5]);
});

test("kills, Ctrl-C, a lost index page and a newer crawl lose and repeat nothing", async () => {
  const [servers, folder] = [
    await serveCommonCrawl([...pagesOf("a.example", 40), ...pagesOf("b.example", 40)]),
    scratchFolder(),
  ];
  const args = [
    "a.example",
    "b.example",
    "--state",
    join(folder, "state"),
    "-o",
    join(folder, "urls.txt"),
    "--retries",
    "0",
  ];
  for (const [signal, index] of [
    ["SIGKILL", "api"],
    ["SIGINT", "files"],
    ["SIGKILL", "files"],
  ]) {
    const goal = servers.downloads().length + 15;
    const { child, done } = startDragline([
      "commoncrawl",
      ...args,
      ...servers.flags,
      "--delay",
      "25ms",
      "--index",
      index,
    ]);
    await until(() => servers.downloads().length >= goal);
    child.kill(signal);
    await done;
  }
  servers.faults.index = (path) => path.includes("page=6") && { status: 400 };
  expect((await run(servers, ...args, "--index", "api")).status).toBe(1);
  servers.faults.index = (path) => path.includes("collinfo") && { body: '[{"id": "CC-MAIN-2025-30"}]' };
  expect((await run(servers, ...args)).status).toBe(0);
  expect(linesOf(join(folder, "urls.txt")).sort()).toEqual(urlsOf(servers.rows));
});

test("Ctrl-C during a pause ends at once, and the capture is left for the resume", async () => {
  const [servers, folder] = [await serveCommonCrawl(pagesOf("a.example", 2)), scratchFolder()];
  const args = ["a.example", "--state", join(folder, "state")];
  servers.faults.data = (path) => isDownload(path) && { status: 503, headers: { "retry-after": "500" } };
  const { child, output, done } = startDragline(["commoncrawl", ...args, ...servers.flags]);
  await until(() => output.stderr.includes("Waiting"));
  child.kill("SIGINT");
  expect(await done).toMatchObject({ status: 1, lines: [] });
  servers.faults.data = undefined;
  expect(await run(servers, ...args)).toMatchObject({ status: 0, lines: urlsOf(servers.rows) });
});

test("--list obeys -o and the page limits", async () => {
  const [servers, folder] = [
    await serveCommonCrawl([...pagesOf("a.example", 30), ...pagesOf("b.example", 30)]),
    scratchFolder(),
  ];
  const listTo = async (name, ...limit) => {
    const result = await run(servers, "a.example", "b.example", "--list", "-o", join(folder, name), ...limit);
    expect(result).toMatchObject({ status: 0, stderr: expect.stringMatching(/^\d+ rows? in /) });
    return linesOf(join(folder, name));
  };
  const { charset, ...first } = servers.rows[0];
  expect((await listTo("rows.jsonl", "--max-pages", "1")).map((line) => JSON.parse(line))).toEqual([
    { ...first, encoding: charset },
  ]);
  expect(await listTo("rows.txt", "--max-pages-per-site", "1")).toEqual([
    "https://a.example/000",
    "https://b.example/000",
  ]);
  expect(await listTo("rows.csv")).toHaveLength(61);
  expect((await run(servers, "a.example", "--list", "--save", folder)).status).toBe(2);
  expect(servers.downloads()).toEqual([]);
});

test.each([
  ["*.a.example/docs", {}, "is not a pattern"],
  [[{ url: "https://a.example/" }], {}, "is not a row"],
  ["a.example", { from: "yesterday" }, "is not a time"],
  ["a.example", { from: "2026", to: "2025" }, "is later than"],
  ["a.example", { status: "ok" }, "is not a status"],
  ["a.example", { index: "fast" }, "is not an index"],
  ["a.example", { maxPages: 3 }, 'no option "maxPages"'],
])("a wrong call is refused: %j %j", (input, options, message) => {
  expect(() => commonCrawl(input, options)).toThrow(message);
});
