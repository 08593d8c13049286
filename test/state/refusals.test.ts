import { createHash } from "node:crypto";
import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "dragline";
import Database from "libsql";
import { expect, test } from "vitest";
import { crawled, dragline, startDragline, until } from "../support/run.ts";
import { binaryTree, filesUnder, readLines, scratchFolder, serve } from "../support/site.ts";

/** Offsets in the header of a SQLite file. */
const [USER_VERSION, PAGE_SIZE] = [60, 4096];

const digestsIn = (folder) =>
  filesUnder(folder).map((file) => [file, createHash("sha256").update(readFileSync(file)).digest("hex")]);

function edit(path, change) {
  const bytes = readFileSync(path);
  change(bytes);
  writeFileSync(path, bytes);
}

function otherDatabase(path) {
  const source = join(scratchFolder(), "other.db");
  const database = new Database(source);
  database.exec("CREATE TABLE notes (text)");
  database.close();
  writeFileSync(path, readFileSync(source));
}

const changed = (options) => (call) => void Object.assign(call.options, options);

test.each([
  ["a text file", ({ options }) => writeFileSync(options.state, "my notes\n"), /crawl\.state.*not a Dragline/],
  ["another program's database", ({ options }) => otherDatabase(options.state), /crawl\.state.*not a Dragline/],
  [
    "a newer version",
    ({ options }) => edit(options.state, (bytes) => bytes.writeUInt32BE(999, USER_VERSION)),
    /crawl\.state.*newer/,
  ],
  ["a state that is cut short", ({ options }) => truncateSync(options.state, 2 * PAGE_SIZE), /crawl\.state.*damaged/],
  [
    "a state that is overwritten",
    ({ options }) => edit(options.state, (bytes) => bytes.fill(7, PAGE_SIZE)),
    /crawl\.state.*damaged/,
  ],
  ["other seeds", (call) => Object.assign(call, { seed: `${call.seed}0` }), /crawl\.state.*other URLs/],
  ["another scope", changed({ scope: "path" }), /crawl\.state.*scope/],
  ["another filter", changed({ exclude: "x" }), /crawl\.state.*exclude/],
  ["other fields", changed({ field: { a: "h2" } }), /crawl\.state.*field/],
  ["other extras", changed({ with: ["title"] }), /crawl\.state.*with/],
  [
    "another output",
    ({ options }) => Object.assign(options, { output: `${options.output}.jsonl` }),
    /crawl\.state.*output/,
  ],
  [
    "a new folder to save in",
    ({ options }) => Object.assign(options, { save: `${options.output}.pages` }),
    /crawl\.state.*save/,
  ],
  ["an output shorter than its mark", ({ options }) => truncateSync(options.output, 10), /out\.jsonl has 10 bytes/],
  ["a missing output", ({ options }) => rmSync(options.output), /out\.jsonl is missing/],
])("%s is refused by name, and no file changes", async (_name, spoil, message) => {
  const site = await serve(binaryTree(10));
  const folder = scratchFolder();
  const options = { state: join(folder, "crawl.state"), output: join(folder, "out.jsonl"), field: { a: "h1" } };
  const call = { seed: `${site.origin}/0`, options };
  await crawled(call.seed, { ...options, maxPages: 3 });
  spoil(call);
  const before = [digestsIn(folder), site.hits.length];

  const error = await crawled(call.seed, options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(message);
  expect([digestsIn(folder), site.hits.length]).toEqual(before);
});

test("a state that is in use is refused, and its crawl goes on", async () => {
  const held = [];
  const site = await serve({ "/": (_request, response) => held.push(response) });
  const cwd = scratchFolder();
  const args = ["crawl", site.origin, "--state", "crawl.state"];
  const first = startDragline(args, { cwd });
  await until(() => held.length > 0);
  expect(await dragline(args, { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^dragline: .*crawl\.state is in use.*\n$/),
  });
  held[0].end();
  expect(await first.done).toMatchObject({ status: 0, lines: [`${site.origin}/`] });
});

test("a refusal within the process that holds the state does not loosen its lock", async () => {
  const held = [];
  const site = await serve({ "/": (_request, response) => (held.push(response) > 1 ? response.end() : undefined) });
  const state = join(scratchFolder(), "crawl.state");
  const first = crawled(site.origin, { state });
  await until(() => held.length > 0);
  await expect(crawled(site.origin, { state })).rejects.toThrow("in use");
  expect((await dragline(["crawl", site.origin, "--state", state])).stderr).toContain("in use");
  held[0].end();
  expect((await first).paths).toEqual(["/"]);
});

test("a program that is refused a killed crawl's state can make the right call next", async () => {
  const site = await serve(binaryTree(100, 20));
  const folder = scratchFolder();
  const [seed, state, output] = [`${site.origin}/0`, join(folder, "crawl.state"), join(folder, "out.jsonl")];
  const killed = startDragline(["crawl", seed, "--state", state, "-o", output]);
  await until(() => site.hits.length > 40);
  killed.child.kill("SIGKILL");
  await killed.done;

  await expect(crawled(seed, { state, output, scope: "path" })).rejects.toThrow("scope");
  await crawled(seed, { state, output });
  const urls = readLines(output).map((line) => JSON.parse(line).url);
  expect([urls.length, new Set(urls).size]).toEqual([100, 100]);
});

test.each([
  " redis://:hunter2@127.0.0.1:1",
  "'redis://:hunter2@127.0.0.1:1'",
  "redis//:hunter2@127.0.0.1:1",
  "valkey:/:hunter2@127.0.0.1:1",
  ":hunter2@127.0.0.1",
  "hunter2@127.0.0.1:6379",
  "localhost:6379/0?crawl=news",
])("the mistyped Redis URL %j does not become a file", async (state) => {
  const [site, cwd] = [await serve({ "/": "" }), scratchFolder()];
  const { status, stderr } = await dragline(["crawl", site.origin, "--state", state], { cwd });
  expect([status, filesUnder(cwd)]).toEqual([2, []]);
  expect(stderr).toContain("starts with redis://");
  expect(stderr).not.toContain("hunter2");
});

test.each(["./localhost:6379", "it's 10:30.state", "me@example.com.state"])("%j is a file's name", async (state) => {
  const [site, cwd] = [await serve({ "/": "" }), scratchFolder()];
  const { status } = await dragline(["crawl", site.origin, "--state", state], { cwd });
  expect([status, filesUnder(cwd)]).toEqual([0, [join(cwd, state)]]);
});
