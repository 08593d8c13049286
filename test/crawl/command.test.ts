import { expect, test } from "vitest";
import { dragline, sortedPaths } from "../support/run.ts";
import { anchors, respond, scratchFolder, serve, withHome } from "../support/site.ts";

test("prints 2xx URLs on stdout, and failures and a summary on stderr", async () => {
  const site = await serve(withHome({ "/a": anchors("/excluded"), "/gone": respond(404) }));
  const { status, lines, stderr } = await dragline(["crawl", site.origin, "--exclude", "excluded"]);
  expect([status, lines]).toEqual([0, [`${site.origin}/`, `${site.origin}/a`]]);
  expect(stderr).toMatch(/\/gone.*404.*\n3 pages.*\nFailed: 1 http-status.*\nSkipped: 1 filter/);
  expect(stderr).not.toMatch(/queued|\r/);
});

test("takes seeds from stdin, and --quiet leaves stderr empty", async () => {
  const site = await serve({ "/a": "<title>A</title>", "/b": "" });
  const input = `${site.origin}/a\n${site.origin}/a#again\n`;
  const run = await dragline(["crawl", `${site.origin}/b`, "--urls", "-", "--with", "title", "--quiet"], { input });
  expect([run.status, run.stderr, sortedPaths(run.records())]).toEqual([0, "", ["/a", "/b"]]);
});

test.each([
  ["nothing could be fetched", respond(404), [], 1, /404/],
  ["the page limit was reached", anchors("/a"), ["--max-pages", "1"], 0, /--max-pages/],
  ["there are no links", "", [], 0, /no links.*--render/],
  ["there are no links and no sitemap", "", ["--sitemaps"], 0, /no links.*try --render\.\n/],
  ["the links are out of scope", anchors("http://other.test/"), [], 0, /scope.*--scope domain/],
  ["--each matches nothing", "", ["--each", ".item", "--field", "name=h2"], 0, /Nothing matched.*\.item/],
])("says so when %s", async (_name, home, flags, status, message) => {
  const site = await serve({ "/": home });
  expect(await dragline(["crawl", site.origin, ...flags])).toMatchObject({
    status,
    stderr: expect.stringMatching(message),
  });
});

test.each([
  ["--no-such-flag", "--no-such-flag"],
  ["ftp://a.test/", "ftp://a.test/"],
  ["--urls missing.txt", "missing.txt"],
  ["--delay 5", "unit"],
  ["--concurrency 0", "--concurrency"],
  ["--header nonsense", "--header"],
  ["--include (", "("],
  ["--field status=h1", "status"],
])("%s is a wrong call: one line, exit 2, no request", async (flags, cause) => {
  const site = await serve({});
  const { status, stdout, stderr } = await dragline(["crawl", site.origin, ...flags.split(" ")], {
    cwd: scratchFolder(),
  });
  expect([status, stdout, site.hits]).toEqual([2, "", []]);
  expect(stderr).toMatch(/^dragline: .*\n$/);
  expect(stderr).toContain(cause);
});

test("--help has examples", async () => {
  const help = await dragline(["crawl", "--help"]);
  expect(help).toMatchObject({ status: 0, stdout: expect.stringMatching(/Examples:\n +dragline crawl/) });
});
