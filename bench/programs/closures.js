// Three selectors a page, as closures, which run on one thread.
import { Crawler } from "dragline";

const [url, kind = "onHtml", maxPages = "Infinity"] = process.argv.slice(2);
const crawler = new Crawler({ follow: true, hostConcurrency: 32, maxPages: Number(maxPages) });
const emitText = (element, page) => page.emit(element.text());

if (kind === "onHtml") for (const css of ["title", "h1", "article p"]) crawler.onHtml(css, emitText);
if (kind === "onXml") for (const xpath of ["//title", "//h1", "//article//p"]) crawler.onXml(xpath, emitText);
if (kind === "cheerio")
  crawler.onResponse((page) => page.emit(["title", "h1", "article p"].map((css) => page.$(css).text())));

const { failed, emitted } = await crawler.run(url);
if (failed > 0 || emitted === 0) throw new Error(`${failed} pages failed, ${emitted} items`);
