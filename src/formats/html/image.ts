import type { Element } from "domhandler";

/** Lazy loaders keep the real address in a data attribute, and a placeholder in `src`. */
export const imageAddress = ({ attribs }: Element): string | undefined =>
  attribs["data-src"]?.trim() || attribs["data-lazy-src"]?.trim() || attribs.src?.trim() || undefined;
