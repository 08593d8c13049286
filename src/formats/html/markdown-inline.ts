import { collapseSpaces } from "./text.ts";

/** Emphasis, or a link. Styles that are the same object merge where they touch. */
export interface Style {
  readonly opener: string;
  readonly closer: string;
  /** For a link, how many more times it may be opened. One around several blocks is repeated in each. */
  uses?: number;
}

export const STRONG: Style = { opener: "**", closer: "**" };
export const EMPHASIS: Style = { opener: "_", closer: "_" };
export const STRUCK: Style = { opener: "~~", closer: "~~" };

const isSpent = (style: Style): boolean => style.uses === 0;

/** A heading is a `line`. No block can start in it, or in a cell. */
export type Place = "paragraph" | "line" | "cell";

interface Token {
  /** `text` and `code` are not yet escaped. A `delimiter` starts or ends emphasis, and is empty once dropped. */
  kind: "text" | "code" | "markup" | "delimiter";
  value: string;
}

const LINE_BREAK = "  \n";
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const BOUNDARY = /[ \n\u00a0!-/:-@[-`{-~\p{P}]/u;
const INLINE_MARKUP = /[\\`*[\]~_]|<(?! )|&(?=#?\w{1,32};)/g;
const BLOCK_MARKUP = /^(?:\d{1,9}(?=[.)](?: |$))|(?=[#>+=|:-]))/;

export function escapeText(text: string): string {
  return text.replace(INLINE_MARKUP, (character, at: number) => {
    if (character === "<") return "&lt;";
    if (character === "&") return "&amp;";
    const isInWord =
      character === "_" && WORD_CHARACTER.test(text[at - 1] ?? "") && WORD_CHARACTER.test(text[at + 1] ?? "");
    return isInWord ? character : `\\${character}`;
  });
}

/** A run of backticks longer than any in `code`. */
export function fenceFor(code: string, shortest: number): string {
  const runs: string[] = code.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

/** Gathers the content of one paragraph, heading or table cell at a time. Styles carry over from each to the next. */
export class InlineWriter {
  /** The styles of what is written next, outermost first. They are opened only when there is something to wrap. */
  readonly styles: Style[] = [];
  readonly #open: { style: Style; at: number }[] = [];
  #tokens: Token[] = [];
  #emphases: [start: number, end: number][] = [];
  #gap: "" | " " | typeof LINE_BREAK = "";
  #isGapInCode = false;

  get endsInBreak(): boolean {
    return this.#gap === LINE_BREAK;
  }

  space(kind: "text" | "code" = "text"): void {
    this.#isGapInCode = kind === "code" && (this.#gap === "" || this.#isGapInCode);
    this.#gap ||= " ";
  }

  lineBreak(): void {
    this.#gap = LINE_BREAK;
  }

  words(text: string, kind: "text" | "code"): void {
    const words = text.trim();
    if (words === "") {
      if (text !== "") this.space(kind);
      return;
    }
    if (text[0] !== words[0]) this.space(kind);
    this.write(collapseSpaces(words), kind);
    if (text.at(-1) !== words.at(-1)) this.space(kind);
  }

  write(value: string, kind: Token["kind"]): void {
    const styles = this.styles.some(isSpent) ? this.styles.filter((style) => !isSpent(style)) : this.styles;
    const tokens = this.#tokens;
    let shared = 0;
    while (shared < this.#open.length && this.#open[shared].style === styles[shared]) shared++;
    this.#closeStyles(shared);
    const last = tokens.at(-1);
    if (last && this.#gap === LINE_BREAK) tokens.push({ kind: "markup", value: LINE_BREAK });
    else if (last && this.#gap) {
      const isWithinCode = this.#isGapInCode && kind === "code" && last.kind === "code" && shared === styles.length;
      tokens.push({ kind: isWithinCode ? "code" : "text", value: " " });
    }
    this.#gap = "";
    for (let depth = shared; depth < styles.length; depth++) {
      const style = styles[depth];
      this.#open.push({ style, at: tokens.length });
      tokens.push({ kind: style.uses === undefined ? "delimiter" : "markup", value: style.opener });
    }
    tokens.push({ kind, value });
  }

  /** The Markdown of what was written since the last call. */
  take(place: Place): string {
    this.#gap = "";
    if (this.#tokens.length === 0) return "";
    this.#closeStyles(0);
    const tokens = this.#tokens;
    if (isCodeUnsafe(tokens, place)) for (const token of tokens) if (token.kind === "code") token.kind = "text";
    for (const [start, end] of this.#emphases) {
      if (!canDelimit(tokens, start, 1) || !canDelimit(tokens, end, -1)) tokens[start].value = tokens[end].value = "";
    }
    this.#tokens = [];
    this.#emphases = [];
    const markdown = serialize(mergeTokens(tokens), place);
    return place === "cell" ? markdown.replaceAll("|", "\\|").replaceAll(LINE_BREAK, "<br>") : markdown;
  }

  #closeStyles(keep: number): void {
    for (let depth = this.#open.length - 1; depth >= keep; depth--) {
      const { style, at } = this.#open[depth];
      const { kind } = this.#tokens[at];
      if (kind === "delimiter") this.#emphases.push([at, this.#tokens.length]);
      this.#tokens.push({ kind, value: style.closer });
      this.#open.pop();
      if (style.uses) style.uses--;
    }
  }
}

/**
 * Whether a reader takes this delimiter for emphasis (CommonMark 6.2), whichever of its neighbours are dropped.
 * One that it does not would show as stray asterisks, so the emphasis is given up.
 */
function canDelimit(tokens: readonly Token[], at: number, inward: 1 | -1): boolean {
  const { value } = tokens[at];
  let outside = at - inward;
  for (; tokens[outside]?.kind === "delimiter"; outside -= inward) {
    if (inward === 1 && tokens[outside].value === value) return false;
  }
  const outer = tokens[outside];
  if (outer?.kind !== "text" || BOUNDARY.test(outer.value.at(inward === 1 ? -1 : 0) ?? "")) return true;
  const inner = tokens[at + inward];
  return (
    value === STRONG.opener && inner.kind === "text" && WORD_CHARACTER.test(inner.value.at(inward === 1 ? 0 : -1) ?? "")
  );
}

/** Joins text before it is escaped, since markup can be spelt across several nodes. */
function mergeTokens(tokens: readonly Token[]): Token[] {
  const merged: Token[] = [];
  let last: Token | undefined;
  for (const token of tokens) {
    if (last?.kind === token.kind && (token.kind === "text" || token.kind === "code")) last.value += token.value;
    else if (token.value !== "") {
      merged.push(token);
      last = token;
    }
  }
  return merged;
}

/** Some readers end a cell at the pipe in `\|` even in code, and `]:` can turn a leading link into a definition. */
function isCodeUnsafe(tokens: readonly Token[], place: Place): boolean {
  if (place !== "cell" && tokens.find(({ kind }) => kind !== "delimiter")?.value !== "[") return false;
  let code = "";
  for (const { kind, value } of tokens) if (kind === "code") code += value;
  return code.includes(place === "cell" ? "\\|" : "]:");
}

function serialize(tokens: readonly Token[], place: Place): string {
  let markdown = "";
  for (let at = 0; at < tokens.length; at++) {
    const { kind, value } = tokens[at];
    if (kind === "text") {
      let text = escapeText(value);
      if (place === "paragraph" && (at === 0 || tokens[at - 1].value === LINE_BREAK))
        text = text.replace(BLOCK_MARKUP, "$&\\");
      markdown += tokens[at + 1]?.value === "[" && text.endsWith("!") ? `${text.slice(0, -1)}\\!` : text;
    } else if (kind !== "code") markdown += value;
    else {
      const fence = fenceFor(value, 1);
      markdown += fence.length > 1 ? `${fence} ${value} ${fence}` : fence + value + fence;
    }
  }
  return markdown;
}
