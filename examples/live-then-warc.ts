// Runs one scraper over a live site, and then again over the WARC file that the first run wrote.
// Usage: npx jiti examples/live-then-warc.ts https://example.com site.warc.gz
import { Crawler, type Plugin, warcFiles } from "dragline";

type Heading = { url: string; heading: string | undefined };

const [site, warc = "site.warc.gz"] = process.argv.slice(2);

const headings: Plugin<Heading> = (crawler) =>
  crawler
    .onHtml("html", (html, page) => page.emit({ url: page.url, heading: html.text("h1") }))
    .onHtml("a[href]", (link, page) => page.visit(link.attr("href")));

for await (const item of new Crawler<Heading>({ warc, maxPages: 50 }).use(headings).stream(site)) {
  console.log("live", item.url, item.heading);
}

// `visit` does nothing on an archive, so the site gets no further request.
for await (const item of new Crawler<Heading>().use(headings).stream(warcFiles(warc))) {
  console.log("replayed", item.url, item.heading);
}
