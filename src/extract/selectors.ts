import type { AnyNode, Element, ParentNode } from "domhandler";
import { findElement, forEachElement } from "../formats/html/nodes.ts";
import { lazyPackage } from "../formats/lazy-package.ts";
import { messageOf, UsageError } from "../model/errors.ts";
import { RecentMap } from "../model/recent-map.ts";

const cssSelect = lazyPackage<typeof import("css-select")>("css-select");

type Matcher = (element: Element) => boolean;

/** A selector that speaks of the element it starts from, and so must be compiled for each. */
const RELATIVE = /^\s*[>+~]|:scope/;

const compiled = { html: new RecentMap<Matcher>(256), xml: new RecentMap<Matcher>(256) };

function matcherFor(css: string, root: ParentNode | undefined, xmlMode: boolean): Matcher {
  const cache = xmlMode ? compiled.xml : compiled.html;
  const cached = cache.get(css);
  if (cached) return cached;
  try {
    if (typeof css !== "string" || css.trim() === "") throw new Error("it is empty");
    if (/[>+~,]\s*$/.test(css)) throw new Error("it ends too soon");
    const isRelative = RELATIVE.test(css);
    const matcher = cssSelect().compile<AnyNode, Element>(css, { xmlMode }, isRelative ? root : undefined);
    if (!isRelative) cache.set(css, matcher);
    return matcher;
  } catch (error) {
    throw new UsageError(`"${css}" is not a valid CSS selector: ${messageOf(error)}`);
  }
}

/** Throws a UsageError that names the selector. */
export function checkSelector(css: string): void {
  matcherFor(css, undefined, false);
}

/** A selector such as `+ dd` finds siblings, which are not under the element that it starts from. */
const searchRoot = (root: ParentNode, css: string): ParentNode =>
  (/^\s*(?::scope\s*)?[+~]/.test(css) && root.parent) || root;

export function selectFirst(root: ParentNode, css: string, isXml = false): Element | undefined {
  return findElement(searchRoot(root, css), matcherFor(css, root, isXml));
}

export function selectAll(root: ParentNode, css: string, isXml = false): Element[] {
  const matches = matcherFor(css, root, isXml);
  const found: Element[] = [];
  forEachElement(searchRoot(root, css), (element) => {
    if (matches(element)) found.push(element);
  });
  return found;
}
