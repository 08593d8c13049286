import { crawl } from "../../dist/index.js";
import { byPath, collect } from "../support/run.ts";
import { typed } from "../support/site.ts";

/** Crawls with a browser. Returns the records by path. */
export const rendered = async (input, options = {}) =>
  byPath(await collect(crawl(input, { render: true, retries: 0, with: ["title"], quiet: true, ...options })));

/** A page that runs `code`, which may await, and shows what it returns as the title. */
export const scripted = (code) =>
  `<!doctype html><title>raw</title><body><script>
    const text = (url, init) => fetch(url, init).then((response) => response.text(), () => "refused");
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    (async () => { ${code} })().then((result) => { document.title = result ?? "ran"; });
  </script>`;

export const javascript = (code) => typed("text/javascript", code);
export const echo = (header) => (request, response) => response.end(request.headers[header] ?? "none");
export const never = () => {};
