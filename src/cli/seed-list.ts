import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { decodeText } from "../formats/charset.ts";
import { resolveUrl } from "../formats/url.ts";
import { messageOf, UsageError } from "../model/errors.ts";
import { completeAddress } from "../wiring/seeds.ts";

/** A heading may take a few lines. A file with more before its first URL is something else. */
const MAX_HEADING_LINES = 10;

export async function readSeedList(path: string, warn: (message: string) => void): Promise<string[]> {
  const name = path === "-" ? "stdin" : path;
  const bytes = await (path === "-" ? buffer(process.stdin) : readFile(path)).catch((error) => {
    throw new UsageError(`cannot read the URL list ${name}: ${messageOf(error)}`);
  });
  return parseSeedList(decodeText(bytes), name, warn);
}

/** One URL a line. Blank lines, `#` comments, a heading, and a spreadsheet's quotes and empty cells are passed over. */
export function parseSeedList(text: string, name: string, warn: (message: string) => void): string[] {
  const seeds: string[] = [];
  const heading: string[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const cell = firstCellOf(line);
    if (cell === "" || cell.startsWith("#")) continue;
    const refuse = (reason: string): UsageError =>
      new UsageError(`${name}, line ${index + 1}: "${cell.slice(0, 100).replace(/[^/]*@/, "")}" ${reason}`);
    if (isAddress(cell)) {
      const hasColumns =
        /\t|[\s"][,;]|[,;]\s|[\s,;]https?:\/\//i.test(cell.split("?")[0]) ||
        /\t|\shttps?:\/\//i.test(cell) ||
        (/[,;]/.test(cell) && /\w[,;]\w/.test(heading.at(-1) ?? ""));
      if (hasColumns) throw refuse("has several columns: the list must have one URL a line and nothing else");
      seeds.push(cell);
    } else if (seeds.length > 0 || /:\/|^\w+:\S+$/.test(cell) || heading.push(cell) > MAX_HEADING_LINES)
      throw refuse("is not an http or https URL");
  }
  if (seeds.length === 0)
    throw new UsageError(`${name} has no URL${heading.length > 0 ? `: "${heading[0].slice(0, 100)}" is none` : ""}`);
  if (heading.length > 0) warn(`took "${heading[0].slice(0, 100)}" in ${name} for a heading`);
  return seeds;
}

function firstCellOf(line: string): string {
  let end = line.length;
  while (end > 0 && /[\s,;]/.test(line[end - 1])) end--;
  const cell = line.slice(0, end).replace(/^[\s,;]+/, "");
  return /^"[^"]*"$/.test(cell) ? cell.slice(1, -1).trim() : cell;
}

/** With no scheme, a lone word is more likely a heading than a host. */
function isAddress(text: string): boolean {
  const address = completeAddress(text);
  if (!address || !resolveUrl(address)) return false;
  return address === text || /^(?:localhost\b|\[|[^/,;]+(?:\.[\p{L}\d]|:\d))/iu.test(text);
}
