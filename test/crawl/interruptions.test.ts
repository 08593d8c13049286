import { expect, test } from "vitest";
import { CLI, dragline, sortedPaths, startDragline, startNode, until } from "../support/run.ts";
import { anchors, answer, binaryTree, numberedPaths, readLines, scratchFolder, serve } from "../support/site.ts";

/** Presses Ctrl-C while two of ten requests are in flight. */
async function interrupted() {
  const held = [];
  const site = await serve((request, response) =>
    request.url === "/" ? answer(anchors(...numberedPaths(10)), request, response) : held.push(response),
  );
  const cwd = scratchFolder();
  const run = startDragline(["crawl", site.origin, "--ignore-robots", "--concurrency", "2", "-o", "out.txt"], { cwd });
  await until(() => held.length === 2);
  run.child.kill("SIGINT");
  await until(() => run.output.stderr.includes("Ctrl-C again"));
  return { ...run, site, held, cwd };
}

test("Ctrl-C finishes what is in flight, starts nothing, and flushes", async () => {
  const { done, site, held, cwd } = await interrupted();
  for (const response of held) response.end();
  expect(await done).toMatchObject({ status: 1, stderr: expect.stringContaining("Stopped with 8 still queued") });
  expect(sortedPaths(readLines(cwd, "out.txt"))).toEqual(["/", "/0", "/1"]);
  expect(site.hits).toHaveLength(3);
});

test("a second Ctrl-C exits at once", async () => {
  const { child, done } = await interrupted();
  child.kill("SIGINT");
  expect((await done).status).toBe(130);
});

test("a closed stdout stops the crawl with no stack trace", async () => {
  const site = await serve(binaryTree(Infinity, 5));
  const { child, output, done } = startDragline(["crawl", `${site.origin}/0`]);
  await until(() => output.stdout !== "");
  child.stdout.destroy();
  expect(await done).toMatchObject({ status: 0, stderr: "" });
});

test("a worker thread that dies fails its own page, and the rest goes on", async () => {
  const site = await serve(binaryTree(30));
  const cwd = scratchFolder({
    "fatal.js": `export default (crawler) => crawler.onResponse((page) => {
      if (page.url.endsWith("/20")) process.exit(7);
      for (const link of page.links) page.visit(link.url);
      page.emit({ url: page.url });
    });`,
  });
  const run = await dragline(["crawl", `${site.origin}/0`, "--script", "fatal.js", "--threads", "2"], { cwd });
  expect(sortedPaths(run.records())).toEqual(
    numberedPaths(30)
      .filter((path) => path !== "/20")
      .sort(),
  );
  expect(run).toMatchObject({ status: 1, stderr: expect.stringMatching(/\/20.*thread.*died/) });
  expect(site.paths()).toHaveLength(30);
});

test("one Ctrl-C that a parent process passes on as well is not taken for two", async () => {
  const held = [];
  const site = await serve((_request, response) => held.push(response));
  const echo = `process.once("SIGINT", () => process.kill(process.pid, "SIGINT"))`;
  const run = startNode(["--import", `data:text/javascript,${echo}`, CLI, "crawl", site.origin, "--ignore-robots"]);
  await until(() => held.length === 1);
  run.child.kill("SIGINT");
  await until(() => run.output.stderr.includes("Ctrl-C again"));
  held[0].end();
  expect(await run.done).toMatchObject({ status: 0, lines: [`${site.origin}/`] });
});
