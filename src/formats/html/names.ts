/** A tag or attribute name in lower case, with room for what its readers have worked out about it. */
export interface Name {
  readonly text: string;
  /** What the link scan does at this tag, or -1 until it has met one. */
  scanRole: number;
  /** parse5's number for this tag, or -1 until a tree has needed it. */
  tagId: number;
}

const SLOTS = 1024;
const MAX_CACHED_LENGTH = 40;

const toName = (text: string): Name => ({ text, scanRole: -1, tagId: -1 });
const lowerByte = (byte: number): number => (byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte);

/** Pages repeat a few hundred names, so most need no new string. A newcomer takes over its slot. */
const recentNames: Name[] = new Array<Name>(SLOTS).fill(toName(""));

/** Whether the bytes at `start` spell the lower-case ASCII `text`, in any case. */
export function spells(bytes: Buffer, start: number, text: string): boolean {
  if (start + text.length > bytes.length) return false;
  for (let index = 0; index < text.length; index++) {
    if (lowerByte(bytes[start + index]) !== text.charCodeAt(index)) return false;
  }
  return true;
}

export function nameAt(bytes: Buffer, start: number, end: number): Name {
  const length = end - start;
  const mixed = (bytes[start] * 961 + bytes[start + (length >> 1)] * 31 + bytes[end - 1]) * 7 + length * 131;
  const slot = mixed & (SLOTS - 1);
  const recent = recentNames[slot];
  if (recent.text.length === length && spells(bytes, start, recent.text)) return recent;

  const text = bytes.toString("utf8", start, end);
  const name = toName(text.replace(/[A-Z\0]/g, (found) => (found === "\0" ? "\uFFFD" : found.toLowerCase())));
  if (length <= MAX_CACHED_LENGTH && /^[!-~]+$/.test(name.text)) recentNames[slot] = name;
  return name;
}
