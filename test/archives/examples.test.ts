import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, startNode } from "../support/run.ts";
import { binaryTree, scratchFolder, serve } from "../support/site.ts";
import { pagesOf, serveCommonCrawl } from "./common-crawl-servers.ts";
import { savedBodies } from "./records.ts";

const example = (name, ...args) =>
  startNode([`${ROOT}node_modules/jiti/lib/jiti-cli.mjs`, `${ROOT}examples/${name}.ts`, ...args]).done;

test("live-then-warc gives the same items twice, for one visit", async () => {
  const site = await serve(binaryTree(7, 0, (number) => `<h1>Heading ${number}</h1>`));
  const { status, lines } = await example("live-then-warc", `${site.origin}/0`, join(scratchFolder(), "site.warc.gz"));
  expect([status, lines.length, site.paths().length]).toEqual([0, 14, 7]);
  expect(lines[0]).toBe(`live ${site.origin}/0 Heading 0`);
  expect(lines.slice(7)).toEqual(lines.slice(0, 7).map((line) => line.replace("live", "replayed")));
});

test("common-crawl saves three domains, with progress", async () => {
  const domains = ["a.example", "b.example", "c.example"];
  const [{ flags }, save] = [
    await serveCommonCrawl(domains.flatMap((domain) => pagesOf(`blog.${domain}`, 1))),
    scratchFolder(),
  ];
  const { status, lines } = await example("common-crawl", ...domains, "--save", save, ...flags.slice(0, 4));
  expect([status, savedBodies(save).length]).toEqual([0, 3]);
  expect(lines).toEqual(expect.arrayContaining(domains.map((domain) => `*.${domain}: 1 of 1, finished`)));
});
