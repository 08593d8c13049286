import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Marks } from "../engine/committer.ts";
import { productToken } from "../formats/robots.ts";
import type { Archive } from "../model/archive.ts";
import { UsageError } from "../model/errors.ts";
import type { Json } from "../model/json.ts";
import type { Options, Settings } from "../model/options.ts";
import type { Output } from "../model/output.ts";
import type { Store } from "../model/store.ts";
import { MemoryStore } from "../stores/memory.ts";
import { withPeers } from "../system/optional-peer.ts";
import { isRunning } from "../system/process-id.ts";
import type { OptionNamer } from "./option-rules.ts";
import { isArchive, type Seeds } from "./seeds.ts";

/** A crawl that went on with other values for these would be a mix of two crawls. */
const FIXED = [
  "scope",
  "allowedDomains",
  "deniedDomains",
  "include",
  "exclude",
  "maxDepth",
  "follow",
  "assets",
  "checkLinks",
  "maxPagesPerSite",
  "with",
  "content",
  "field",
  "each",
  "ext",
  "saveAs",
  "format",
  "render",
] as const satisfies (keyof Settings)[];
const PATHS = ["output", "warc", "save"] as const satisfies (keyof Settings)[];
/** These hold across all the processes of a shared crawl, so those that join take them from the first. */
const ADOPTED = [
  "hostConcurrency",
  "delayMs",
  "randomDelayMs",
  "limits",
  "maxPages",
  "ignoreRobots",
] as const satisfies (keyof Settings)[];

/** Far longer than the time between a process's reading who owns a file and its writing its own name there. */
const OWNERSHIP_RACE_MS = 50;

type StoredJob = { source: Json; fixed: Record<string, Json>; adopted: Record<string, Json>; robotsName: string };
type StoredMark = { mark?: Json; pid: number };

/** A mistyped URL must not become a file's name, since it may hold a password. */
const isUrl = (state: string): boolean => /^([a-z][a-z\d+.-]+:\/\/|rediss?:)/i.test(state);
export const isStateFile = (state: Options["state"]): state is string => typeof state === "string" && !isUrl(state);

export async function createStore(
  state: Options["state"],
  warn: (message: string) => void,
  aborted: AbortSignal,
): Promise<Store> {
  if (typeof state !== "string") return state ?? new MemoryStore();
  if (isStateFile(state)) return new (await import("../stores/sqlite.ts")).SqliteStore(state);
  if (!/^rediss?:\/\//i.test(state))
    throw new UsageError("a state is a file, or a URL that starts with redis:// or rediss://");
  const address = (await import("../stores/redis/address.ts")).parseAddress(state);
  const { RedisStore } = await withPeers(
    "a crawl in Redis",
    ["bullmq", "ioredis"],
    () => import("../stores/redis/store.ts"),
  );
  return new RedisStore(address, warn, aborted);
}

/** Opens the store, and refuses it if it holds another job. A process that joins a shared crawl gets changed settings. */
export async function openStore(
  store: Store,
  state: Options["state"],
  source: Seeds | Archive,
  settings: Settings,
  nameOf: OptionNamer,
): Promise<boolean> {
  const where = isStateFile(state) ? `the state file ${state}` : "the stored state";
  if (store.isShared && isArchive(source))
    throw new UsageError("only a live crawl can be shared: keep an archive's state in a file");
  const job = state === undefined ? undefined : describeJob(source, settings, state, store.isShared);
  const stored = (await store.open(job ?? null)) as StoredJob | undefined;
  if (job && stored) {
    const differs = (a: Json | undefined, b: Json | undefined): boolean =>
      JSON.stringify(a ?? null) !== JSON.stringify(b ?? null);
    const remedy = "Repeat the same call to resume, or use a new state to start afresh";
    if (differs(job.source, stored.source))
      throw new UsageError(`${where} is of a job that started from other URLs or archives. ${remedy}`);
    const changed = Object.keys(job.fixed).find((option) => differs(job.fixed[option], stored.fixed[option]));
    if (changed) {
      const earlier = stored.fixed[changed];
      const what = differs(earlier, null) ? `${nameOf(changed)} ${JSON.stringify(earlier)}` : `no ${nameOf(changed)}`;
      throw new UsageError(`${where} is of a job with ${what}. ${remedy}`);
    }
    // The robots.txt rules that the processes share are those for one name.
    if (store.isShared && job.robotsName !== stored.robotsName)
      throw new UsageError(`${where} is of a job whose ${nameOf("userAgent")} is ${stored.robotsName}. ${remedy}`);
    if (store.isShared) adopt(settings, stored.adopted);
  }
  await store.start({
    byLevel: Number.isFinite(settings.maxDepth) && settings.maxDepth !== 0,
    maxPages: settings.maxPages,
  });
  return stored !== undefined;
}

/** A process that names a page limit keeps it, so that a higher one carries on. It counts the pages of all. */
function adopt(settings: Settings, adopted: StoredJob["adopted"]): void {
  const { maxPages } = settings;
  for (const option of ADOPTED) Object.assign(settings, { [option]: adopted[option] ?? undefined });
  settings.maxPages = maxPages ?? settings.maxPages;
}

function describeJob(
  source: Seeds | Archive,
  settings: Settings,
  state: Options["state"],
  isShared: boolean,
): StoredJob {
  const isUnset = (value: unknown): boolean =>
    !value ? value !== 0 : typeof value === "object" && Object.keys(value).length === 0;
  const pick = (options: readonly (keyof Settings)[], keepsEmpty: boolean): Record<string, Json> => {
    const entries = options.map((option) => [
      option,
      keepsEmpty || !isUnset(settings[option]) ? settings[option] : null,
    ]);
    return JSON.parse(
      JSON.stringify(Object.fromEntries(entries), (_key, value) =>
        value instanceof RegExp ? String(value) : (value ?? null),
      ),
    );
  };
  const fixed = pick(FIXED, false);
  fixed.script = settings.script !== undefined;
  // Relative to the state file, so that the two can be moved together. Each process of a shared crawl has its own.
  for (const option of isShared ? [] : PATHS) {
    const path = settings[option];
    fixed[option] = path === undefined ? null : relative(isStateFile(state) ? dirname(state) : ".", path);
  }
  return {
    source: isArchive(source) ? source.identity : digestOf(source),
    fixed,
    adopted: pick(ADOPTED, true),
    robotsName: productToken(settings.userAgent),
  };
}

function digestOf({ tasks }: Seeds): string {
  const hash = createHash("sha256");
  // A seed's body is left out: it may hold a password or a token that changes.
  for (const key of new Set(tasks.map((task) => task.url).sort())) hash.update(`${key}\n`);
  return hash.digest("base64url");
}

/**
 * Opens each output at its stored mark. Returns how marks are stored: in a shared crawl by machine and path, since each
 * process has files of its own.
 */
export async function openOutputs(
  outputs: Output[],
  store: Store,
  settings: Settings,
  isResumed: boolean,
): Promise<(marks: Marks) => [string, Json][]> {
  const paths: Record<string, string | undefined> = { rows: settings.output, warc: settings.warc };
  const keyOf = (name: string): string | undefined => {
    const path = paths[name];
    return store.isShared ? path && `mark ${hostname()} ${resolve(path)}` : `mark ${name}`;
  };
  for (const output of outputs) {
    const key = keyOf(output.name);
    const [stored] = key ? ((await store.read([key])) as (StoredMark | undefined)[]) : [];
    if (store.isShared && key) await takeOwnership(store, key, paths[output.name] as string, stored, isResumed);
    await output.open?.(stored?.mark);
  }
  return (marks) =>
    marks.flatMap(([name, mark]): [string, Json][] => {
      const key = keyOf(name);
      return key && store.isDurable ? [[key, { mark, pid: process.pid } satisfies StoredMark]] : [];
    });
}

/** Stored before any record is written, so that a process killed at once still finds that the file is its own. */
async function takeOwnership(
  store: Store,
  key: string,
  path: string,
  stored: StoredMark | undefined,
  isJoining: boolean,
): Promise<void> {
  const refuseIfTaken = (owner: StoredMark | undefined): void => {
    if (owner && owner.pid !== process.pid && isRunning(owner.pid))
      throw new UsageError(`process ${owner.pid} is writing ${path}: give each process output files of its own`);
  };
  refuseIfTaken(stored);
  if (!stored && isJoining && statSync(path.replace("{n}", "00000"), { throwIfNoEntry: false })?.size) {
    throw new UsageError(
      `${path} exists and may hold another process's part of this crawl: give this process a new file`,
    );
  }
  await store.commit({ finished: [], added: [], hosts: [], values: [[key, { ...stored, pid: process.pid }]] });
  // Of processes that start together, the last to write keeps the file.
  await sleep(OWNERSHIP_RACE_MS);
  refuseIfTaken((await store.read([key]))[0] as StoredMark | undefined);
}
