import fc from "fast-check";
import { expect, test } from "vitest";
import { diskFullAt, dragline, pathOf, sortedPaths, startDragline } from "../support/run.ts";
import {
  binaryTree,
  filesUnder,
  numberedPaths,
  readLines,
  readText,
  redirect,
  scratchFolder,
  serve,
  slowly,
} from "../support/site.ts";

const PAGES = 400;
const ALL = numberedPaths(PAGES).sort();

/** A tree of pages, some of them behind a redirect. `onHit` sees each request. */
function serveTree(onHit = () => {}) {
  const tree = binaryTree(PAGES, 0, (number) => `<a href=/via/${(number * 7) % PAGES}>end</a>`);
  return serve((request, response) => {
    onHit();
    // Slow enough that commits fall between the kills.
    slowly(8, request.url.startsWith("/via/") ? redirect(request.url.slice(4)) : tree)(request, response);
  });
}

const READERS = {
  "out.txt": (lines) => lines,
  "out.jsonl": (lines) => lines.map((line) => JSON.parse(line).url),
  "out.csv": ([header, ...rows]) =>
    rows.map((row) => (row.split(",").length >= header.split(",").length ? row.split(",")[0] : row)),
};

test.each([
  ["out.txt", [], 1],
  ["out.jsonl", ["--save", "pages"], 2],
  ["out.csv", ["--with", "title", "--max-depth", "20"], 3],
])("kill -9 loses and repeats nothing in %s %j", async (output, flags, seed) => {
  let [hitsLeft, run] = [Infinity, undefined];
  const site = await serveTree(() => --hitsLeft === 0 && run.child.kill("SIGKILL"));
  const cwd = scratchFolder();
  const args = ["crawl", `${site.origin}/0`, "--state", "state", "-o", output, ...flags];
  for (const hits of [1, ...fc.sample(fc.integer({ min: 60, max: 160 }), { seed, numRuns: 4, unbiased: true })]) {
    hitsLeft = hits;
    run = startDragline(args, { cwd });
    expect((await run.done).status).toBe(null);
  }
  hitsLeft = Infinity;
  expect(await dragline(args, { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("Other runs did"),
  });
  expect(sortedPaths(READERS[output](readLines(cwd, output)))).toEqual(ALL);

  if (!flags.includes("--save")) return;
  expect(filesUnder(cwd, "pages")).toHaveLength(PAGES);
  for (const { url, file } of readLines(cwd, output).map((line) => JSON.parse(line))) {
    expect(readText(cwd, file)).toMatch(new RegExp(`^<title>Page ${pathOf(url).slice(1)}<.*end</a>$`));
  }
});

test.each([
  ["as the state is created", 8, []],
  ["under the state", 100, []],
  ["under the output", 1000, ["--with", "html"]],
])("a disk that fills %s stops the crawl with exit 1, and it resumes", async (_name, kibibytes, flags) => {
  const site = await serve(binaryTree(PAGES, 2, () => "x".repeat(5000)));
  const cwd = scratchFolder();
  const args = ["crawl", `${site.origin}/0`, "--state", "state", "-o", "out.jsonl", ...flags];
  const full = await dragline(args, { cwd, ...diskFullAt(kibibytes) });
  expect(full).toMatchObject({ status: 1, stderr: expect.stringMatching(/^dragline: cannot write .*\n$/) });
  expect((await dragline(args, { cwd })).status).toBe(0);
  expect(sortedPaths(READERS["out.jsonl"](readLines(cwd, "out.jsonl")))).toEqual(ALL);
});
