import { number, plural } from "../../formats/wording.ts";
import { element, link } from "../../pages/client/dom.ts";
import type { Branch, Findings } from "../findings.ts";

// An icicle chart: a column for each level, and each box as tall as its share of its parent.

const HEIGHT = 440;
const MIN_COLUMN_WIDTH = 170;
const MAX_COLUMNS = 5;
/** Thinner boxes are drawn as one, which opens to show them. */
const MIN_BOX_HEIGHT = 4;
const LABEL_HEIGHT = 15;
/** No red, which marks what is broken. */
const HUES = [235, 200, 168, 268, 42, 140, 215, 295, 185, 85];

type Measure = "pages" | "pagerank";

const levelsOf = ({ children }: Branch): number => 1 + Math.max(0, ...children.map(levelsOf));

const isGathered = (branch: Branch): boolean => "isGathered" in branch;

function gather(branches: Branch[]): Branch & { isGathered: true } {
  const sum = (key: Measure | "broken"): number => branches.reduce((total, branch) => total + branch[key], 0);
  const name = `${number(branches.length)} smaller`;
  return {
    name,
    pages: sum("pages"),
    broken: sum("broken"),
    pagerank: sum("pagerank"),
    children: branches,
    isGathered: true,
  };
}

function switcher<Value>(choices: [name: string, value: Value][], choose: (value: Value) => void): HTMLElement {
  const buttons = choices.map(([name, value], index) => {
    const button = Object.assign(element("button", "", name), { ariaPressed: String(index === 0) });
    button.addEventListener("click", () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      choose(value);
    });
    return button;
  });
  return element("div", "switcher", ...buttons);
}

export function showStructure(card: HTMLElement, { byLinks, byFolder }: Findings["structure"]): void {
  /** From the root to the branch that fills the first column. */
  let trail = [byLinks];
  let measure: Measure = "pages";
  const crumbs = element("nav", "crumbs");
  const plot = element("div", "icicle");
  const detail = element("p", "muted clip");
  plot.style.height = `${HEIGHT}px`;

  const describe = ({ name, url, pages, broken, pagerank }: Branch): void => {
    const facts = [plural(pages, "page"), `${(100 * pagerank).toPrecision(3)}% of PageRank`];
    if (broken > 0) facts.push(`${number(broken)} broken`);
    detail.replaceChildren(element("strong", "", name), ` · ${facts.join(" · ")}`, ...(url ? [" · ", link(url)] : []));
  };

  const open = (path: Branch[]): void => {
    trail = path;
    const focus = path[path.length - 1];
    const columns = Math.min(
      levelsOf(focus),
      MAX_COLUMNS,
      Math.max(2, Math.floor(plot.clientWidth / MIN_COLUMN_WIDTH)),
    );
    plot.replaceChildren();
    place(path, 0, columns, 0, HEIGHT, HUES[0]);
    crumbs.replaceChildren(
      ...path.map(({ name }, index) =>
        Object.assign(element("button", "clip", name), { onclick: () => open(path.slice(0, index + 1)) }),
      ),
    );
    describe(focus);
  };

  const place = (path: Branch[], column: number, columns: number, top: number, height: number, hue: number): void => {
    const branch = path[path.length - 1];
    const box = boxFor(branch, height, hue, column);
    // The first column holds one box, so it is given half the width of the others.
    const unit = 100 / (columns - 0.5);
    const [left, width] = column === 0 ? [0, unit / 2] : [(column - 0.5) * unit, unit];
    Object.assign(box.style, { left: `${left}%`, width: `${width}%`, top: `${top}px`, height: `${height}px` });
    for (const event of ["pointerenter", "focus"]) box.addEventListener(event, () => describe(branch));
    box.addEventListener("click", () => open(column === 0 && path.length > 1 ? path.slice(0, -1) : path));
    plot.append(box);
    if (column + 1 === columns || (isGathered(branch) && column > 0)) return;

    const scale = height / (branch[measure] || 1);
    const children = branch.children.toSorted((a, b) => b[measure] - a[measure]);
    const firstThin = children.findIndex((child) => child[measure] * scale < MIN_BOX_HEIGHT);
    // In the first column some are always shown, or opening a gathered box would lead to itself.
    const shown = firstThin < 0 ? children.length : Math.max(firstThin, column === 0 ? 20 : 0);
    const rest = children.length - shown > 1 ? gather(children.splice(shown)) : undefined;
    let y = top;
    for (const [index, child] of children.entries()) {
      const childHue = column === 0 ? HUES[index % HUES.length] : hue;
      place([...path, child], column + 1, columns, y, child[measure] * scale, childHue);
      y += child[measure] * scale;
    }
    if (rest) place([...path, rest], column + 1, columns, y, rest[measure] * scale, hue);
  };

  const views = switcher(
    [
      ["Click paths", byLinks],
      ["Folders", byFolder],
    ],
    (root) => open([root]),
  );
  const measures = switcher<Measure>(
    [
      ["Pages", "pages"],
      ["PageRank", "pagerank"],
    ],
    (chosen) => {
      measure = chosen;
      open(trail);
    },
  );
  const header = element(
    "header",
    "",
    element("h2", "", "Site structure"),
    element("div", "switchers", views, measures),
  );
  const hint = element("p", "muted spare", "Click a box to open it. Red marks broken pages.");
  card.append(header, crumbs, plot, element("footer", "", detail, hint));
  new ResizeObserver(() => open(trail)).observe(plot);
}

function boxFor(branch: Branch, height: number, hue: number, column: number): HTMLElement {
  const { name, pages, broken } = branch;
  const box = element("button", broken === 0 ? "box" : broken === pages ? "box all-broken" : "box has-broken");
  box.ariaLabel = `${name}, ${plural(pages, "page")}`;
  box.classList.toggle("gathered", isGathered(branch));
  box.style.setProperty("--hue", String(hue));
  box.style.setProperty("--level", String(column));
  if (height < LABEL_HEIGHT) box.tabIndex = -1;
  else
    box.append(
      element("span", column === 0 ? "wrap" : "clip", name),
      element("span", "count", pages > 1 ? number(pages) : ""),
    );
  return box;
}
