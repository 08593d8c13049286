import type { AnyNode, Element } from "domhandler";
import { isElement } from "./nodes.ts";

export const names = (list: string): Set<string> => new Set(list.split(" "));

/** Elements whose content a reader of the page does not see. */
export const UNSEEN = names("script style template head title iframe noembed noframes datalist");
export const HEADINGS = names("h1 h2 h3 h4 h5 h6");
export const PARAGRAPHS = names("p h1 h2 h3 h4 h5 h6 pre blockquote table");
export const BLOCKS = names(
  "address article aside body caption center dd details dialog div dl dt fieldset figcaption figure footer form header " +
    "hgroup hr legend li main menu nav ol option section summary tr ul",
);

/** HTML's whitespace only: a no-break space is part of the text. */
export const collapseSpaces = (text: string): string => text.replace(/[ \t\n\r\f]{2,}|[\t\n\r\f]/g, " ");

/** All the text under a node as it is written, less the scripts and styles inside it. */
export function textContent(node: AnyNode): string {
  if (node.type === "text") return node.data;
  if (!("children" in node)) return "";
  let text = "";
  for (const child of node.children) {
    if (child.type === "tag" && child.name === "br") text += "\n";
    else if (child.type !== "script" && child.type !== "style" && child.type !== "root") text += textContent(child);
  }
  return text;
}

/** The text of a `pre` with all its spaces. Highlighters end lines with `br` or with blocks, and add buttons. */
export function preformattedText(pre: Element): string {
  let text = "";
  let isLineOpen = false;
  const write = (data: string): void => {
    text += data;
    if (data !== "") isLineOpen = !data.endsWith("\n");
  };
  const visit = (node: AnyNode): void => {
    if (node.type === "text") write(node.data);
    if (!isElement(node) || UNSEEN.has(node.name) || node.name === "button") return;
    const isBlock = BLOCKS.has(node.name) || PARAGRAPHS.has(node.name);
    if (node.name === "br" || (isBlock && isLineOpen)) write("\n");
    for (const child of node.children) visit(child);
    if (isBlock && isLineOpen) write("\n");
  };
  for (const child of pre.children) visit(child);
  return text;
}

/** The text as a reader sees it: a line for each block, a blank line between paragraphs, a tab between cells. */
export function renderText(roots: readonly AnyNode[]): string {
  const renderer = new TextRenderer();
  for (const root of roots) {
    renderer.separate(PARAGRAPH);
    renderer.render(root);
  }
  return renderer.text.replace(/^\s*\n/, "").trimEnd();
}

/** From weakest to strongest. Where several meet, the strongest is written. */
const SEPARATORS = ["", " ", "\n", "\n\n"];
const [NOTHING, SPACE, LINE, PARAGRAPH] = SEPARATORS.keys();

class TextRenderer {
  text = "";
  #pending = NOTHING;
  /** One for each cell passed on this line, so that empty cells keep their columns. */
  #tabs = "";

  separate(separator: number): void {
    this.#pending = Math.max(this.#pending, separator);
    if (separator >= LINE) this.#tabs = "";
  }

  render(node: AnyNode): void {
    if (node.type === "text") this.#writeWords(collapseSpaces(node.data));
    else if (isElement(node)) this.#renderElement(node);
    else if (node.type === "root") for (const child of node.children) this.render(child);
  }

  #renderElement(element: Element): void {
    const { name, children } = element;
    const { length } = this.text;
    if (name === "template") return;
    const separator = PARAGRAPHS.has(name) ? PARAGRAPH : BLOCKS.has(name) ? LINE : NOTHING;
    if (name === "br") this.separate(this.#pending === LINE ? PARAGRAPH : LINE);
    this.separate(separator);
    if (name === "pre") this.#write(preformattedText(element).trimEnd());
    else {
      for (const child of children) {
        if (!isElement(child) || !UNSEEN.has(child.name)) this.render(child);
      }
    }
    this.separate(separator);
    if ((name === "td" || name === "th") && (this.#pending < LINE || this.text.length === length)) this.#tabs += "\t";
  }

  #writeWords(text: string): void {
    const [start, end] = [text.startsWith(" ") ? 1 : 0, text.endsWith(" ") ? -1 : text.length];
    if (start) this.separate(SPACE);
    this.#write(text.slice(start, end));
    if (end < 0) this.separate(SPACE);
  }

  #write(text: string): void {
    if (text === "") return;
    const isSeparated = this.text !== "" && (this.#pending > SPACE || this.#tabs === "");
    this.text += (isSeparated ? SEPARATORS[this.#pending] : "") + this.#tabs + text;
    this.#pending = NOTHING;
    this.#tabs = "";
  }
}
