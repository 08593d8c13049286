import { lazyPackage } from "./lazy-package.ts";

export const htmlparser2 = lazyPackage<typeof import("htmlparser2")>("htmlparser2");

/** A name without its namespace prefix. */
export const localName = (name: string): string => name.slice(name.indexOf(":") + 1);
