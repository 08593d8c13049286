import type { Element } from "domhandler";
import { childrenNamed, isElement } from "./nodes.ts";
import { names, UNSEEN } from "./text.ts";

/** In a table without a header, these show that it lays out a page. */
const PAGE_PARTS = names("table pre h1 h2 h3 h4 h5 h6");
const MAX_DATA_CELL_LENGTH = 1000;
/** Spans and short rows are filled with empty cells, up to this many for each real one. */
const FILLERS_PER_CELL = 16;

export interface DataTable {
  readonly rows: readonly (readonly Element[])[];
  readonly hasHeader: boolean;
}

/** The cells of a table that holds data, or nothing for one that only lays out its content. */
export function readDataTable(table: Element): DataTable | undefined {
  const { role } = table.attribs;
  if (role === "presentation" || role === "none") return undefined;
  const rows = ["thead", "tbody", "tfoot"]
    .flatMap((name) => childrenNamed(table, name))
    .flatMap((group) => childrenNamed(group, "tr"))
    .map((row) => childrenNamed(row, "td", "th"));
  const [first] = rows;
  if (!first?.length) return undefined;
  const isInHead = (first[0].parent?.parent as Element | undefined)?.name === "thead";
  const hasHeader =
    isInHead ||
    first.every(
      (cell, column) => cell.name === "th" || (column === 0 && first.length > 1 && cell.children.length === 0),
    );
  if (hasHeader && rows.length > 1) return { rows, hasHeader };
  const isData =
    rows.some((row) => row.length > 1) && rows.every((row) => row.every((cell) => weigh(cell) <= MAX_DATA_CELL_LENGTH));
  return isData ? { rows, hasHeader } : undefined;
}

/** The length of the text. It stops at a nested table, so that no node is weighed twice. */
function weigh(element: Element): number {
  let weight = 0;
  for (const child of element.children) {
    if (child.type === "text") weight += child.data.trim().length;
    else if (isElement(child) && !UNSEEN.has(child.name))
      weight += PAGE_PARTS.has(child.name) ? Infinity : weigh(child);
  }
  return weight;
}

/** The lines of a pipe table. It must have a header, so a table without one gets an empty one. */
export function pipeTable({ rows, hasHeader }: DataTable, renderCell: (cell: Element) => string): string[] {
  let fillers = FILLERS_PER_CELL * rows.reduce((count, row) => count + row.length, 0);
  /** For each column, the first row that no cell above reaches into. */
  const freeFrom: number[] = [];
  const grid = rows.map((cells, row) => {
    const texts: string[] = [];
    if (cells[0] && cells[0].parent?.parent !== rows[row - 1]?.[0]?.parent?.parent && rows[row - 1]?.length)
      freeFrom.length = 0;
    for (const cell of cells) {
      while (freeFrom[texts.length] > row && fillers-- > 0) texts.push("");
      const { colspan, rowspan } = cell.attribs;
      const end = rowspan === "0" ? Infinity : row + (Number.parseInt(rowspan, 10) || 1);
      freeFrom[texts.length] = end;
      texts.push(renderCell(cell));
      for (let span = Number.parseInt(colspan, 10); span > 1 && cell !== cells.at(-1) && fillers-- > 0; span--) {
        freeFrom[texts.length] = end;
        texts.push("");
      }
    }
    return texts;
  });
  const body = grid.slice(hasHeader ? 1 : 0).filter((texts) => texts.some(Boolean));
  const header = hasHeader ? grid[0] : [];
  if (body.length === 0 && !header.some(Boolean)) return [];
  const width = body.reduce((widest, texts) => Math.max(widest, texts.length), header.length);
  const line = (texts: string[], length: number): string =>
    `| ${texts.join(" | ")} |${"  |".repeat(length - Math.max(texts.length, 1))}`;
  const isPadded = width * body.length <= fillers;
  return [
    line(header, width),
    `|${" --- |".repeat(width)}`,
    ...body.map((texts) => line(texts, isPadded ? width : texts.length)),
  ];
}
