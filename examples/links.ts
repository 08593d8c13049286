// Prints a site's links with their text: npx jiti examples/links.ts URL
import { crawl } from "dragline";

for await (const page of crawl(process.argv[2], { with: ["links"], maxDepth: 2 })) {
  for (const link of page.links ?? []) console.log(`${link.text} -> ${link.url}`);
}
