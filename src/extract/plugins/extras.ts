import { collapseSpaces } from "../../formats/html/text.ts";
import type { Extra, Extras } from "../../model/record.ts";
import type { Page } from "../page.ts";
import { imagesOf } from "../references.ts";
import type { Plugin } from "../scraper.ts";
import { metaOf } from "./meta.ts";
import { readableRenderer } from "./readable.ts";

export type ExtraReaders = { [Name in Extra]: (page: Page) => Extras[Name] };

export function extraReaders(contentSelector: string): ExtraReaders {
  const render = readableRenderer(contentSelector);
  return {
    title: ({ content: { html } }) => (html?.scan.title === undefined ? null : collapseSpaces(html.scan.title).trim()),
    links: (page) => page.links,
    images: ({ content: { html } }) => (html ? imagesOf(html) : []),
    meta: ({ content: { html } }) => (html ? metaOf(html) : null),
    headers: (page) => page.headers,
    html: (page) => (page.content.html ? page.text() : null),
    text: (page) => render(page.content, "text"),
    markdown: (page) => render(page.content, "markdown"),
  };
}

/** Adds what the `with` option names to each record. */
export function addExtras(names: readonly Extra[], readers: ExtraReaders): Plugin {
  return (crawler) =>
    crawler.onResponse((page) => {
      const record: Record<string, unknown> = page.record;
      if (page.outcome.verdict === "kept") for (const name of names) record[name] = readers[name](page);
    });
}
