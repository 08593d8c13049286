import { onTestFinished } from "vitest";
import { parseAddress } from "../../src/stores/redis/address.ts";
import { RedisStore } from "../../src/stores/redis/store.ts";
import { until } from "./run.ts";

/** A task for `host/path`. */
export const task = (place, more = {}) => ({ url: `http://${place}`, depth: 0, site: "a", referrer: null, ...more });
export const hop = (place) => task(place, { redirects: [{ url: "http://elsewhere/", status: 302 }] });
export const placesOf = (tasks) => tasks.map(({ url }) => url.slice("http://".length));

export const done = (task, more = {}) => ({ task, isPage: true, isSkipped: false, isFailed: false, ...more });
export const released = (host, waitMs = 0) => ({ host, waitMs, isReleased: true });

export const take = (store, demand = {}) => store.take({ refills: [], turns: 0, tasksPerTurn: 100, ...demand });
export const commit = (store, parts) => store.commit({ finished: [], added: [], hosts: [], values: [], ...parts });

/** Asks until there is a turn, as the engine polls a shared store. */
export async function nextTurn(store, tasksPerTurn = 100) {
  const turns = [];
  await until(async () => turns.push(...(await take(store, { turns: 1, tasksPerTurn })).turns));
  return turns[0];
}

export async function started(store, options = {}) {
  await store.open("job");
  await store.start({ byLevel: false, ...options });
  return store;
}

/** Closes the store when the test ends, unless it has been closed. */
export function closedAtEnd(store) {
  const close = store.close.bind(store);
  let closing = null;
  store.close = () => {
    closing ??= close();
    return closing;
  };
  onTestFinished(store.close);
  return store;
}

export const redisStore = (url, warn = () => {}) => closedAtEnd(new RedisStore(parseAddress(url), warn));
