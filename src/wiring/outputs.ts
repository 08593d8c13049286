import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Options, Settings } from "../model/options.ts";
import type { Output } from "../model/output.ts";
import type { BrokenLink } from "../model/progress.ts";
import { AppendFile } from "../outputs/append-file.ts";
import { LinesOutput } from "../outputs/lines.ts";
import { SavedFilesOutput } from "../outputs/saved-files.ts";
import { StreamSink } from "../outputs/stream-sink.ts";
import { type Caller, recordKeysOf } from "./settings.ts";
import { isStateFile } from "./state.ts";

export interface Outputs {
  outputs: Output[];
  /** Filled in when the outputs close. */
  brokenLinks: BrokenLink[];
}

/** The outputs that the options ask for, in the order in which each batch reaches them. */
export async function createOutputs(
  settings: Settings,
  state: Options["state"],
  isArchive: boolean,
  caller: Caller,
): Promise<Outputs> {
  const outputs: Output[] = [];
  let brokenLinks: BrokenLink[] = [];
  if (settings.draftFolder) outputs.push(new SavedFilesOutput(settings.draftFolder));
  if (settings.checkLinks) {
    const { BrokenLinksOutput } = await import("../outputs/broken-links.ts");
    const path = isStateFile(state) ? `${state}.links` : join(tmpdir(), `dragline-${randomUUID()}.links`);
    const output = new BrokenLinksOutput(path, !isStateFile(state));
    ({ brokenLinks } = output);
    outputs.push(output);
  }
  if (settings.format) outputs.push(await createRowsOutput(settings, isArchive, caller));
  return { outputs, brokenLinks };
}

async function createRowsOutput(settings: Settings, isArchive: boolean, caller: Caller): Promise<Output> {
  const { format } = settings;
  const sink =
    settings.output === undefined
      ? new StreamSink(process.stdout, caller.beforePrinting)
      : new AppendFile(settings.output);
  if (format !== "csv") return new LinesOutput(sink, format as "urls" | "jsonl");
  const { CsvOutput } = await import("../outputs/csv.ts");
  // What the user asked for comes before the bookkeeping.
  const columns = new Set([
    "url",
    ...Object.keys(settings.field),
    ...settings.with,
    ...recordKeysOf(settings, isArchive),
  ]);
  return new CsvOutput(sink, settings.rows === "records" ? [...columns] : []);
}
