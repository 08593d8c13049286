import type { Json } from "../model/json.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Output, Result } from "../model/output.ts";
import type { Sink } from "./append-file.ts";

/** A batch of whole pages would make one string of many megabytes, and then a copy of it. */
const PIECE_CHARACTERS = 256 * 1024;

const FORMATS = {
  urls: ({ record, verdict }: Outcome): string => (verdict === "kept" && !record.error ? `${record.url}\n` : ""),
  jsonl: ({ json = "" }: Outcome): string => json,
};

/** URLs or JSON, one a line. Its mark is its size. */
export class LinesOutput implements Output {
  readonly name = "rows";
  readonly #sink: Sink;
  readonly #format: (outcome: Outcome) => string;

  constructor(sink: Sink, format: keyof typeof FORMATS) {
    this.#sink = sink;
    this.#format = FORMATS[format];
  }

  open(mark: Json | undefined): Promise<void> {
    return this.#sink.rewind(Number(mark ?? 0));
  }

  async write(results: readonly Result[], sync: boolean): Promise<Json> {
    let text = "";
    for (const { outcome } of results) {
      if (outcome) text += this.#format(outcome);
      if (text.length < PIECE_CHARACTERS) continue;
      await this.#sink.append(text);
      text = "";
    }
    await this.#sink.append(text);
    if (sync) await this.#sink.sync();
    return this.#sink.size;
  }

  close(hasRun: boolean): Promise<void> {
    return this.#sink.close(hasRun);
  }
}
