// Saves a site's docs as Markdown files in ./markdown: npx jiti examples/docs-to-markdown.ts URL/docs/
import { crawl } from "dragline";

const pages = crawl(process.argv[2], { scope: "path", content: "auto", save: "markdown", saveAs: "markdown" });

for await (const page of pages) console.log(page.url, "->", page.file ?? page.message);
