/** A page that costs less than this is not worth the trip to a worker. */
const CHEAP_MS = 0.04;
/** Before the compiler has warmed up even cheap pages cost more, but rarely this much. */
const HEAVY_MS = 0.2;
const HEAVY_PAGES_FOR_WORKER = 16;
const MS_FOR_WORKER = 300;

/** Learns what pages cost, and from that when another thread would pay for itself. Small crawls never get there. */
export class PageCost {
  /** A moving mean. */
  ms = 0;
  #heavyPages = 0;
  #mainThreadMs = 0;

  get isCheap(): boolean {
    return this.ms < CHEAP_MS;
  }

  note(costMs: number): void {
    this.ms += (costMs - this.ms) / 32;
  }

  /** Notes a page that the main thread had to do itself. Returns whether it is time for another worker. */
  noteOnMainThread(costMs: number): boolean {
    this.note(costMs);
    this.#heavyPages = Math.max(0, this.#heavyPages + (costMs >= HEAVY_MS ? 1 : -1));
    this.#mainThreadMs = this.isCheap ? 0 : this.#mainThreadMs + costMs;
    if (this.#heavyPages < HEAVY_PAGES_FOR_WORKER && this.#mainThreadMs < MS_FOR_WORKER) return false;
    this.#heavyPages = this.#mainThreadMs = 0;
    return true;
  }
}
