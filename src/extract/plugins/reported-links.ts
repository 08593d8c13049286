import { spells } from "../../formats/html/names.ts";
import { directoryOf, isWebUrl, originOf } from "../../formats/url.ts";

const SLOTS = 1 << 17;
const SLASH = 0x2f;
const DOT = 0x2e;
const COLON = 0x3a;
const PRIME_A = 0x9e3779b1;
const PRIME_B = 0x85ebca6b;

/** Two 32-bit halves of a hash. */
type Context = [number, number];

/**
 * Remembers, by 64-bit hash, the hrefs that this thread has lately reported. Most links of a page are on many others,
 * and a repeat is dropped here before it costs a string, a URL or a message. Forgetting one only costs that work.
 */
export class ReportedLinks {
  readonly #slots = new Int32Array(2 * SLOTS);
  /** Random, so that no page can be written to collide. */
  readonly #salt: Context = [(Math.random() * 2 ** 32) | 0, (Math.random() * 2 ** 32) | 0];
  // An href means the same on all pages that share as much of their base as it depends on.
  #origin = this.#salt;
  #directory = this.#salt;
  #page = this.#salt;

  /** Links count as repeats only among pages with the same `audience`. */
  beginPage(audience: string, base: string): void {
    const origin = isWebUrl(base) ? originOf(base) : base;
    const directory = isWebUrl(base) ? directoryOf(base) : base;
    this.#origin = extend(extend(this.#salt, audience, 0), origin, 0);
    this.#directory = extend(this.#origin, directory, origin.length);
    this.#page = extend(this.#directory, base, directory.length);
  }

  isNew(bytes: Buffer, start: number, end: number): boolean {
    const context = this.#contextOf(bytes, start, end);
    let a = context[0];
    let b = context[1];
    for (let at = start; at < end; at++) {
      a = mix(a, bytes[at], PRIME_A);
      b = mix(b, bytes[at], PRIME_B);
    }
    const slot = (Math.imul(a, PRIME_B) >>> 15) * 2;
    const slots = this.#slots;
    if (slots[slot] === a && slots[slot + 1] === b) return false;
    slots[slot] = a;
    slots[slot + 1] = b;
    return true;
  }

  #contextOf(bytes: Buffer, start: number, end: number): Context {
    if (start === end) return this.#page;
    const first = bytes[start];
    if (first === SLASH || spells(bytes, start, "https://") || spells(bytes, start, "http://")) return this.#origin;
    // `http:?q` is relative to the whole base, as `?q` is.
    const isPath = first === DOT || (first > 0x2f && first < COLON) || (first > 0x40 && (first | 0x20) !== 0x68);
    return isPath ? this.#directory : this.#page;
  }
}

function mix(hash: number, byte: number, prime: number): number {
  const product = Math.imul(hash ^ byte, prime);
  return product ^ (product >>> 15);
}

/** Hashes `text` from `from` on, and then a value that no byte has, so that contexts cannot run into hrefs. */
function extend([startA, startB]: Context, text: string, from: number): Context {
  let a = startA;
  let b = startB;
  for (let at = from; at < text.length; at++) {
    a = mix(a, text.charCodeAt(at), PRIME_A);
    b = mix(b, text.charCodeAt(at), PRIME_B);
  }
  return [mix(a, 0x10000, PRIME_A), mix(b, 0x10000, PRIME_B)];
}
