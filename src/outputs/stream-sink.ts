import type { Writable } from "node:stream";
import { cannotWrite, ReaderGone } from "../model/errors.ts";
import type { Sink } from "./append-file.ts";

/** Standard output. It cannot go back, so every run starts it afresh. */
export class StreamSink implements Sink {
  size = 0;
  readonly #stream: Writable;
  readonly #beforeWrite: (() => void) | undefined;

  constructor(stream: Writable, beforeWrite?: () => void) {
    this.#beforeWrite = beforeWrite;
    // Errors come to the write's callback as well.
    this.#stream = stream.on("error", () => {});
  }

  async rewind(): Promise<void> {}

  async append(data: string | Uint8Array): Promise<void> {
    if (data.length === 0) return;
    this.#beforeWrite?.();
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) => this.#stream.write(data, done));
    if (error)
      throw error.code === "EPIPE" || error.code === "ECONNRESET"
        ? new ReaderGone()
        : cannotWrite("to standard output", error);
    this.size += data.length;
  }

  async sync(): Promise<void> {}

  async close(): Promise<void> {}
}
