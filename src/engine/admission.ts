import { originOf, resolveUrl } from "../formats/url.ts";
import type { Outcome } from "../model/outcome.ts";
import { ignoresSeen, type Role, type StoredInit, type Task } from "../model/request.ts";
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

  constructor(run: Run, scope: Scope, frontier: Frontier) {
    this.#run = run;
    this.#scope = scope;
    this.#frontier = frontier;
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
    if (reason === "scope" && settings.checkLinks && !task.init) this.#admit({ ...task, role: "check" });
    else if (reason) tally.skip(task, reason);
    else if (ignoresSeen(task)) this.#frontier.addWithCommit(task);
    else this.#frontier.add(task);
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
