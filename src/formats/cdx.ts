import { surtOf } from "./surt.ts";

/** A row of Common Crawl's index, with the index's own keys. Every value is a string. */
export interface IndexRow {
  urlkey: string;
  /** UTC, as `yyyyMMddHHmmss`. */
  timestamp: string;
  url: string;
  status?: string;
  /** The declared type. */
  mime?: string;
  "mime-detected"?: string;
  /** SHA-1 of the body, in base32. */
  digest?: string;
  /** The file on the data host that holds the capture, and where in it. */
  filename: string;
  offset: string;
  length: string;
  encoding?: string;
  languages?: string;
  redirect?: string;
  truncated?: string;
  [key: string]: string | undefined;
}

/** What to ask the index for. Its lines are those from `start` up to, but without, `end`. */
export interface Pattern {
  text: string;
  url: string;
  matchType: "exact" | "prefix" | "host" | "domain";
  start: string;
  end: string;
}

/** A line of `cluster.idx`: a gzip member of index lines, and the key of the first. */
export interface IndexBlock {
  key: string;
  shard: string;
  offset: number;
  length: number;
}

const SAFE_PATH = /^(?!.*\.\.)\w[\w./=+-]*$/;

/** The order of the index. */
export const sortKeyOf = ({ urlkey, timestamp }: IndexRow): string => `${urlkey} ${timestamp}`;

/** `example.com/page` is that URL, `example.com/docs/*` a prefix, `example.com` a host and `*.example.com` a domain. */
export function parsePattern(text: string): Pattern | undefined {
  const [, scheme = "", wildcard, host, rest] = /^(https?:\/\/)?(\*\.)?([^\s/?#*]+)([/?*].*)?$/i.exec(text) ?? [];
  const isPrefix = rest?.endsWith("*");
  const path = isPrefix ? rest.slice(0, -1) : (rest ?? "");
  const url = scheme + host + path;
  const key = host && !host.endsWith(":") && surtOf(url);
  if (!key || (wildcard && !/^\/?$/.test(path))) return undefined;
  const hostKey = key.slice(0, key.indexOf(")"));
  if (wildcard) {
    const start = hostKey.includes(",") ? `${hostKey})/` : `${hostKey},`;
    return { text, url: scheme + host, matchType: "domain", start, end: `${hostKey}-` };
  }
  if (rest === undefined) return { text, url, matchType: "host", start: `${hostKey})/`, end: `${hostKey}*` };
  if (!isPrefix) return { text, url, matchType: "exact", start: key, end: `${key}!` };
  // A key drops a final slash or question mark, but in a prefix it counts.
  const last = path.slice(-1);
  const start = (last === "/" || last === "?") && !key.endsWith(last) ? key + last : key;
  const end = start.slice(0, -1) + String.fromCharCode(start.charCodeAt(start.length - 1) + 1);
  return { text, url, matchType: "prefix", start, end };
}

/** Returns nothing unless the value says where a capture is. */
export function toIndexRow(value: unknown): IndexRow | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const row: Partial<IndexRow> = {};
  for (const [key, item] of Object.entries(value)) {
    // The API says `encoding` where the index files say `charset`.
    if (item !== undefined && item !== null) row[key === "charset" ? "encoding" : key] = String(item);
  }
  const { url, timestamp = "", filename = "", offset = "", length = "" } = row;
  const isValid =
    url &&
    /^\d{14,17}$/.test(timestamp) &&
    SAFE_PATH.test(filename) &&
    /^\d{1,15} [1-9]\d{0,14}$/.test(`${offset} ${length}`);
  if (!isValid) return undefined;
  row.urlkey ??= surtOf(url) ?? url;
  return row as IndexRow;
}

/** Reads the API's `{...}` or the files' `<urlkey> <timestamp> {...}`. Throws if it is no whole row. */
export function parseIndexLine(line: string): IndexRow {
  const [prefix = "", urlkey, timestamp] = line.startsWith("{") ? [] : (/^(\S+) (\d+) /.exec(line) ?? []);
  const fields = JSON.parse(line.slice(prefix.length));
  const row = toIndexRow(prefix ? { urlkey, timestamp, ...fields } : fields);
  if (!row) throw new Error(`this is no index row: ${line.slice(0, 200)}`);
  return row;
}

/** Throws if it is no line of `cluster.idx`. */
export function parseClusterLine(line: string): IndexBlock {
  const [key, shard = "", offset, length] = line.split("\t");
  if (!SAFE_PATH.test(shard) || !/^\d{1,15} [1-9]\d{0,8}$/.test(`${offset} ${length}`))
    throw new Error(`this is no line of cluster.idx: ${line.slice(0, 200)}`);
  return { key, shard, offset: Number(offset), length: Number(length) };
}
