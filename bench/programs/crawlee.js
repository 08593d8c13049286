// The job of closures.js in Crawlee. Install it with: npm install --no-save @crawlee/cheerio
import { CheerioCrawler, Configuration, LogLevel, log } from "@crawlee/cheerio";

log.setLevel(LogLevel.ERROR);
let characters = 0;
const options = {
  minConcurrency: 32,
  maxConcurrency: 32,
  async requestHandler({ $, enqueueLinks }) {
    for (const css of ["title", "h1", "article p"]) characters += $(css).text().length;
    await enqueueLinks();
  },
};
await new CheerioCrawler(options, new Configuration({ persistStorage: false })).run([process.argv[2]]);
if (characters === 0) throw new Error("nothing was scraped");
