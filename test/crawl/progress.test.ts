import { expect, test } from "vitest";
import { progressLine } from "../../src/cli/terminal.ts";
import { CLI, startNode, until } from "../support/run.ts";
import { respond, serve, withHome } from "../support/site.ts";

const EARLIER = { done: 0, queued: 100, failed: 0, elapsedMs: 0 };

test.each([
  ["the queue grows", { queued: 5000 }, "1,200 done, 5,000 queued, 3 failed, 120 pages/s"],
  ["the queue shrinks", { queued: 50 }, "1,200 done, 50 queued, 3 failed, 120 pages/s, about 10 s left"],
  [
    "the total is known",
    { queued: 5000, total: 12_000 },
    "1,200 done, 5,000 queued, 3 failed, 120 pages/s, about 1 min 30 s left",
  ],
])("the progress line while %s", (_name, counts, line) => {
  expect(progressLine({ done: 1200, failed: 3, elapsedMs: 10_000, ...counts }, EARLIER)).toBe(line);
});

test("a terminal gets a live line, which is erased before the summary", async () => {
  const held = [];
  const site = await serve(withHome({ "/gone": respond(404), "/held": (_request, response) => held.push(response) }));
  const { output, done } = startNode([
    "--import",
    "data:text/javascript,process.stderr.isTTY=true",
    CLI,
    "crawl",
    site.origin,
  ]);
  await until(() => held.length > 0 && output.stderr.includes("2 done, 1 queued, 1 failed"));
  held[0].end();
  const { stderr } = await done;
  expect(stderr.split("\r\x1b[K").at(-1)).toMatch(/3 pages.*\nFailed: 1 http-status\.\n$/);
  expect(stderr.split("\r\x1b[K").at(-1)).not.toContain("pages/s");
});

test("the line comes straight back below each URL that is printed", async () => {
  const held = [];
  const hold = (_request, response) => held.push(response);
  const site = await serve(withHome({ "/a": hold, "/b": hold }));
  // With the redraws ended, only the printing can bring the line back.
  const setUp = `process.stderr.isTTY = process.stdout.isTTY = true;
    const { setInterval } = globalThis;
    globalThis.setInterval = (draw, ms) => setInterval(() => frozen || draw(), ms);
    let frozen = false;
    process.on("SIGUSR2", () => { frozen = true; console.log("frozen"); });`;
  const args = ["--import", `data:text/javascript,${encodeURIComponent(setUp)}`, CLI, "crawl", site.origin];
  const { child, output } = startNode(args, { shell: "exec 2>&1" });
  await until(() => held.length === 2 && output.stdout.includes("queued"));
  child.kill("SIGUSR2");
  await until(() => output.stdout.includes("frozen"));
  held[0].end();
  await expect.poll(() => output.stdout).toMatch(/\/[ab]\n\r.\[K\d done, \d queued[^\r]*$/);
});
