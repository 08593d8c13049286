// Pages through the demo shop's JSON API: npx jiti examples/json-api.ts URL
import { Crawler } from "dragline";

type Product = { id: number; name: string; price: number };

const crawler = new Crawler<Product>().onResponse((page) => {
  const { products, next } = page.json<{ products: Product[]; next: string | null }>();
  for (const product of products) page.emit(product);
  page.visit(next);
});

for await (const { name, price } of crawler.stream(new URL("/api/products?page=1", process.argv[2]))) {
  console.log(`${name}: $${price}`);
}
