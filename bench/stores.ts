// What a URL costs in each store, and a page in Redis's CPU time. Usage: node --expose-gc --import jiti/register bench/stores.ts [URLS]
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import type { Task } from "../src/model/request.ts";
import type { Store } from "../src/model/store.ts";
import { MemoryStore } from "../src/stores/memory.ts";
import { parseAddress } from "../src/stores/redis/address.ts";
import { RedisStore } from "../src/stores/redis/store.ts";
import { SqliteStore } from "../src/stores/sqlite.ts";
import { table } from "./measure.ts";
import { startRedis } from "./servers.ts";

const URLS = Number(process.argv[2] ?? 1_000_000);
const HOSTS = 1000;
const LINKS_PER_PAGE = 10;
const TASKS_PER_TURN = 16;

/** 72 characters, parsed so that it is one flat string as a crawl's are. */
const urlOf = (host: number, page: number): string =>
  new URL(`https://www.site${1000 + host}.example/articles/2024/some-title-of-a-page-${10_000_000 + page}`).href;

async function fill(store: Store): Promise<void> {
  const tasks: Task[] = [];
  for (let page = 0; page < URLS / LINKS_PER_PAGE; page++) {
    const host = page % HOSTS;
    const from = { depth: 1, site: `www.site${1000 + host}.example`, referrer: urlOf(host, page) };
    for (let link = 0; link < LINKS_PER_PAGE; link++)
      tasks.push({ url: urlOf(host, page * LINKS_PER_PAGE + link), ...from });
    if (tasks.length >= 10_000) await store.add(tasks.splice(0));
  }
  await store.commit({ finished: [], added: tasks, hosts: [], values: [] });
}

async function drain(store: Store): Promise<void> {
  for (let isDone = false; !isDone; ) {
    const { turns, pending } = await store.take({ refills: [], turns: 32, tasksPerTurn: TASKS_PER_TURN });
    const tasks = turns.flatMap((turn) => turn.tasks);
    for (const task of tasks) await store.claim(task.url, task);
    await store.commit({
      finished: tasks.map((task) => ({ task, isPage: true, isSkipped: false, isFailed: false, claimed: task.url })),
      added: [],
      hosts: turns.map(({ host }) => ({ host, waitMs: 0, isReleased: true })),
      values: [],
    });
    isDone = pending === 0;
  }
}

async function started(store: Store): Promise<Store> {
  await store.open(null);
  await store.start({ byLevel: false });
  return store;
}

const row = table("Store", "Bytes per queued URL", "Bytes per finished URL");
const perUrl = (amount: number): string => (amount / URLS).toFixed(0);
const folder = mkdtempSync(join(tmpdir(), "dragline-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

async function measureMemory(): Promise<void> {
  const heap = (): number => {
    gc?.();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  };
  const [store, before] = [await started(new MemoryStore()), heap()];
  await fill(store);
  const queued = heap();
  await drain(store);
  row("memory", perUrl(queued - before), perUrl(heap() - before));
  await store.close();
}

async function measureSqlite(): Promise<void> {
  const path = join(folder, "state");
  const sizes: string[] = [];
  for (const step of [fill, drain]) {
    const store = await started(new SqliteStore(path));
    await step(store);
    await store.close();
    sizes.push(perUrl(statSync(path).size));
  }
  row("SQLite", ...sizes);
}

async function measureRedis(): Promise<void> {
  const url = await startRedis(folder);
  const [client, store] = [new Redis(url), await started(new RedisStore(parseAddress(url), console.error))];
  const usage = async (): Promise<{ bytes: number; micros: number }> => {
    const info = await client.info();
    const field = (name: string): number => Number(new RegExp(`^${name}:(.*)`, "m").exec(info)?.[1]);
    return { bytes: field("used_memory"), micros: 1e6 * (field("used_cpu_sys") + field("used_cpu_user")) };
  };
  const empty = await usage();
  await fill(store);
  const queued = await usage();
  await fill(store);
  const refilled = await usage();
  await drain(store);
  const finished = await usage();
  row("Redis", perUrl(queued.bytes - empty.bytes), perUrl(finished.bytes - empty.bytes));
  const micros = (from: typeof empty, to: typeof empty): string => ((to.micros - from.micros) / URLS).toFixed(1);
  const cpuRow = table("Redis CPU µs: new link", "link already seen", "page handed out and committed");
  cpuRow(micros(empty, queued), micros(queued, refilled), micros(refilled, finished));
}

for (const measure of [measureMemory, measureSqlite, measureRedis]) await measure();
process.exit(0);
