import type { Command } from "commander";
import { warcFiles } from "../wiring/warc-files.ts";
import { addPageFlags, toOptions } from "./flags.ts";
import { runJob } from "./run-job.ts";
import type { Terminal } from "./terminal.ts";

const REPLAY_EXAMPLES = `
Examples:
  dragline replay site.warc.gz --with title,markdown -o pages.jsonl
  dragline replay crawl-*.warc.gz --script spider.ts --state replay.state -o items.csv`;

export function addArchiveCommands(program: Command, terminal: Terminal): void {
  addReplayCommand(program, terminal);
}

function addReplayCommand(program: Command, terminal: Terminal): void {
  const command = program
    .command("replay")
    .description("read the pages of WARC files, without the network")
    .argument("<file...>", "WARC or ARC files, gzipped or not");
  addPageFlags(command)
    .addHelpText("after", REPLAY_EXAMPLES)
    .action(async (files: string[], flags) => {
      process.exitCode = await runJob(warcFiles(files), toOptions(flags), terminal);
    });
}
