import { hostnameOf, originOf, pathOf } from "../formats/url.ts";
import { now } from "../model/clock.ts";
import type { SkipReason } from "../model/errors.ts";
import type { Renderer, Reply, Subrequest } from "../model/fetcher.ts";
import { isSafeMethod, type Task } from "../model/request.ts";
import { backoffMs, isWorthRetrying } from "../model/retry.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { FastLane } from "./fast-lane.ts";
import type { Host } from "./host.ts";
import { RobotsGate, unreadableRobots } from "./robots-gate.ts";
import type { Run } from "./run.ts";
import type { Scope } from "./scope.ts";

type Refusal = [reason: SkipReason, message?: string];

/** Hands pages to a renderer, and holds the requests that they make to the rules for assets. */
export class Rendering {
  /** A gate of its own, since the crawl's may be waiting for room that only a rendered page can make. */
  readonly robots: RobotsGate;
  readonly #renderer: Renderer;
  readonly #run: Run;
  readonly #scope: Scope;
  readonly #crawlRobots: RobotsGate;
  readonly #lane: FastLane;

  constructor(renderer: Renderer, run: Run, scope: Scope, robots: RobotsGate, dispatcher: Dispatcher) {
    this.#renderer = renderer;
    this.#run = run;
    this.#scope = scope;
    this.#crawlRobots = robots;
    this.#lane = new FastLane(dispatcher);
    this.robots = new RobotsGate(this.#lane, run.store, run.settings);
  }

  render(page: Task, reply: Reply): Promise<Reply> {
    return this.#renderer.render(page.url, reply, async (request) => {
      const task: Task = {
        url: request.url,
        depth: page.depth + 1,
        site: page.site,
        referrer: page.url,
        role: "asset",
      };
      const host = this.#lane.scheduler.hold(hostnameOf(task.url));
      try {
        const result = (await this.#refusalOf(task, host)) ?? (await this.#send(host, request));
        if (!Array.isArray(result)) return result;
        if (!request.signal.aborted) this.#run.tally.skip(task, ...result);
      } catch (error) {
        this.#run.fail(error);
      } finally {
        this.#lane.scheduler.letGo(host);
      }
      return undefined;
    });
  }

  close(): void {
    this.#lane.close();
  }

  async #refusalOf(task: Task, host: Host): Promise<Refusal | undefined> {
    if (this.#scope.refusalOf(task) === "filter") return ["filter"];
    if (this.#run.settings.ignoreRobots) return undefined;
    const origin = originOf(task.url);
    const robots =
      this.#crawlRobots.known(origin) ?? this.robots.known(origin) ?? (await this.robots.load(origin, () => true));
    if (!robots) return ["robots"];
    if (robots.kind === "private") return ["private-address", robots.address];
    if (robots.kind === "unreachable") return ["robots", unreadableRobots(robots.failure)];
    host.obeyCrawlDelay(robots.file.delayMs);
    return robots.allows(pathOf(task.url)) ? undefined : ["robots"];
  }

  async #send(host: Host, request: Subrequest): Promise<Reply | Refusal> {
    const { settings, debug } = this.#run;
    for (let retries = 0; ; retries++) {
      const turn = this.#turn(host, request, retries === 0 ? 0 : backoffMs(retries - 1));
      request.onWait(turn);
      if (!(await turn)) return ["limit", "its host is paused for longer than the timeout"];
      debug?.event("subrequest", request.url, request.method === "GET" ? undefined : request.method);
      const reply = await this.#lane.send(host, request, retries);
      if (reply.privateAddress) return ["private-address", reply.privateAddress];
      if (retries === settings.retries || !isSafeMethod(request.method) || !isWorthRetrying(reply)) return reply;
    }
  }

  /** Resolves to whether the request was given a slot. */
  #turn(host: Host, { signal }: Subrequest, delayMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const isDue = (): boolean => {
        const isWanted = !signal.aborted && host.pausedUntil - now() <= this.#run.settings.timeoutMs;
        if (!isWanted) resolve(false);
        return isWanted;
      };
      this.#lane.enqueueLater(host, { isDue, start: () => resolve(true) }, delayMs);
    });
  }
}
