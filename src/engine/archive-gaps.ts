import type { Json } from "../model/json.ts";

export const GAPS_KEY = "gaps";

/** A capture that could not be had. One that `isDue` is no longer counted as a page, and will be tried again. */
export type LostCapture = { site: string; ticket: Json; isPage: boolean; isDue: boolean };
type StoredGaps = { lost: LostCapture[]; problems: string[] };

/** What an archive's positions have moved past without reading it. It is stored, so that a resume does not hide it. */
export class ArchiveGaps {
  readonly #lost: Map<string, LostCapture>;
  readonly #problems: Set<string>;
  #isChanged = false;

  constructor(stored?: Json) {
    const { lost = [], problems = [] } = (stored ?? {}) as Partial<StoredGaps>;
    this.#lost = new Map(lost.map((capture) => [JSON.stringify(capture.ticket), capture]));
    this.#problems = new Set(problems);
  }

  get lost(): LostCapture[] {
    return [...this.#lost.values()];
  }

  get problems(): string[] {
    return [...this.#problems];
  }

  setLost(capture: LostCapture): void {
    this.#lost.set(JSON.stringify(capture.ticket), capture);
    this.#isChanged = true;
  }

  deleteLost(ticket: Json): void {
    this.#lost.delete(JSON.stringify(ticket));
    this.#isChanged = true;
  }

  /** Returns whether it is new. */
  addProblem(message: string): boolean {
    if (this.#problems.has(message)) return false;
    this.#problems.add(message);
    this.#isChanged = true;
    return true;
  }

  takeChanges(): [string, Json][] {
    const changes: [string, StoredGaps][] = this.#isChanged
      ? [[GAPS_KEY, { lost: this.lost, problems: this.problems }]]
      : [];
    this.#isChanged = false;
    return changes;
  }
}
