// Reads each body of a WARC file with warcio, and counts its links with htmlparser2.
import { createReadStream } from "node:fs";
import { Parser } from "htmlparser2";
import { WARCParser } from "warcio";

for await (const record of new WARCParser(createReadStream(process.argv[2]))) {
  if (record.warcType !== "response") continue;
  let links = 0;
  const onopentag = (name, { href }) => name === "a" && href !== undefined && links++;
  new Parser({ onopentag }).end(await record.contentText());
  console.log(links);
}
