import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename } from "node:path";
import { encodeRecord, encodeWarcFields, type Fields, newRecordId } from "../formats/warc/encode.ts";
import { numberedName } from "../formats/warc/series.ts";
import { cannotWrite } from "../model/errors.ts";
import { AppendFile } from "./append-file.ts";
import { compress } from "./warc-records.ts";

export type SeriesMark = { number: number; size: number; warcinfoId: string };

/** A WARC file, or with `{n}` in its name a series of them. Each begins with a warcinfo record. */
export class WarcSeries {
  readonly isGzipped: boolean;
  readonly #name: string;
  readonly #maxBytes: number;
  readonly #info: Fields;
  #number = 0;
  #warcinfoId = newRecordId();
  #file: AppendFile;
  #hasBegun = false;

  constructor(name: string, maxBytes: number, info: Fields) {
    this.isGzipped = !/\.warc$/i.test(name);
    this.#name = name;
    this.#maxBytes = name.includes("{n}") ? maxBytes : Infinity;
    this.#info = info;
    this.#file = new AppendFile(this.#pathOf(0));
  }

  get mark(): SeriesMark {
    return { number: this.#number, size: this.#file.size, warcinfoId: this.#warcinfoId };
  }

  /** How many more bytes the current file should take. */
  get room(): number {
    return this.#maxBytes - this.#file.size;
  }

  /** Nothing changes on disk until the first `makeRoom` or `close`. */
  async rewind({ number, size, warcinfoId }: SeriesMark = this.mark): Promise<void> {
    this.#number = number;
    this.#warcinfoId = warcinfoId;
    this.#file = new AppendFile(this.#pathOf(number));
    await this.#file.rewind(size);
  }

  /** Readies a file that is not full, and returns it. */
  async makeRoom(): Promise<AppendFile> {
    await this.#begin();
    if (this.room <= 0) {
      await this.#file.sync();
      await this.#file.close(true);
      await this.rewind({ number: this.#number + 1, size: 0, warcinfoId: newRecordId() });
    }
    if (this.#file.size === 0) await this.#writeWarcinfo();
    return this.#file;
  }

  sync(): Promise<void> {
    return this.#file.sync();
  }

  async close(hasRun: boolean): Promise<void> {
    if (hasRun) await (this.#file.size === 0 ? this.makeRoom() : this.#begin());
    await this.#file.close(hasRun);
  }

  #pathOf(number: number): string {
    return numberedName(this.#name, number);
  }

  /** Removes the files after the current one: last first, so that a kill leaves no gap for the next run to stop at. */
  async #begin(): Promise<void> {
    if (this.#hasBegun || !this.#name.includes("{n}")) return;
    this.#hasBegun = true;
    let last = this.#number;
    while (existsSync(this.#pathOf(last + 1))) last++;
    for (; last > this.#number; last--) {
      const path = this.#pathOf(last);
      await rm(path).catch((error) => Promise.reject(cannotWrite(path, error)));
    }
  }

  async #writeWarcinfo(): Promise<void> {
    const fields = {
      "WARC-Type": "warcinfo",
      "WARC-Record-ID": this.#warcinfoId,
      "WARC-Date": new Date().toISOString(),
      "WARC-Filename": basename(this.#file.path),
      "Content-Type": "application/warc-fields",
    };
    const record = encodeRecord(fields, encodeWarcFields({ ...this.#info, format: "WARC File Format 1.1" }));
    await this.#file.append(this.isGzipped ? await compress(record) : record);
  }
}
