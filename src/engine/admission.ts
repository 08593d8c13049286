import { originOf, resolveUrl } from "../formats/url.ts";
import type { SkipReason } from "../model/errors.ts";
import { RecentFingerprints } from "../model/fingerprints.ts";
import type { Outcome } from "../model/outcome.ts";
import { ignoresSeen, type Role, type StoredInit, seenKey, type Task } from "../model/request.ts";
import type { Frontier } from "./frontier.ts";
import type { Run } from "./run.ts";
import type { Scope } from "./scope.ts";

/** The protocol allows no index inside an index, but sites have them. */
const MAX_SITEMAP_NESTING = 5;

/** Turns what pages point to into tasks, or into skips. */
export class Admission {
  readonly #run: Run;
  readonly #scope: Scope;
  readonly #frontier: Frontier;
  /** A refused link is no skip if its URL came in before, as the seed did when the last level links back to it. */
  readonly #met: RecentFingerprints | undefined;

  constructor(run: Run, scope: Scope, frontier: Frontier) {
    this.#run = run;
    this.#scope = scope;
    this.#frontier = frontier;
    const { maxDepth, maxPagesPerSite, include, exclude } = run.settings;
    if (maxDepth !== undefined || maxPagesPerSite !== undefined || include.length + exclude.length > 0)
      this.#met = new RecentFingerprints(18);
  }

  /** Why a seed or a redirect's target may not be fetched, if it may not. */
  refusalOf(task: Task): SkipReason | undefined {
    const reason = this.#scope.refusalOf(task);
    if (!reason) this.#met?.addText(seenKey(task));
    return reason;
  }

  admitAll(parent: Task, { links, visits, assets, sitemaps }: Outcome): void {
    const { settings } = this.#run;
    for (const url of links ?? []) this.#admit(childOf(parent, url));
    for (const { url, init } of visits ?? []) this.#admit(childOf(parent, url, undefined, init));
    for (const url of assets ?? []) this.#admit(childOf(parent, url, settings.assets ? "asset" : "check"));
    for (const url of sitemaps ?? []) this.#admitSitemap(parent, url, Number(parent.init?.data) + 1);
  }

  admitSitemapsOf(seed: Task): void {
    for (const url of seed.sitemaps ?? []) this.#admitSitemap(seed, url, 0);
  }

  /** A sitemap stays at its seed's depth, so that its entries are one link away. */
  #admitSitemap({ depth, site, url: referrer }: Task, url: string, nesting: number): void {
    const task: Task = { url, depth, site, referrer, role: "sitemap", init: { data: nesting } };
    if (nesting > MAX_SITEMAP_NESTING) this.#run.tally.skip(task, "trap");
    else this.#admit(task);
  }

  #admit(task: Task): void {
    const { sites, tally, settings } = this.#run;
    const reason = this.#scope.refusalOf(task) ?? (sites.isFull(task.site) ? "limit" : undefined);
    const isNew = this.#met?.addText(seenKey(task)) ?? true;
    if (reason === "scope" && settings.checkLinks && !task.init) this.#admit({ ...task, role: "check" });
    else if (!reason && ignoresSeen(task)) this.#frontier.addWithCommit(task);
    else if (!reason) this.#frontier.add(task);
    else if (isNew || ignoresSeen(task)) tally.skip(task, reason);
  }
}

/** Adds to a seed's sitemaps those that its robots.txt lists, or else the usual one. */
export function withSitemaps(seed: Task, listed: string[]): Task {
  const root = `${originOf(seed.url)}/`;
  const urls = (listed.length > 0 ? listed : ["/sitemap.xml"]).flatMap((href) => resolveUrl(href, root) ?? []);
  return { ...seed, sitemaps: [...new Set([...(seed.sitemaps ?? []), ...urls])] };
}

function childOf(parent: Task, url: string, role?: Role, init?: StoredInit): Task {
  const task: Task = { url, depth: parent.depth + 1, site: parent.site, referrer: parent.url };
  if (role) task.role = role;
  if (init) task.init = init;
  return task;
}
