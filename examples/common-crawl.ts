// Saves the HTML and PDF files of several domains from Common Crawl, and shows how far each has come.
// Usage: npx jiti examples/common-crawl.ts example.com example.org example.net [--save DIR]
import { parseArgs } from "node:util";
import { Crawler, commonCrawl } from "dragline";

const { values, positionals: domains } = parseArgs({
  allowPositionals: true,
  options: { save: { type: "string" }, "index-server": { type: "string" }, "data-server": { type: "string" } },
});

const captures = commonCrawl(
  domains.map((domain) => `*.${domain}`),
  { indexServer: values["index-server"], dataServer: values["data-server"] },
);

const summary = await new Crawler({ save: values.save ?? "data", ext: [".html", ".pdf"], maxPagesPerSite: 20 })
  .onProgress(({ site, done, total, finished }) => {
    console.log(`${site}: ${done} of ${total ?? "?"}${finished ? ", finished" : ""}`);
  })
  .run(captures);

if (summary.problems.length > 0) process.exitCode = 1;
