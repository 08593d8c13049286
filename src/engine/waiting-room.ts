import { Deque } from "../model/deque.ts";
import type { Job } from "./job.ts";
import type { Sites } from "./sites.ts";

/** Holds the jobs that a page limit has no room for, until it is known whether the requests under way count. */
export class WaitingRoom {
  readonly #sites: Sites;
  readonly #forAnyPage = new Deque<Job>();
  readonly #bySite = new Map<string, Deque<Job>>();
  readonly #resume: (job: Job) => void;

  constructor(sites: Sites, resume: (job: Job) => void) {
    this.#sites = sites;
    this.#resume = resume;
  }

  add(job: Job): void {
    if (this.#sites.isFullyReserved) {
      this.#forAnyPage.push(job);
      return;
    }
    const waiting = this.#bySite.get(job.task.site) ?? new Deque<Job>();
    this.#bySite.set(job.task.site, waiting);
    waiting.push(job);
    this.#callNext();
  }

  /** A job of this site has ended, so there may be room, or it may be sure that there is none. */
  reconsider(site: string): void {
    const waiting = this.#bySite.get(site);
    for (const job of waiting?.take(this.#sites.isFull(site) ? waiting.length : 1) ?? []) this.#resume(job);
    if (waiting?.length === 0) this.#bySite.delete(site);
    this.#callNext();
  }

  #callNext(): void {
    const job = this.#sites.isFullyReserved ? undefined : this.#forAnyPage.shift();
    if (job) this.#resume(job);
  }
}
