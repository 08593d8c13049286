import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Nginx } from "./servers.ts";

export interface Bench {
  /** A scratch folder, which is also nginx's root. */
  root: string;
  nginx: Nginx;
  rounds: number;
  /** Whether the user asked for this job. */
  wants(job: string): boolean;
}

export interface Sample {
  seconds: number;
  megabytes: number;
  /** Lines on stdout. */
  lines: number;
}

export interface Contender {
  command: string[];
  /** A run counts only if nginx served exactly this many pages, each once. */
  served?: number;
  /** A run counts only if it printed this many lines. */
  lines?: number;
}

const pathTo = (file: string): string => fileURLToPath(new URL(file, import.meta.url));
export const dragline = (...args: string[]): string[] => [process.execPath, pathTo("../dist/cli.js"), ...args];
export const program = (name: string, ...args: string[]): string[] => [
  process.execPath,
  pathTo(`programs/${name}.js`),
  ...args,
];
export const isInstalled = (name: string): boolean => !spawnSync(name, ["--version"]).error;

/** Runs a command in an empty folder under GNU time. */
export async function measure({ root }: Bench, command: string[]): Promise<Sample> {
  const cwd = mkdtempSync(join(root, "run-"));
  const startedAt = performance.now();
  const child = spawn("/usr/bin/time", ["-f", "%M", "-o", "memory", "timeout", "600", ...command], {
    cwd,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let lines = 0;
  let errors = "";
  child.stdout.on("data", (chunk: Buffer) => {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
  });
  child.stderr.on("data", (chunk: Buffer) => {
    errors = (errors + chunk).slice(-500);
  });
  const [status] = await once(child, "close");
  const seconds = (performance.now() - startedAt) / 1000;
  const megabytes = Number(readFileSync(join(cwd, "memory"), "utf8").trim().split("\n").at(-1)) / 1000;
  rmSync(cwd, { recursive: true });
  // Broken links are status 3 for us, and 8 for wget2.
  if (![0, 3, 8].includes(status)) throw new Error(`${command.join(" ")} exited with ${status}\n${errors}`);
  return { seconds, megabytes, lines };
}

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs the contenders in turn, round after round, so that they all meet the same noise. Returns each one's medians. */
export async function race(bench: Bench, contenders: Contender[]): Promise<Sample[]> {
  const samples = contenders.map((): Sample[] => []);
  for (let round = 0; round < bench.rounds; round++) {
    for (const [index, { command, served, lines }] of contenders.entries()) {
      if (served !== undefined) await bench.nginx.takeServed();
      const sample = await measure(bench, command);
      const paths = served === undefined ? [] : await bench.nginx.takeServed();
      const isWrong =
        (served !== undefined && (paths.length !== served || new Set(paths).size !== served)) ||
        (lines ?? sample.lines) !== sample.lines;
      if (isWrong)
        throw new Error(`${command.join(" ")} was served ${paths.length} pages and printed ${sample.lines} lines`);
      samples[index].push(sample);
    }
  }
  return samples.map((all) => ({
    ...all[0],
    seconds: median(all.map((one) => one.seconds)),
    megabytes: median(all.map((one) => one.megabytes)),
  }));
}

export const show = ({ seconds, megabytes }: Sample): string => `${seconds.toFixed(2)} s, ${Math.round(megabytes)} MB`;
export const times = (ratio: number): string => `${ratio.toFixed(2)}x`;

/** Returns a function that prints a row of a Markdown table, after the header if it is the first. */
export function table(...header: string[]): (...cells: string[]) => void {
  const pending = ["", `| ${header.join(" | ")} |`, `|${"---|".repeat(header.length)}`];
  return (...cells) => console.log([...pending.splice(0), `| ${cells.join(" | ")} |`].join("\n"));
}
