import { createHash, randomUUID } from "node:crypto";
import { createReadStream, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { WARCParser } from "warcio";
import { scratchFolder } from "../support/site.ts";

export const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

const fieldLines = (fields) =>
  Object.entries(fields)
    .map(([name, value]) => `${name}: ${value}\r\n`)
    .join("");

export function sha1Base32(bytes) {
  const digits = BigInt(`0x${createHash("sha1").update(bytes).digest("hex")}`)
    .toString(32)
    .padStart(32, "0");
  return digits.replace(/./g, (digit) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[Number.parseInt(digit, 32)]);
}

export function record(type, target, block, fields = {}) {
  const all = {
    "WARC-Type": type,
    "WARC-Target-URI": target,
    "WARC-Date": "2025-08-04T12:00:00Z",
    "WARC-Record-ID": `<urn:uuid:${randomUUID()}>`,
    "Content-Length": Buffer.byteLength(block),
    ...fields,
  };
  return bytesOf(`WARC/1.0\r\n${fieldLines(all)}\r\n`, block, "\r\n\r\n");
}

export function response(url, body, { status = 200, headers = {}, fields = {} } = {}) {
  const head = `HTTP/1.1 ${status} \r\n${fieldLines({ "Content-Type": "text/html", ...headers })}\r\n`;
  return record("response", url, bytesOf(head, body), fields);
}

/** An ARC record of the 2012 crawl, whose length is two bytes short. */
export function arcRecord(url, body, moreHeaders = "") {
  const block = bytesOf(`HTTP/1.1 200 OK\r\nContent-Type:text/html\r\n${moreHeaders}\r\n`, body);
  return bytesOf(`${url} 192.0.2.1 20120204120000 text/html ${block.length - 2}\n`, block, "\n");
}

export function fileOf(...parts) {
  const path = join(scratchFolder(), "input.warc.gz");
  writeFileSync(path, bytesOf(...parts));
  return path;
}

/** A file's records as another reader sees them, with the bodies decoded. */
export async function readWithWarcio(path) {
  const records = [];
  for await (const found of new WARCParser(createReadStream(path))) {
    const { warcType: type, warcTargetURI: url, httpHeaders: http } = found;
    const body = Buffer.from(await found.readFully(type === "response"));
    records.push({ type, url, http, body, field: (name) => found.warcHeader(name) });
  }
  return records;
}

export const savedBodies = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name)));
