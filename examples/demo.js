// Starts a small shop on this machine and scrapes its products: node examples/demo.js
import { Crawler } from "dragline";
import { startDemoSite } from "./demo-site.js";

const shop = await startDemoSite();

const crawler = new Crawler({ follow: true }).onHtml(".product", (el, page) =>
  page.emit({ name: el.text("h2"), price: el.text(".price") }),
);
for await (const product of crawler.stream(shop.url)) console.log(product);

shop.close();
