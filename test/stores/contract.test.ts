import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, it } from "vitest";
import { MemoryStore } from "../../src/stores/memory.ts";
import { SqliteStore } from "../../src/stores/sqlite.ts";
import { describeWithRedis, startRedis } from "../support/redis.ts";
import { scratchFolder } from "../support/site.ts";
import {
  closedAtEnd,
  commit,
  done,
  hop,
  nextTurn,
  placesOf,
  redisStore,
  released,
  started,
  take,
  task,
} from "../support/stores.ts";
import { Model, steps } from "./model.ts";

describe("the memory store", () =>
  contract(async () => {
    const stores = {};
    return (name) => {
      stores[name] ??= new MemoryStore();
      return stores[name];
    };
  }));

describe("the SQLite store", () =>
  contract(async () => {
    const folder = scratchFolder();
    return (name) => closedAtEnd(new SqliteStore(join(folder, name)));
  }));

describeWithRedis("the Redis store", () =>
  contract(async () => {
    const { url } = await startRedis();
    return (name) => redisStore(`${url}?crawl=${name}`);
  }),
);

/** `setUp` gives a function that makes a store by name. The same name gives the same crawl. */
function contract(setUp) {
  let storeNamed = null;
  const fresh = (options = {}) => started(storeNamed("crawl"), options);
  beforeEach(async () => {
    storeNamed = await setUp();
  });

  it("keeps the first job, and keeps crawls apart", async () => {
    const first = storeNamed("one");
    expect(await first.open({ seeds: ["é"] })).toBeUndefined();
    await first.start({ byLevel: false });
    await first.close();
    expect(await storeNamed("one").open("another")).toEqual({ seeds: ["é"] });
    expect(await storeNamed("two").open("another")).toBeUndefined();
  });

  it("gives back values and tasks as they were", async () => {
    const store = await fresh();
    const odd = { text: 'a\n"b"\0\ud800😀', empty: [], none: null, big: 2 ** 53 - 1, small: 1e-7, object: {} };
    const tasks = [
      task("[::1]:8080/?q=%20", { init: { method: "POST", body: "YQ==", label: "x\ny", data: odd } }),
      task("[::1]/", { role: "asset", referrer: "http://a/" }),
      { ...task("[::1]/", { role: "asset", referrer: "http://a/" }), url: "https://[::1]/" },
    ];
    await commit(store, {
      added: tasks,
      values: [
        ["odd key é", odd],
        ["null", null],
        ["zero", 0],
        ["text", "1"],
      ],
    });
    expect(await store.read(["odd key é", "null", "zero", "text", "absent"])).toEqual([odd, null, 0, "1", undefined]);
    expect(await nextTurn(store)).toMatchObject({ host: "[::1]", tasks, waitMs: 0, wasInterrupted: false });
  });

  it("queues a key once, unless the task ignores the seen set", async () => {
    const store = await fresh();
    await store.add([task("a/1"), task("a/2"), task("a/1"), task("a/1", { role: "asset" })]);
    await store.add([task("a/2"), task("a/2", { init: { revisit: true } }), hop("a/3"), task("a/3")]);
    expect(placesOf((await nextTurn(store)).tasks)).toEqual(["a/3", "a/1", "a/2", "a/1", "a/2", "a/3"]);
  });

  it("hands out a long queue in order, a little at a time", async () => {
    const store = await fresh();
    const tasks = Array.from({ length: 5000 }, (_, index) => task(`a/${index}`));
    await store.add(tasks);
    const got = [...(await nextTurn(store, 7)).tasks];
    while (got.length < tasks.length) got.push(...(await take(store, { refills: [["a", 101]] })).refills[0]);
    expect(got).toEqual(tasks);
    await commit(store, { finished: got.map((task) => done(task)) });
    expect(await take(store)).toMatchObject({ pending: 0, pages: 5000 });
  });

  it("gives turns in the order in which hosts began to wait, one at a time for each", async () => {
    const store = await fresh();
    await store.add([task("b/1"), task("a/1"), task("b/2"), task("c/1")]);
    const supply = await take(store, { turns: 2, tasksPerTurn: 1 });
    expect(supply.turns.map((turn) => turn.host)).toEqual(["b", "a"]);
    expect(supply.hasWaitingHosts).toBe(true);
    await commit(store, { hosts: [released("b")] });
    const next = await take(store, { turns: 9 });
    expect(next.turns.map((turn) => placesOf(turn.tasks))).toEqual([["c/1"], ["b/1", "b/2"]]);
    expect(next.hasWaitingHosts).toBe(false);
  });

  it("keeps a host's next start, even while its queue is empty", async () => {
    const store = await fresh();
    await store.add([task("a/1")]);
    const { tasks } = await nextTurn(store);
    const releasedAt = performance.now();
    await commit(store, { finished: [done(tasks[0])], hosts: [released("a", 200.5)] });
    await store.add([task("a/2")]);
    const { waitMs } = await nextTurn(store);
    expect(performance.now() + waitMs - releasedAt).toBeGreaterThan(198);
    expect(waitMs).toBeLessThanOrEqual(202);
  });

  it("gives a key's record to one task, however often that one asks", async () => {
    const store = await fresh();
    await store.add([task("a/1"), task("a/2")]);
    const [first, second] = (await nextTurn(store)).tasks;
    const key = "http://a/final";
    expect(await Promise.all([first, second, first].map((task) => store.claim(key, task)))).toEqual([
      true,
      false,
      true,
    ]);
    await commit(store, { finished: [done(first, { claimed: key })], added: [task("a/final")] });
    expect([await store.claim(key, second), await store.isClaimed(key)]).toEqual([false, true]);
    expect((await take(store)).pending).toBe(1);
  });

  it("finishes a level before the next", async () => {
    const store = await fresh({ byLevel: true });
    await store.add([task("a/0"), task("b/3", { depth: 3 }), task("c/1", { depth: 1 })]);
    for (const place of ["a/0", "c/1", "b/3"]) {
      const { host, tasks } = await nextTurn(store);
      expect(placesOf(tasks)).toEqual([place]);
      expect((await take(store, { turns: 9 })).turns).toEqual([]);
      await commit(store, { finished: [done(tasks[0])], hosts: [released(host)] });
    }
  });

  it.each([false, true])("agrees with a model, whatever is done to it (byLevel %s)", async (byLevel) => {
    let runs = 0;
    const property = fc.asyncProperty(steps, async (steps) => {
      const name = `run${runs++}`;
      const open = () => started(storeNamed(name), { byLevel });
      const model = new Model(await open(), byLevel, open);
      for (const [step, input] of steps) await model[step](input);
      await model.drain();
      await model.store.close();
    });
    await fc.assert(property, { seed: 5, numRuns: 40 });
  });
}
