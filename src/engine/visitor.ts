import type { ResponseHead } from "../formats/http-message.ts";
import { isHtmlType, mediaTypeOf } from "../formats/media-type.ts";
import { hostnameOf, originOf, pathOf } from "../formats/url.ts";
import { duration } from "../formats/wording.ts";
import type { SkipReason } from "../model/errors.ts";
import type { Reply } from "../model/fetcher.ts";
import type { Gatekeeper } from "../model/gatekeeper.ts";
import type { Result } from "../model/output.ts";
import { isSeed, requestKey, seenKey, type Task } from "../model/request.ts";
import { backoffMs } from "../model/retry.ts";
import type { Finished } from "../model/store.ts";
import type { Admission } from "./admission.ts";
import { type Attempt, attempt, finalAttempt } from "./attempt.ts";
import type { Committer } from "./committer.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Frontier } from "./frontier.ts";
import { type Host, NOTABLE_WAIT_MS } from "./host.ts";
import { Job, type JobRunner } from "./job.ts";
import { nextHop } from "./redirect.ts";
import type { Rendering } from "./rendering.ts";
import { type Robots, type RobotsGate, unreadableRobots } from "./robots-gate.ts";
import { countOutcome, type Run } from "./run.ts";
import type { Scope } from "./scope.ts";
import { WaitingRoom } from "./waiting-room.ts";

export interface VisitorParts {
  scope: Scope;
  admission: Admission;
  robots: RobotsGate;
  frontier: Frontier;
  dispatcher: Dispatcher;
  committer: Committer;
  rendering: Rendering | undefined;
  /** Called whenever a job has stopped being active. */
  onRest(): void;
}

/** A POST, a labelled request and a revisit reach their callbacks even if their page has a record. */
const isAlwaysDelivered = ({ init }: Task): boolean =>
  Boolean(init && (init.method || init.label !== undefined || init.revisit));

/** Takes each job from the store to its result: robots.txt, a slot, the request, redirects, retries, processing. */
export class Visitor implements JobRunner {
  /** Jobs that are being fetched or processed. */
  active = 0;
  readonly #run: Run;
  readonly #parts: VisitorParts;
  readonly #waitingRoom: WaitingRoom;
  readonly #keepsExchanges: boolean;

  constructor(run: Run, parts: VisitorParts) {
    this.#run = run;
    this.#parts = parts;
    this.#waitingRoom = new WaitingRoom(run.sites, (job) => parts.dispatcher.enqueue(job.turn.host, job, true));
    this.#keepsExchanges = run.outputs.some((output) => output.needsExchanges);
  }

  /** Queues a job for a slot, once its origin's robots.txt allows it. */
  accept(job: Job): void {
    const { settings, sites } = this.#run;
    if (sites.isFull(job.task.site)) {
      this.#turnAway(job);
      return;
    }
    const needsRobots = !settings.ignoreRobots || (settings.sitemaps && isSeed(job.task));
    const origin = originOf(job.task.url);
    const robots = needsRobots ? this.#parts.robots.known(origin) : undefined;
    if (robots || !needsRobots) this.#applyRobots(job, robots);
    else
      this.#parts.robots
        .load(origin, job.turn.isHeld)
        .then((loaded) => {
          if (loaded) this.#applyRobots(job, loaded);
          else if (job.turn.isHeld()) this.accept(job);
          else this.#leave(job);
        })
        .catch(this.#run.fail);
  }

  #applyRobots(job: Job, robots: Robots | undefined): void {
    const { task } = job;
    const { settings } = this.#run;
    if (this.#parts.dispatcher.isStopped) return;
    if (settings.sitemaps && isSeed(task))
      job.sitemaps = { ...job.sitemaps, [originOf(task.url)]: robots?.kind === "rules" ? robots.file.sitemaps : [] };

    if (!robots || settings.ignoreRobots) this.#enqueue(job);
    else if (robots.kind === "private") this.#skip(job, "private-address", robots.address);
    else if (robots.kind === "rules") {
      const { host } = job.turn;
      const gapMs = host.obeyCrawlDelay(robots.file.delayMs);
      if (gapMs >= NOTABLE_WAIT_MS)
        this.#run.warn(`${host.name} sets a Crawl-delay: one request every ${duration(gapMs)}`);
      if (robots.allows(pathOf(task.url))) this.#enqueue(job);
      else this.#skip(job, "robots");
    } else if (settings.checkLinks && !isSeed(task) && robots.failure.code !== "http-status") {
      // A link to a host that cannot be reached is a broken link.
      this.#whileActive(this.#deliver(job, finalAttempt(job, { failure: robots.failure })));
    } else this.#skip(job, "robots", unreadableRobots(robots.failure), true);
  }

  #enqueue(job: Job): void {
    this.#parts.dispatcher.enqueue(job.turn.host, job, job.task.redirects !== undefined);
  }

  isDue(job: Job): boolean {
    if (!job.turn.isHeld()) {
      this.#leave(job);
      return false;
    }
    if (job.isReserved || (job.task.role === "sitemap" && !this.#run.sites.isFull(job.task.site))) return true;
    if (this.#wasReachedByRedirect(job.task)) {
      this.#finish(job, { task: job.task });
      return false;
    }
    const room = this.#run.sites.reserve(job.task.site);
    if (room === "wait") this.#waitingRoom.add(job);
    else if (room === "site-full") this.#skip(job, "limit");
    job.isReserved = room === "free";
    return job.isReserved;
  }

  /** The job's turn is lost, so its task goes back to the store. */
  #leave(job: Job): void {
    this.#unreserve(job);
    this.#parts.frontier.leave(job.turn);
    this.#parts.committer.commitSoon();
  }

  /** Spares a second download. A shared store is not asked, since that would cost every page a round trip. */
  #wasReachedByRedirect(task: Task): boolean {
    const { store } = this.#run;
    return !store.isShared && !isAlwaysDelivered(task) && store.isClaimed(requestKey(task)) === true;
  }

  start(job: Job): void {
    this.#whileActive(this.#visit(job));
  }

  #whileActive(work: Promise<void>): void {
    this.active++;
    work.then(this.#rest, this.#run.fail);
  }

  readonly #rest = (): void => {
    this.active--;
    this.#parts.onRest();
  };

  async #visit(job: Job): Promise<void> {
    const result = await attempt(job, this.#run, this.#parts.dispatcher, this.#parts.rendering);
    if (this.#run.aborted.aborted) return;
    if (result.kind === "final") await this.#deliver(job, result);
    else if (result.kind === "redirect") await this.#redirect(job, result);
    else if (result.kind === "retry") this.#retry(job);
    else if (result.kind === "private") this.#skip(job, "private-address", result.address);
    else this.#skip(job, "callback");
  }

  #retry(job: Job): void {
    const { dispatcher, frontier, committer } = this.#parts;
    const wasHead = job.task.role === "check" && !job.needsGet;
    job.needsGet = true;
    dispatcher.enqueueLater(job.turn.host, job, wasHead ? 0 : backoffMs(job.retriesMade++));
    frontier.touch(job.turn);
    committer.commitSoon();
  }

  async #redirect(job: Job, { reply, head, location }: Attempt & { kind: "redirect" }): Promise<void> {
    const hop = nextHop(job.task, head.status, location);
    if ("code" in hop) return this.#deliver(job, finalAttempt(job, { ...reply, failure: hop }));
    this.#keepExchange(job, reply);
    job.task = hop;
    const reason = this.#parts.admission.admitHop(hop);
    if (reason) return this.#skip(job, reason);
    if (!isAlwaysDelivered(hop) && hop.role !== "sitemap" && (await this.#run.store.isClaimed(requestKey(hop)))) {
      this.#land(hop);
      return this.#finish(job, { task: hop });
    }
    if (hostnameOf(hop.url) === job.turn.host.name) return this.accept(job);

    // Another process may hold the other host, so the hop goes there through the store.
    if (job.sitemaps) hop.sitemaps = job.sitemaps;
    this.#parts.frontier.addWithCommit(hop);
    this.#close(job, { task: hop });
    void this.#parts.committer.commitNow();
  }

  async #deliver(job: Job, { reply, response }: Attempt & { kind: "final" }): Promise<void> {
    const { task } = job;
    const run = this.#run;
    const key = recordKey(task, reply, run.gatekeeper);
    const isFirst = key !== undefined && (await run.store.claim(key, job.queued));
    this.#land(task);
    if (key !== undefined && !isFirst && !isAlwaysDelivered(task))
      return this.#finish(job, { task, spool: reply.spool });

    const outcome = await run.processor.process(response);
    if (run.aborted.aborted) return;
    run.debug?.replay(outcome);
    this.#parts.admission.admitAll(task, outcome);
    this.#keepExchange(job, reply);
    const isFailed = outcome.record.error !== undefined;
    if (task.role === "sitemap") {
      if (isFailed) run.warn(`cannot read the sitemap ${task.url}: ${outcome.record.message}`);
      return this.#finish(job, { task }, { isFailed });
    }
    const isPage = countOutcome(run, task.site, outcome);
    const result = { task, outcome, timings: reply.timings, spool: reply.spool };
    this.#finish(job, result, { isPage, isFailed, claimed: isFirst ? key : undefined });
    if (isPage && run.sites.isFull(task.site)) this.#skipQueued(job.turn.host, task.site);
  }

  /** A full site's jobs leave the queue now, or they would sit out the host's delay only to be skipped. */
  #skipQueued({ queue }: Host, site: string): void {
    for (const ticket of queue.take()) {
      if (ticket instanceof Job && ticket.task.site === site) this.#turnAway(ticket);
      else queue.push(ticket);
    }
  }

  /** The job's site is full. That is no skip if a redirect has brought its page already. */
  #turnAway(job: Job): void {
    if (this.#wasReachedByRedirect(job.task)) this.#finish(job, { task: job.task });
    else this.#skip(job, "limit");
  }

  #land(task: Task): void {
    if (!task.redirects || !isSeed(task)) return;
    const landing: [string, string] = [task.redirects[0].url, task.url];
    if (this.#parts.scope.land(task.site, landing)) this.#run.sites.addLanding(task.site, landing);
  }

  #keepExchange(job: Job, reply: Reply): void {
    if (!this.#keepsExchanges || !reply.head || job.task.role === "sitemap" || job.task.role === "check") return;
    job.exchanges ??= [];
    job.exchanges.push({ url: job.task.url, method: job.method, date: new Date().toISOString(), reply });
  }

  #skip(job: Job, reason: SkipReason, message?: string, isFailed = false): void {
    this.#run.tally.skip(job.task, reason, message);
    this.#finish(job, { task: job.task }, { isSkipped: !job.task.redirects, isFailed });
  }

  /** The request has ended, wherever its redirects led. */
  #finish(job: Job, result: Result, finished?: Partial<Finished>): void {
    if (job.sitemaps) this.#parts.admission.admitSitemaps(job.task, job.sitemaps);
    this.#close(job, result, finished);
  }

  #close(
    job: Job,
    result: Result,
    { isPage = false, isSkipped = false, isFailed = false, claimed }: Partial<Finished> = {},
  ): void {
    this.#unreserve(job);
    if (job.exchanges) result.exchanges = job.exchanges;
    this.#parts.frontier.finish(job.turn, { task: job.queued, isPage, isSkipped, isFailed, claimed });
    this.#parts.committer.add(result);
  }

  #unreserve(job: Job): void {
    if (job.isReserved) this.#run.sites.release(job.task.site);
    job.isReserved = false;
    this.#waitingRoom.reconsider(job.task.site);
  }
}

/** The key that may have only one record. */
function recordKey(task: Task, { head, failure }: Reply, gatekeeper: Gatekeeper): string | undefined {
  if (task.role === "sitemap" || failure?.code === "redirect") return undefined;
  return task.role && head?.status === 200 && givesMoreAsPage(task, head, gatekeeper)
    ? seenKey(task)
    : requestKey(task);
}

/** An asset gives no links and a check no body. Where those are wanted, a link to the URL must still be followed. */
function givesMoreAsPage(task: Task, head: ResponseHead, gatekeeper: Gatekeeper): boolean {
  if (task.role === "asset") return isHtmlType(mediaTypeOf(head.headers["content-type"]));
  return gatekeeper.planBody({ ...task, role: undefined }, head, () => {}).kind !== "ignore";
}
