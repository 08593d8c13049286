import { printable } from "./printable.ts";

// SQLite's tokenizer splits at spaces and punctuation only, so a sentence of Chinese would be one word. In such
// scripts each character is indexed alone, and a word is looked for as a phrase of its characters.

/** U+2063 INVISIBLE SEPARATOR. */
export const WORD_BREAK = "\u2063";

const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const UNSPACED_RUN = new RegExp(`(?:(?=[\\p{L}\\p{N}])[${SCRIPTS.map((name) => `\\p{scx=${name}}`).join("")}])+`, "gu");
/** Far quicker than the test of scripts, and passes over Latin text with its punctuation. */
const MAY_BE_UNSPACED = /[\u0e00-\u1fff\u2e80-\uffff]/;

export const hasUnspacedScript = (text: string): boolean =>
  MAY_BE_UNSPACED.test(text) && text.search(UNSPACED_RUN) >= 0;

/** Text as it is indexed or looked for. It holds no control characters but tabs and line feeds. */
export function toSearchText(text: string): string {
  const clean = printable(text);
  if (!MAY_BE_UNSPACED.test(clean)) return clean;
  return clean.replace(UNSPACED_RUN, (run) => ["", ...run, ""].join(WORD_BREAK));
}

/** At most `length` UTF-16 units, and never half of a surrogate pair, which SQLite would store as broken UTF-8. */
export const cutText = (text: string, length: number): string =>
  text.length > length ? text.slice(0, length).replace(/[\ud800-\udbff]$/, "") : text;
