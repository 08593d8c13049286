// Fetches one page and prints its title: npx jiti examples/title.ts URL
import { Crawler } from "dragline";

await new Crawler()
  .onHtml("head > title", (el) => console.log(el.text()))
  .onError((error) => console.error(error.message))
  .run(process.argv[2]);
