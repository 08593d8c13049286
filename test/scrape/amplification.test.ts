import { expect, test } from "vitest";
import { crawl } from "../../dist/index.js";
import { byPath, collect } from "../support/run.ts";
import { serve, typed, withHome } from "../support/site.ts";

const MEGABYTE = "x".repeat(1_000_000);

test("a small page that stands for a vast amount of text fails alone", async () => {
  const site = await serve(
    withHome({
      "/long-base": `<base href="/${MEGABYTE}/">${Array.from({ length: 1000 }, (_, n) => `<a href=${n}>`).join("")}`,
      "/nested-text": "<div>".repeat(400) + MEGABYTE,
      "/deep-xml": typed("text/xml", "<a>".repeat(100_000)),
      "/deep-json-ld": `<script type=application/ld+json>${"[".repeat(100_000)}${"]".repeat(100_000)}</script>`,
      "/plain": "<div>kept</div>",
    }),
  );
  const records = byPath(await collect(crawl(site.origin, { with: ["meta"], field: { divs: ["div"] }, threads: 1 })));
  for (const path of ["/long-base", "/nested-text", "/deep-xml"]) expect(records[path].error, path).toBe("too-large");
  expect(records["/deep-json-ld"].meta.jsonLd).toEqual([]);
  expect(records["/plain"].divs).toEqual(["kept"]);
});
