// Reads every record of crawl(), given a URL or a WARC file, and options as JSON.
import { crawl, warcFiles } from "dragline";

const [source, json] = process.argv.slice(2);
const options = JSON.parse(json);
const records = crawl(source.startsWith("http") ? source : warcFiles([source]), options);
let step = await records.next();
while (!step.done) step = await records.next();
const { done, failed } = step.value;
if (done !== options.maxPages || failed > 0) throw new Error(`${done} pages, ${failed} failed`);
