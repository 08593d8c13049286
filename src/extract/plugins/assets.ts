import { assetsOf, embedsOf, withFramesAndRefresh } from "../references.ts";
import type { Plugin } from "../scraper.ts";

/** Queues each page's images, scripts and stylesheets. */
export const queueAssets: Plugin = (crawler) =>
  crawler.onResponse(({ content: { html }, outcome }) => {
    if (html) outcome.assets = assetsOf(html);
  });

/** Has embeds checked, and tells the broken-link output all that each page points to, other pages' links included. */
export const noteReferences: Plugin = (crawler) =>
  crawler.onResponse(({ content: { html, response }, links, outcome }) => {
    if (!html) return;
    outcome.checks = embedsOf(html);
    const references = new Set([
      ...withFramesAndRefresh(links, html, response).map((link) => link.url),
      ...(outcome.assets ?? []),
      ...outcome.checks,
    ]);
    outcome.notes = { ...outcome.notes, references: [...references] };
  });
