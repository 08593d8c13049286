import { getEventListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Crawler, crawl, MemoryStore } from "dragline";
import { expect, test, vi } from "vitest";
import { collect, crawled, ROOT, sortedPaths, startNode, until } from "../support/run.ts";
import { binaryTree, respond, serve } from "../support/site.ts";

const urlEmitter = (options = {}) =>
  new Crawler({ follow: true, ...options }).onResponse((page) => page.emit(page.url));

test("a reader that waits stalls the crawl, which goes on when it reads", async () => {
  const site = await serve(binaryTree(4000));
  const stream = urlEmitter().stream(`${site.origin}/0`);
  await stream.next();
  for (let before = -1; before < site.hits.length; await sleep(300)) before = site.hits.length;
  expect(site.hits.length).toBeLessThan(4000);
  expect(await collect(stream)).toHaveLength(3999);
});

test("break ends the crawl, and leaves nothing to keep the process alive", async () => {
  const site = await serve(binaryTree(Infinity, 5));
  const program = `import { crawl } from "dragline";
    for await (const { depth } of crawl("${site.origin}/0", { with: ["markdown"] })) if (depth === 5) break;`;
  expect(await startNode(["--input-type=module", "-e", program], { cwd: ROOT }).done).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test("the signal ends a crawl that waits on a server, and keeps no listener", async () => {
  const site = await serve({ "/": () => {} });
  const controller = new AbortController();
  const running = urlEmitter({ signal: controller.signal, timeoutMs: 600_000 }).run(site.origin);
  await until(() => site.paths().length === 1);
  controller.abort();
  expect(await running).toMatchObject({ ending: "stopped", done: 0 });
  expect(getEventListeners(controller.signal, "abort")).toEqual([]);
});

test("a signal that is already aborted lets nothing leave", async () => {
  const site = await serve({});
  expect(await collect(crawl(site.origin, { signal: AbortSignal.abort() }))).toEqual([]);
  expect(site.hits).toEqual([]);
});

test("stop() delivers what is in flight", async () => {
  const site = await serve(binaryTree(Infinity));
  const crawler = urlEmitter().onRequest((request) => request.url.endsWith("/9") && setImmediate(() => crawler.stop()));
  expect(sortedPaths(await collect(crawler.stream(`${site.origin}/0`)))).toEqual(site.paths().sort());
});

test("crawlers share neither seen pages nor cookies, and a second run starts afresh", async () => {
  const site = await serve({ "/": respond(200, { "set-cookie": "a=1" }) });
  const first = urlEmitter();
  for (const crawler of [first, urlEmitter(), first])
    expect(await collect(crawler.stream(site.origin))).toHaveLength(1);
  expect(site.pageHits().map((hit) => hit.headers.cookie)).toEqual([undefined, undefined, "a=1"]);
});

test("a store of the user's own holds the crawl", async () => {
  const site = await serve(binaryTree(7));
  const inner = new MemoryStore();
  const methods = ["open", "start", "read", "add", "take", "claim", "isClaimed", "commit", "retryFailed", "close"];
  const delayed = methods.map((name) => [name, vi.fn((...args) => sleep(1).then(() => inner[name](...args)))]);
  const state = { isDurable: false, isShared: false, ...Object.fromEntries(delayed) };
  const { paths } = await crawled(`${site.origin}/0`, { state });
  expect(paths).toHaveLength(7);
  expect(sortedPaths(state.commit.mock.calls.flatMap(([commit]) => commit.finished.map(({ task }) => task)))).toEqual(
    paths,
  );
  expect(state.close).toHaveBeenCalledOnce();

  state.open.mockRejectedValue(new Error("the database is down"));
  await expect(crawled(`${site.origin}/0`, { state })).rejects.toThrow("the database is down");
});
