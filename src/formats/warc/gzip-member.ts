import { constants, crc32, gunzipSync } from "node:zlib";
import { opensRecord } from "./record.ts";

export const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);
/** Enough of a member to hold its header, its first code tables and its first line. */
export const MEMBER_PROBE_BYTES = 2048;

const FLAGS = { headerCrc: 2, extra: 4, name: 8, comment: 16 };

const PLAIN_HEADER = Buffer.from([...GZIP_MAGIC, 0, 0, 0, 0, 0, 0, 0xff]);
const MAX_STORED_BLOCK_BYTES = 0xffff;

/** A member that holds `bytes` as they are (RFC 1951, section 3.2.4). Making a zlib stream for that costs far more. */
export function storedMember(bytes: Buffer): Buffer {
  const blocks = Math.max(1, Math.ceil(bytes.length / MAX_STORED_BLOCK_BYTES));
  const member = Buffer.allocUnsafe(PLAIN_HEADER.length + 5 * blocks + bytes.length + 8);
  let at = PLAIN_HEADER.copy(member);
  for (let block = 1; block <= blocks; block++) {
    const data = bytes.subarray((block - 1) * MAX_STORED_BLOCK_BYTES, block * MAX_STORED_BLOCK_BYTES);
    at = member.writeUInt8(block === blocks ? 1 : 0, at);
    at = member.writeUInt16LE(data.length, at);
    at = member.writeUInt16LE(data.length ^ 0xffff, at);
    at += data.copy(member, at);
  }
  member.writeUInt32LE(bytes.length, member.writeUInt32LE(crc32(bytes), at));
  return member;
}

/** Where the deflate data of the member at the start of `bytes` begins (RFC 1952), or -1 if there is no member. */
export function gzipHeaderLength(bytes: Buffer): number {
  if (bytes.length < 12 || !GZIP_MAGIC.equals(bytes.subarray(0, 3))) return -1;
  let length = 10;
  if (bytes[3] & FLAGS.extra) length += 2 + bytes.readUInt16LE(length);
  for (const flag of [FLAGS.name, FLAGS.comment]) {
    if (bytes[3] & flag) length = bytes.indexOf(0, length) + 1;
    if (length === 0) return -1;
  }
  return bytes[3] & FLAGS.headerCrc ? length + 2 : length;
}

/** What the first bytes of a member hold, or nothing if they are corrupt. */
export function peekMember(bytes: Buffer, at = 0): Buffer | undefined {
  try {
    return gunzipSync(bytes.subarray(at, at + MEMBER_PROBE_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return undefined;
  }
}

/** The magic number alone proves little: it turns up by chance, and in every gzipped body that is stored as it is. */
export function opensRecordMember(bytes: Buffer, at: number): boolean {
  const start = peekMember(bytes, at);
  return start !== undefined && opensRecord(start);
}
