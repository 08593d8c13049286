import type { Archive, ArchiveContext, Capture } from "../model/archive.ts";
import { Deque } from "../model/deque.ts";
import type { Json } from "../model/json.ts";
import type { Outcome, Response } from "../model/outcome.ts";
import type { Result } from "../model/output.ts";
import type { Task } from "../model/request.ts";
import { Committer, type Marks } from "./committer.ts";
import { countOutcome, type Run, whenAborted } from "./run.ts";
import { siteKey } from "./sites.ts";

const CURSOR_KEY = "cursor";
/** How far the reading may run ahead of the oldest capture that is still being processed. */
const MAX_OPEN_CAPTURES = 512;

type Cursor = { positions: Record<string, Json | undefined>; pages: number };

interface Entry {
  capture: Capture;
  isReserved: boolean;
  result?: Result;
}

/** Reads an archive. Captures are processed side by side but committed in order, so a position says all that is done. */
export class ArchiveRun {
  readonly #run: Run;
  readonly #archive: Archive;
  readonly #committer: Committer;
  readonly #ended = new AbortController();
  /** Open captures, and the names of sites that end after them. */
  readonly #open = new Deque<Entry | string>();
  readonly #restoredSites = new Set<string>();
  #positions: Cursor["positions"] = {};
  #loading = 0;
  #onChange: (() => void) | undefined;

  constructor(run: Run, archive: Archive) {
    this.#run = run;
    this.#archive = archive;
    this.#committer = new Committer(run.outputs, run.store.isDurable, () => this.#checkpoint(), run.fail);
  }

  async read(): Promise<void> {
    const { store, sites, stopped, aborted } = this.#run;
    const [cursor] = (await store.read([CURSOR_KEY])) as (Cursor | undefined)[];
    this.#positions = { ...cursor?.positions };
    sites.pages = cursor?.pages ?? 0;
    whenAborted(stopped, () => this.#end());
    whenAborted(aborted, () => this.#onChange?.());
    if (sites.isSpent) this.#end();
    await this.#takeCaptures().catch((error) => this.#ended.signal.aborted || this.#run.fail(error));
    await this.#until(() => this.#open.length === 0, aborted);
    await this.#committer.commitNow();
    await this.#committer.close();
    await this.#archive.close?.();
  }

  #context(): ArchiveContext {
    const { settings, sites, tally, aborted, warn } = this.#run;
    return {
      settings,
      positions: { ...this.#positions },
      stopped: this.#ended.signal,
      aborted,
      warn,
      isSiteFull: (site) => sites.isFull(site),
      setTotal: (site, total) => sites.setTotal(site, total),
      endSite: (site) => {
        this.#open.push(site);
        this.#advance();
      },
      reportProblem: (message) => {
        tally.problems.push(message);
        warn(message);
      },
    };
  }

  async #takeCaptures(): Promise<void> {
    const { sites, processor, store, fail } = this.#run;
    const ended = this.#ended.signal;
    const hasRoom = (): boolean =>
      this.#loading < this.#archive.maxLoading &&
      this.#open.length < MAX_OPEN_CAPTURES &&
      !processor.isBacklogged &&
      !this.#committer.isBacklogged;

    for await (const capture of this.#archive.captures(this.#context())) {
      const { site } = capture;
      if (store.isDurable && !this.#restoredSites.has(site)) {
        this.#restoredSites.add(site);
        sites.restore(site, (await store.read([siteKey(site)]))[0]);
      }
      await this.#until(() => hasRoom() && sites.reserve(site) !== "wait", ended);
      if (ended.aborted) return;
      const entry: Entry = { capture, isReserved: !sites.isFull(site) };
      this.#open.push(entry);
      this.#process(entry).then((result) => {
        entry.result = result;
        this.#advance();
      }, fail);
    }
  }

  async #process({ capture, isReserved }: Entry): Promise<Result> {
    const { gatekeeper, processor, tally, debug } = this.#run;
    const task: Task = { url: capture.url, depth: 0, site: capture.site, referrer: null };
    if (capture.label !== undefined) task.init = { label: capture.label };
    const verdict = isReserved ? await gatekeeper.screenRequest?.(task, {}) : undefined;
    if (!isReserved || verdict?.kind === "skip") {
      tally.skip({ ...task, referrer: capture.stream }, isReserved ? "callback" : "limit");
      return { task };
    }

    debug?.event("request", task.url);
    this.#loading++;
    const loaded =
      verdict?.kind === "fail" ? { status: null, headers: {}, failure: verdict.failure } : await capture.load();
    this.#loading--;
    this.#onChange?.();
    if (!loaded) return { task };
    const response: Response = { ...loaded, task };
    if (response.status !== null) {
      debug?.event("responseHeaders", task.url, String(response.status));
      response.early = await gatekeeper.screenHeaders?.(response);
    }
    const outcome = await processor.process(response);
    debug?.replay(outcome);
    return { task, outcome, exchanges: this.#exchangesOf(response) };
  }

  #exchangesOf({ task, status, headers, body, coding, timestamp, failure }: Response): Result["exchanges"] {
    if (status === null || !this.#run.outputs.some((output) => output.needsExchanges)) return undefined;
    const head = { status, headers: { ...headers, "content-encoding": coding }, text: "" };
    const reply = { head, body: body && Buffer.from(body.buffer, body.byteOffset, body.length), failure };
    return [{ url: task.url, method: "GET", date: timestamp ?? new Date().toISOString(), reply }];
  }

  /** Hands on the finished captures at the front. */
  #advance(): void {
    const { sites, tally, aborted } = this.#run;
    for (let entry = this.#open.shift(); entry !== undefined; entry = this.#open.shift()) {
      if (typeof entry === "string") {
        sites.finish(entry);
        continue;
      }
      if (!entry.result || aborted.aborted) {
        this.#open.unshift(entry);
        break;
      }
      const { capture, result } = entry;
      if (entry.isReserved) sites.release(capture.site);
      if (result.outcome) this.#count(capture.site, result.outcome);
      this.#positions[capture.stream] = capture.position;
      this.#committer.add(result);
    }
    tally.queued = this.#open.length;
    if (sites.isSpent) this.#end();
    this.#onChange?.();
  }

  #count(site: string, outcome: Outcome): void {
    countOutcome(this.#run, site, outcome);
    for (const { url } of outcome.visits ?? []) this.#run.tally.skip({ url, referrer: outcome.record.url }, "archive");
  }

  #end(): void {
    this.#ended.abort();
    this.#onChange?.();
  }

  async #until(isMet: () => boolean, signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !isMet()) {
      await new Promise<void>((resolve) => {
        this.#onChange = resolve;
      });
    }
  }

  #checkpoint(): (marks: Marks) => Promise<void> {
    const { store, sites, markValues } = this.#run;
    const cursor: Cursor = { positions: { ...this.#positions }, pages: sites.pages };
    const values = sites.takeChanges();
    this.#onChange?.();
    return async (marks) => {
      if (store.isDurable)
        await store.commit({
          finished: [],
          added: [],
          hosts: [],
          values: [[CURSOR_KEY, cursor], ...values, ...markValues(marks)],
        });
    };
  }
}
