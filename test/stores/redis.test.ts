import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { describe, expect, it, vi } from "vitest";
import { parseAddress } from "../../src/stores/redis/address.ts";
import { describeWithRedis, startRedis } from "../support/redis.ts";
import { until } from "../support/run.ts";
import { listen } from "../support/site.ts";
import { commit, done, nextTurn, placesOf, redisStore, released, started, take, task } from "../support/stores.ts";

const tasksOn = (host, count) => Array.from({ length: count }, (_, index) => task(`${host}/${index}`));
/** Nothing else in this process runs meanwhile, as under SIGSTOP. */
const freeze = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

async function twoStores(options = {}) {
  const redis = await startRedis();
  const join = () => started(redisStore(`${redis.url}?lease=1`), options);
  return { redis, first: await join(), second: await join() };
}

describe("a Redis URL", () => {
  it("names the server, the login and the crawl", () => {
    expect(parseAddress("rediss://me:p%40ss@[::1]:7000/3?crawl=shop&lease=2.5")).toEqual({
      server: { host: "::1", port: 7000, db: 3, username: "me", password: "p@ss" },
      isTls: true,
      prefix: "dragline:shop",
      leaseMs: 2500,
      label: "Redis at [::1]:7000",
    });
  });

  it.each([
    "redis://:se/cret@h",
    "redis://u:1#secret@h",
    "redis://u:1?secret@h",
    "redis://:secret%@h",
    "redis://:secret@h?crawl=a:b",
    "redis://:secret@h?lease=0",
    "redis:secret",
  ])("is refused without being quoted: %s", (url) => expect(() => parseAddress(url)).toThrow(/^(?!.*cret).*Redis URL/));
});

describeWithRedis("stores that share a crawl in Redis", () => {
  it("keep a turn past its lease while its process lives, and keep all keys under the crawl's name", async () => {
    const { redis, first, second } = await twoStores();
    await first.add(tasksOn("a", 2));
    const turn = await nextTurn(first, 1);
    await sleep(1600);
    expect((await take(second, { turns: 1 })).turns).toEqual([]);
    expect(turn.isHeld()).toBe(true);
    for (const key of await redis.command("KEYS", "*")) expect(key).toMatch(/^dragline:default:/);
  });

  it("take over a lost turn, and keep only the links and values of its late commit", async () => {
    const { first, second } = await twoStores();
    await first.add(tasksOn("a", 2));
    const lost = await nextTurn(first);
    expect(await first.claim("http://a/final", lost.tasks[0])).toBe(true);
    freeze(1000);
    expect(lost.isHeld()).toBe(false);

    const turn = await nextTurn(second);
    expect(turn).toMatchObject({ tasks: lost.tasks, wasInterrupted: true });
    expect(await second.isClaimed("http://a/final")).toBe(false);
    expect(await second.claim("http://a/final", turn.tasks[0])).toBe(true);
    expect(await first.claim("http://a/1", lost.tasks[1])).toBe(false);
    const nextStart = performance.now() + 600;
    await commit(second, { finished: [done(turn.tasks[0])], hosts: [{ host: "a", waitMs: 600, isReleased: false }] });
    const finished = lost.tasks.map((task) => done(task));
    await commit(first, { finished, added: [task("b/link")], hosts: [released("a", 1)], values: [["mark", 7]] });

    expect(await take(second)).toMatchObject({ pending: 2, pages: 1 });
    expect(await second.read(["mark"])).toEqual([7]);
    expect([lost.isHeld(), turn.isHeld()]).toEqual([false, true]);
    await commit(second, { hosts: [released("a")] });
    expect((await nextTurn(first)).host).toBe("b");
    const { waitMs } = await nextTurn(first);
    expect(performance.now() + waitMs).toBeGreaterThan(nextStart - 2);
  });

  it("hand out no more than the page limit, and get back a dead process's share", async () => {
    const { redis, first, second } = await twoStores({ maxPages: 5 });
    await first.add([...tasksOn("a", 4), ...tasksOn("b", 4)]);
    await nextTurn(first);
    const turn = await nextTurn(second);
    expect(placesOf(turn.tasks)).toEqual(["b/0"]);
    await commit(second, { finished: [done(turn.tasks[0])], hosts: [released("b")] });
    await first.close();
    await until(async () => {
      const { turns, pending } = await take(second, { turns: 1 });
      for (const { host, tasks } of turns)
        await commit(second, { finished: tasks.map((task) => done(task)), hosts: [released(host)] });
      return pending === 0;
    });
    expect((await take(second)).pages).toBe(5);
    expect(await take(await started(redisStore(redis.url), { maxPages: 6 }))).toMatchObject({ pending: 3, pages: 5 });
  });

  it("share a site's page limit, and drop its tasks once it is full", async () => {
    const { first, second } = await twoStores({ maxPagesPerSite: 3 });
    const ofSite = (site, ...places) => places.map((place) => task(place, { site }));
    await first.add([...ofSite("s", "a/0", "a/1", "a/2", "b/0", "b/1", "b/2"), ...ofSite("other", "b/3")]);
    const { tasks } = await nextTurn(first);
    expect(await nextTurn(second)).toMatchObject({ host: "b", tasks: [] });
    const refill = async () => (await take(second, { refills: [["b", 9]] })).refills[0];

    // One is no page, and one goes back to its queue.
    await commit(first, { finished: [done(tasks[0]), done(tasks[1], { isPage: false })], hosts: [released("a")] });
    const last = await refill();
    expect(placesOf(last)).toEqual(["b/0", "b/1"]);
    await commit(second, { finished: [done(last[0]), done(last[1], { isFailed: true })] });
    expect(placesOf(await refill())).toEqual(["b/3"]);
    await second.add(ofSite("other", "b/2"));
    expect(placesOf(await refill())).toEqual(["b/2"]);
    await second.retryFailed();
    expect(placesOf(await refill())).toEqual(["b/1"]);
  });

  it("finish a level in every process before the next", async () => {
    const { first, second } = await twoStores({ byLevel: true });
    await first.add([task("a/0"), task("b/1", { depth: 1 })]);
    const { tasks } = await nextTurn(first);
    expect(await take(second, { turns: 9 })).toMatchObject({ turns: [], pending: 2 });
    await commit(first, { finished: [done(tasks[0])] });
    expect((await nextTurn(second)).host).toBe("b");
  });

  it("wake a host whose job was never added", async () => {
    const { first, second } = await twoStores();
    const crash = vi.spyOn(Queue.prototype, "addBulk").mockRejectedValueOnce(new Error("gone"));
    await expect(first.add([task("a/0")])).rejects.toThrow("gone");
    crash.mockRestore();
    await first.close();
    expect(placesOf((await nextTurn(second)).tasks)).toEqual(["a/0"]);
  });

  it("apply a call once when its reply is lost and it is sent again", async () => {
    const redis = await startRedis();
    let doomed = null;
    const relay = createServer((client) => {
      const server = connect(redis.port, "127.0.0.1").on("error", () => {});
      let isCut = false;
      client.on("close", () => server.destroy());
      client.on("data", (bytes) => {
        if (doomed && bytes.includes(`\r\n${doomed}\r\n`)) [isCut, doomed] = [true, null];
        server.write(bytes);
      });
      server.on("data", (bytes) => (isCut ? client.destroy() : client.write(bytes)));
    });
    const store = await started(redisStore(`redis://${await listen(relay)}`));
    const losingReply = async (operation, call) => {
      doomed = operation;
      const result = await call();
      expect(doomed).toBeNull();
      return result;
    };
    const revisit = task("a/again", { init: { revisit: true } });
    await losingReply("add", () => store.add([task("a/0"), revisit]));
    const { turns } = await losingReply("take", () => take(store, { turns: 1 }));
    expect(placesOf(turns[0].tasks)).toEqual(["a/0", "a/again"]);
    expect(turns[0].isHeld()).toBe(false);
    const finished = [done(turns[0].tasks[0])];
    await losingReply("commit", () => commit(store, { finished, added: [revisit], hosts: [released("a")] }));
    expect(await take(store)).toMatchObject({ pending: 2, pages: 1 });
    expect(placesOf((await nextTurn(store)).tasks)).toEqual(["a/again", "a/again"]);
  });

  it.each(["empty", "behind"])("fail when the server comes back %s", async (how) => {
    const redis = await startRedis();
    const store = await started(redisStore(redis.url));
    if (how === "behind") await redis.command("SAVE");
    await store.add([task("a/0")]);
    await redis.kill();
    await redis.start();
    await expect(take(store)).rejects.toThrow("has lost all or part of this crawl");
    await expect(commit(store, {})).rejects.toThrow("has lost all or part of this crawl");
  });

  it("change nothing when the server is full", async () => {
    const { redis, first, second } = await twoStores();
    await redis.command("CONFIG", "SET", "maxmemory", "1");
    await expect(first.add([task("a/0")])).rejects.toThrow(/^cannot keep the crawl in Redis at .*OOM/);
    await redis.command("CONFIG", "SET", "maxmemory", "0");
    await second.add([task("a/0")]);
    expect((await take(second)).pending).toBe(1);
  });

  it("refuse a newer format, and warn of a server that evicts", async () => {
    const redis = await startRedis("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru");
    const warnings = [];
    await redis.command("HSET", "dragline:default:meta", "format", "2");
    await expect(redisStore(redis.url, (line) => warnings.push(line)).open("job")).rejects.toThrow("newer version");
    expect(warnings).toEqual([expect.stringContaining("may evict keys (allkeys-lru)")]);
    expect(await redis.command("DBSIZE")).toBe(1);
  });
});
