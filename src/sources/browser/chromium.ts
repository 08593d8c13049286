import type { Browser, BrowserContext, BrowserType, CDPSession, Page } from "playwright-core";
import { messageOf } from "../../model/errors.ts";

/** A browser that takes longer to open or close a tab has hung. */
const ANSWER_MS = 20_000;
const MAX_HEAP_MB = 1024;

/**
 * Requests are answered from outside, so the browser needs no network, and has none: everything goes to a proxy whose
 * name, like every name and address, does not resolve, and WebRTC may not go around it.
 */
const OFFLINE = [
  "--proxy-server=http://offline.invalid:1",
  "--proxy-bypass-list=<-loopback>",
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
];

/** Playwright's messages open with the method's name, and go on with a log. */
export const briefMessageOf = (error: unknown): string =>
  messageOf(error)
    .split("\n", 1)[0]
    .replace(/^\w+\.\w+: /, "");

/** A Chromium that is cut off from the network, and is started again if it dies or hangs. */
export class Chromium {
  readonly #launcher: BrowserType;
  readonly #path: string;
  readonly #userAgent: string;
  readonly #closing = new Set<Promise<void>>();
  #current: Promise<Browser> | undefined;
  #isClosed = false;

  constructor(launcher: BrowserType, path: string, userAgent: string) {
    this.#launcher = launcher;
    this.#path = path;
    this.#userAgent = userAgent;
  }

  /** Lends a tab that shares no process, storage or cookies with any other. */
  async withTab<Result>(use: (tab: Page, session: CDPSession) => Promise<Result>): Promise<Result> {
    if (this.#isClosed) throw new Error("the crawl was stopped");
    this.#current ??= this.#launch();
    const launched = this.#current;
    let context: BrowserContext | undefined;
    try {
      const browser = await launched;
      const options = { userAgent: this.#userAgent, serviceWorkers: "block", acceptDownloads: false } as const;
      context = await this.#inTime(launched, browser.newContext(options));
      const tab = await this.#inTime(launched, context.newPage());
      return await use(tab, await this.#inTime(launched, context.newCDPSession(tab)));
    } finally {
      if (context) await this.#inTime(launched, context.close()).catch(() => {});
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#current) this.#retire(this.#current);
    await Promise.all(this.#closing);
  }

  /** The browser is driven through a pipe, and exits when that closes, however this process has ended. */
  #launch(): Promise<Browser> {
    const launched = this.#launcher.launch({
      executablePath: this.#path,
      // Chromium refuses to run as root with its sandbox.
      chromiumSandbox: process.getuid?.() !== 0,
      args: [...OFFLINE, "--blink-settings=imagesEnabled=false", `--js-flags=--max-old-space-size=${MAX_HEAP_MB}`],
      ignoreDefaultArgs: ["--disable-popup-blocking", "--disable-ipc-flooding-protection"],
      // The first Ctrl-C lets the pages in flight finish.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
    const retire = (): void => this.#retire(launched);
    launched.then((browser) => browser.on("disconnected", retire), retire);
    return launched;
  }

  #retire(launched: Promise<Browser>): void {
    if (this.#current !== launched) return;
    this.#current = undefined;
    const closing: Promise<void> = launched
      .then((browser) => browser.close())
      .catch(() => {})
      .finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  #inTime<Result>(launched: Promise<Browser>, call: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#retire(launched);
        reject(new Error("it stopped answering"));
      }, ANSWER_MS).unref();
      void call.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
