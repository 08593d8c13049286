import { ReaderGone } from "../model/errors.ts";
import type { Output, Result } from "../model/output.ts";

interface Batch {
  rows: unknown[];
  onTaken(): void;
  onDropped(error: ReaderGone): void;
}

/** Hands rows to a `for await`. A write lasts until its rows are taken, which holds the crawl to the reader's pace. */
export class RowStream implements Output {
  readonly name = "stream";
  #batch: Batch | undefined;
  #isOver = false;
  #wake: (() => void) | undefined;

  async write(results: readonly Result[]): Promise<undefined> {
    const rows = results.flatMap(({ outcome }) => outcome?.rows ?? []);
    if (rows.length === 0) return;
    if (this.#isOver) throw new ReaderGone();
    await new Promise<void>((onTaken, onDropped) => {
      this.#batch = { rows, onTaken, onDropped };
      this.#wake?.();
    });
  }

  /** Gives no more rows. Those not yet taken are not committed, so a resume brings them again. */
  end(): void {
    this.#isOver = true;
    this.#batch?.onDropped(new ReaderGone());
    this.#wake?.();
  }

  async *rows(): AsyncGenerator<unknown> {
    while (!this.#isOver) {
      const batch = this.#batch;
      for (const row of batch?.rows ?? []) if (!this.#isOver) yield row;
      this.#batch = undefined;
      await new Promise<void>((wake) => {
        this.#wake = wake;
        batch?.onTaken();
        if (this.#isOver) wake();
      });
    }
  }
}
