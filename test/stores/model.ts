import fc from "fast-check";
import { expect } from "vitest";
import { hostnameOf } from "../../src/formats/url.ts";
import { ignoresSeen, seenKey } from "../../src/model/request.ts";
import { commit, done, hop, nextTurn, released, take, task } from "../support/stores.ts";

const small = (max) => fc.nat({ max });
const links = fc.array(
  fc.record({
    host: fc.constantFrom("a", "b", "c"),
    path: small(11),
    kind: fc.constantFrom("page", "page", "page", "page", "asset", "revisit", "hop"),
    isDeeper: fc.boolean(),
  }),
  { maxLength: 10 },
);
const ending = fc.record({
  index: small(9),
  how: fc.constantFrom("page", "redirected", "failed", "skipped"),
  path: small(11),
});

export const steps = fc.array(
  fc.oneof(
    { weight: 3, arbitrary: fc.tuple(fc.constant("add"), links) },
    { weight: 3, arbitrary: fc.tuple(fc.constant("take"), fc.record({ turns: small(3), count: small(4) })) },
    {
      weight: 4,
      arbitrary: fc.tuple(
        fc.constant("commit"),
        fc.record({ endings: fc.array(ending, { maxLength: 4 }), links, releases: fc.subarray(["a", "b", "c"]) }),
      ),
    },
    { weight: 1, arbitrary: fc.tuple(fc.constant("abandon"), ending) },
    { weight: 1, arbitrary: fc.tuple(fc.constantFrom("retryFailed", "reopen")) },
  ),
  { maxLength: 40, size: "max" },
);

/** Drives a store, and checks each answer against the plainest reading of the contract. */
export class Model {
  seen = new Set();
  claimed = new Set();
  /** Unfinished tasks in the order in which they came. `out` is the store's object while it is handed out. */
  entries = [];
  turns = new Set();
  failed = [];
  pages = 0;
  serial = 0;

  constructor(store, byLevel, reopenStore) {
    Object.assign(this, { store, byLevel, reopenStore });
  }

  get level() {
    return Math.min(...this.entries.map((entry) => entry.task.depth));
  }

  /** As in a crawl, nothing new is above the level that is being worked on. */
  tasksOf(links) {
    const level = this.entries.length > 0 ? this.level : (this.lastLevel ?? 0);
    return links.map(({ host, path, kind, isDeeper }) => ({
      ...(kind === "hop" ? hop : task)(`${host}/${path}`),
      ...(kind === "asset" && { role: "asset" }),
      ...(kind === "revisit" && { init: { revisit: true, data: this.serial++ } }),
      ...(kind === "hop" && { referrer: `http://a/${this.serial++}` }),
      depth: level + Number(isDeeper && this.entries.length > 0),
    }));
  }

  admit(tasks) {
    for (const task of tasks) {
      if (ignoresSeen(task) || !this.seen.has(seenKey(task))) this.entries.push({ task, host: hostnameOf(task.url) });
      if (!task.redirects) this.seen.add(seenKey(task));
    }
  }

  async add(links) {
    const tasks = this.tasksOf(links);
    this.admit(tasks);
    await this.store.add(tasks);
  }

  async take({ turns, count }) {
    const refills = [...this.turns].map((host) => [host, count]);
    const supply = await take(this.store, { refills, turns, tasksPerTurn: count });
    expect(supply).toMatchObject({ pending: this.entries.length, pages: this.pages });
    expect(supply.turns.length).toBeLessThanOrEqual(turns);
    for (const [index, [host]] of refills.entries()) this.receive(host, supply.refills[index], count);
    for (const turn of supply.turns) this.begin(turn, count);
  }

  begin({ host, tasks }, count) {
    expect(this.turns).not.toContain(host);
    this.turns.add(host);
    this.receive(host, tasks, count);
  }

  receive(host, tasks, count) {
    const ready = () =>
      this.entries.filter(
        (entry) => entry.host === host && !entry.out && (!this.byLevel || entry.task.depth === this.level),
      );
    // A store may wait for all turns to end before it goes a level deeper.
    if (!this.byLevel || tasks.length > 0) expect(tasks.length).toBe(Math.min(count, ready().length));
    for (const task of tasks) {
      const entry = ready().find((entry) =>
        task.redirects ? entry.task.referrer === task.referrer : !entry.task.redirects,
      );
      expect(task).toEqual(entry?.task);
      entry.out = task;
    }
  }

  pick(index) {
    const out = this.entries.filter((entry) => entry.out);
    return out[index % out.length];
  }

  async commit({ endings = [], links = [], releases = [] }) {
    const finished = [];
    const added = this.tasksOf(links);
    if (this.entries.length > 0) this.lastLevel = this.level;
    for (const { index, how, path } of endings) {
      const entry = this.pick(index);
      if (!entry) break;
      this.entries.splice(this.entries.indexOf(entry), 1);
      const key = how === "redirected" ? `http://${entry.host}/${path}` : entry.task.url;
      const isFirst = how !== "skipped" && !this.claimed.has(key);
      if (how !== "skipped") expect(await this.store.claim(key, entry.out)).toBe(isFirst);
      if (isFirst) this.claimed.add(key);
      const isSkipped = how === "skipped" && !entry.task.redirects;
      finished.push(
        done(entry.out, { isPage: isFirst, isSkipped, isFailed: how === "failed", ...(isFirst && { claimed: key }) }),
      );
    }
    for (const entry of finished) {
      if (entry.isPage) this.pages++;
      if (entry.isFailed) this.failed.push(entry);
      if (entry.claimed) this.seen.add(entry.claimed);
      if (entry.isSkipped && !this.claimed.has(seenKey(entry.task))) this.seen.delete(seenKey(entry.task));
    }
    const hosts = releases.filter((host) => this.turns.delete(host));
    for (const entry of this.entries) if (hosts.includes(entry.host)) entry.out = undefined;
    this.admit(added);
    await commit(this.store, { finished, added, hosts: hosts.map((host) => released(host)) });
  }

  /** A task claims a key, and its turn ends before it is finished. */
  async abandon({ index, path }) {
    const entry = this.pick(index);
    if (!entry) return;
    const key = `http://${entry.host}/${path}`;
    expect(await this.store.claim(key, entry.out)).toBe(!this.claimed.has(key));
    await this.commit({ releases: [entry.host] });
    expect(await this.store.isClaimed(key)).toBe(this.claimed.has(key));
  }

  /** The engine asks for this before any turn. Stores may queue the failures in any order, so they are finished here. */
  async retryFailed() {
    await this.drain();
    const failed = this.failed.splice(0);
    const retried = await this.store.retryFailed();
    expect(retried).toHaveLength(failed.length);
    expect(retried).toEqual(expect.arrayContaining(failed));
    for (const { claimed, isPage } of failed) {
      if (isPage) this.pages--;
      if (this.claimed.delete(claimed)) this.seen.delete(claimed);
    }
    for (const { task } of failed) if (!this.claimed.has(seenKey(task))) this.seen.delete(seenKey(task));
    this.admit(retried.map(({ task }) => task));
    await commit(this.store, {});
    await this.drain();
  }

  async reopen() {
    await this.commit({ releases: [...this.turns] });
    if (!this.store.isDurable) return;
    await this.store.close();
    this.store = await this.reopenStore();
  }

  /** Every unfinished task must come out. */
  async drain() {
    await this.commit({ releases: [...this.turns] });
    while (this.entries.length > 0) {
      const turn = await nextTurn(this.store, 1000);
      this.begin(turn, 1000);
      await this.commit({ endings: turn.tasks.map(() => ({ index: 0, how: "page" })), releases: [turn.host] });
    }
    await this.take({ turns: 3, count: 1 });
    expect(this.turns.size).toBe(0);
  }
}
