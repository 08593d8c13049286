import dns, { type LookupAddress } from "node:dns";
import { isIP } from "node:net";
import { now } from "../../model/clock.ts";
import { RecentMap } from "../../model/recent-map.ts";
import { ConnectError } from "./connect-error.ts";

const MAX_NAMES = 10_000;
const ANSWER_TTL_MS = 60_000;
/** Shorter than the first back-off, so that a retry asks again. */
const TEMPORARY_FAILURE_TTL_MS = 250;

interface Entry {
  addresses: Promise<LookupAddress[]>;
  expires: number;
}

/** An IPv6 literal without the brackets that it has in a URL. */
export const bareHostname = (hostname: string): string => (hostname.startsWith("[") ? hostname.slice(1, -1) : hostname);

/** The system's resolver, which has no cache and runs two look-ups at a time, behind a cache. */
export class Resolver {
  readonly #entries = new RecentMap<Entry>(MAX_NAMES);

  async resolve(hostname: string): Promise<LookupAddress[]> {
    const address = bareHostname(hostname);
    const family = isIP(address);
    if (family) return [{ address, family }];
    const cached = this.#entries.get(hostname);
    if (cached && cached.expires > now()) return cached.addresses;

    const entry: Entry = { addresses: lookUp(hostname), expires: Infinity };
    this.#entries.set(hostname, entry);
    const keepFor = (ms: number): void => {
      entry.expires = now() + ms;
    };
    entry.addresses.then(
      () => keepFor(ANSWER_TTL_MS),
      (error: ConnectError) => keepFor(error.reply?.isPermanent ? ANSWER_TTL_MS : TEMPORARY_FAILURE_TTL_MS),
    );
    return entry.addresses;
  }
}

function lookUp(hostname: string): Promise<LookupAddress[]> {
  return new Promise((resolve, reject) => {
    dns.lookup(hostname, { all: true }, (error, addresses) => {
      if (!error) return resolve(addresses);
      const message = `cannot find the host ${hostname} (${error.code})`;
      reject(new ConnectError({ failure: { code: "dns", message }, isPermanent: error.code !== "EAI_AGAIN" }));
    });
  });
}
