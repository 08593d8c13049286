// Every callback in the order in which it runs, with the debug log on stderr: npx jiti examples/callbacks.ts URL
import { Crawler } from "dragline";

await new Crawler({ debug: true, maxDepth: 1 })
  .onRequest((request) => console.log("onRequest", request.url))
  .onResponseHeaders((page) => console.log("onResponseHeaders", page.status, page.headers["content-type"]))
  .onError((error) => console.log("onError", error.request.url, error.message))
  .onResponse((page) => console.log("onResponse", page.body.length, "bytes"))
  .onHtml("h1", (el) => console.log("onHtml", el.text()))
  .onXml("//title", (node) => console.log("onXml", node.text()))
  .onScraped((page) => {
    console.log("onScraped", page.url);
    // These two show onError and onSkip.
    page.visit("/no-such-page");
    page.visit("https://elsewhere.invalid/");
  })
  .onSkip((skip) => console.log("onSkip", skip.url, skip.reason))
  .onProgress(({ done, finished }) => finished && console.log("onProgress", done, "pages"))
  .run(process.argv[2]);
