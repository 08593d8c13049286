import { gzipSync } from "node:zlib";
import { surtOf } from "../../src/formats/surt.ts";
import { serve } from "../support/site.ts";
import { response, sha1Base32 } from "./records.ts";

// Common Crawl's index server (pywb) and data host, in small: a block has 3 lines and a page has 2 blocks.

export const NEWEST = "CC-MAIN-2025-33";
const CRAWLS = [NEWEST, "CC-MAIN-2025-30", "CC-MAIN-2018-34", "CC-MAIN-2015-06", "CC-MAIN-2012"];
const BLOCK_LINES = 3;
const PAGE_BLOCKS = 2;
const SHARD_BLOCKS = 5;

const inGroups = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
const lineOf = ({ urlkey, timestamp, ...rest }) => `${urlkey} ${timestamp} ${JSON.stringify(rest)}\n`;

export const pagesOf = (host, count, more = (_number) => ({})) =>
  Array.from({ length: count }, (_, number) => ({
    url: `https://${host}/${String(number).padStart(3, "0")}`,
    ...more(number),
  }));

function matches({ urlkey }, url, matchType) {
  const key = surtOf(url);
  const [host] = key.split(")");
  if (matchType === "domain") return urlkey.startsWith(`${host})`) || urlkey.startsWith(`${host},`);
  if (matchType === "host") return urlkey.startsWith(`${host})`);
  return matchType === "prefix" ? urlkey.startsWith(key.replace(/\/?$/, url.endsWith("/") ? "/" : "")) : urlkey === key;
}

function apiReply(blocks, parameters) {
  const { url, matchType, page = 0, showNumPages, filter, from = "", to = "9" } = Object.fromEntries(parameters);
  const found = blocks.map((rows) => rows.filter((row) => matches(row, url, matchType))).filter((rows) => rows.length);
  const pages = inGroups(found, PAGE_BLOCKS);
  if (showNumPages)
    return { body: JSON.stringify({ pages: pages.length, pageSize: PAGE_BLOCKS, blocks: found.length }) };
  if (page > 0 && page >= pages.length) return { status: 400, body: `{"message": "Page ${page} invalid"}` };
  const rows = (pages[page] ?? [])
    .flat()
    .filter(
      ({ status, timestamp }) => (!filter || filter === `=status:${status}`) && timestamp >= from && timestamp <= to,
    );
  if (rows.length === 0) return { status: 404, body: `{"message": "No Captures found for: ${url}"}` };
  return { body: rows.map(({ charset, ...row }) => `${JSON.stringify({ ...row, encoding: charset })}\n`).join("") };
}

function rangeReply(file, range) {
  if (!file) return { status: 404, body: "<Error><Code>NoSuchKey</Code></Error>" };
  const [first, last] = range.match(/\d+/g).map(Number);
  if (first >= file.length) return { status: 416, body: "" };
  const body = file.subarray(first, last + 1);
  return {
    status: 206,
    body,
    headers: { "content-range": `bytes ${first}-${first + body.length - 1}/${file.length}` },
  };
}

/**
 * Serves captures: `{ url, body?, crawl?, timestamp?, status?, type?, member?, row? }`. `faults.index` and `faults.data`
 * are given each request's path and its right reply, and may return another. `fillers` makes `cluster.idx` longer.
 */
export async function serveCommonCrawl(captures, { fillers = 0 } = {}) {
  const files = new Map();
  const append = (path, bytes) => {
    const earlier = files.get(path) ?? Buffer.alloc(0);
    files.set(path, Buffer.concat([earlier, bytes]));
    return earlier.length;
  };
  const rows = captures.map((capture) => {
    const { url, body = `<title>${url}</title>`, crawl = NEWEST, timestamp = "20250804120000" } = capture;
    const { status = 200, type = "text/html" } = capture;
    const member = gzipSync(capture.member ?? response(url, body, { status, headers: { "Content-Type": type } }));
    const filename = `crawl-data/${crawl}/segments/1/warc/00000.warc.gz`;
    const place = { length: `${member.length}`, offset: `${append(`/${filename}`, member)}`, filename };
    const about = { url, mime: type, "mime-detected": type, status: `${status}`, digest: sha1Base32(body) };
    return { urlkey: surtOf(url), timestamp, ...about, ...place, charset: "UTF-8", ...capture.row };
  });

  const blocksByCrawl = new Map();
  for (const crawl of CRAWLS) {
    const own = rows.filter((row) => row.filename.includes(crawl)).sort((a, b) => (lineOf(a) < lineOf(b) ? -1 : 1));
    const blocks = inGroups(own, BLOCK_LINES);
    blocksByCrawl.set(crawl, blocks);
    const folder = `/cc-index/collections/${crawl}/indexes`;
    const empty = gzipSync("");
    append(`${folder}/cdx-filler.gz`, empty);
    // Some keys are longer than a probe.
    const fill = (name) =>
      Array.from({ length: fillers }, (_, at) => {
        const key = `${name},${1e6 + at})/${"x".repeat(at % 50 === 0 ? 9000 : 30)} 20250804120000`;
        return `${key}\tcdx-filler.gz\t0\t${empty.length}\t1\n`;
      });
    const lines = blocks.map((block, at) => {
      const shard = `cdx-0000${Math.floor(at / SHARD_BLOCKS)}.gz`;
      const bytes = gzipSync(block.map(lineOf).join(""));
      return `${block[0].urlkey} ${block[0].timestamp}\t${shard}\t${append(`${folder}/${shard}`, bytes)}\t${bytes.length}\t${at}\n`;
    });
    if (own.length > 0) append(`${folder}/cluster.idx`, Buffer.from([...fill("aa"), ...lines, ...fill("zz")].join("")));
  }

  const faults = { index: undefined, data: undefined };
  const server = (name, replyTo) =>
    serve((request, outgoing) => {
      const right = replyTo(new URL(request.url, "http://server"), request.headers);
      const { status = 200, headers = {}, body = "" } = faults[name]?.(request.url, right) || right;
      const isGzipped = name === "index" && request.headers["accept-encoding"].includes("gzip");
      outgoing.writeHead(status, { ...headers, ...(isGzipped && { "content-encoding": "gzip" }) });
      outgoing.end(isGzipped ? gzipSync(body) : body);
    });
  const index = await server("index", ({ pathname, searchParams }) => {
    if (pathname === "/collinfo.json") return { body: JSON.stringify(CRAWLS.map((id) => ({ id }))) };
    const blocks = blocksByCrawl.get(pathname.slice(1).replace(/-index$/, ""));
    return blocks
      ? apiReply(blocks, searchParams)
      : { status: 404, body: '{"message": "No index found for collection"}' };
  });
  const data = await server("data", ({ pathname }, { range }) => rangeReply(files.get(pathname), range));
  return {
    index,
    data,
    faults,
    rows,
    downloads: () => data.hits.filter(({ path }) => path.startsWith("/crawl-data/")),
    options: { indexServer: index.origin, dataServer: data.origin, delayMs: 0 },
    flags: ["--index-server", index.origin, "--data-server", data.origin, "--delay", "0"],
  };
}
