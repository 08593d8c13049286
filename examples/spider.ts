// A spider for the command, which adds the outputs, resuming and threads:
//   dragline crawl URL --script examples/spider.ts -o products.csv
import type { Scraper } from "dragline";

type Product = { name: string | null; price: string | null; url: string | null };

export default function spider(crawler: Scraper<Product>): void {
  crawler
    .onHtml("nav a[href*=products], a.next", (link, page) => page.visit(link.attr("href")))
    .onHtml(".product", (el, page) => page.emit(el.extract({ name: "h2", price: ".price", url: "a@href" })));
}
