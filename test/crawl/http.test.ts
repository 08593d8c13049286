import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { crawled } from "../support/run.ts";
import { anchors, answer, endless, hangUp, raw, respond, sequence, serve, withHome } from "../support/site.ts";

const PAGE = "<title>ok</title>";
const TYPE = "Content-Type: text/html\r\n";
const HEAD = `HTTP/1.1 200 OK\r\n${TYPE}Connection: close\r\n`;
const CHUNKED = `Transfer-Encoding: chunked\r\n\r\n11\r\n${PAGE}\r\n0\r\n\r\n`;
const coded = (coding, body) => respond(200, { "content-encoding": coding }, body);

async function recordOf(route, options = {}) {
  const site = await serve({ "/": route });
  const { records } = await crawled(site.origin, { with: ["title"], retries: 0, ...options });
  expect(records).toHaveLength(1);
  return records[0];
}

test.each([
  ["non-ASCII header bytes", raw(`${HEAD}X: \xe9\xff\r\n\r\n${PAGE}`)],
  ["no reason phrase", raw(`HTTP/1.1 200\r\n${TYPE}\r\n${PAGE}`)],
  ["early hints", raw(`HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${HEAD}\r\n${PAGE}`)],
  ["an unasked 100", raw(`HTTP/1.1 100 Continue\r\n\r\n${HEAD}\r\n${PAGE}`)],
  ["bytes past Content-Length", raw(`${HEAD}Content-Length: 17\r\n\r\n${PAGE}surplus`)],
  ["100 kB of headers", raw(`${HEAD}X: ${"x".repeat(100_000)}\r\n\r\n${PAGE}`)],
  ["bare LF line ends", raw(`${HEAD}\r\n${PAGE}`.replaceAll("\r", ""))],
  ["a folded line", raw(`${HEAD}X: a\r\n b\r\n\r\n${PAGE}`)],
  ["control bytes in a value", raw(`${HEAD}X: a\x01b\r\n\r\n${PAGE}`)],
  ["Content-Length with chunks", raw(`${HEAD}Content-Length: 3\r\n${CHUNKED}`)],
  ["a space after a chunk's size", raw(HEAD + CHUNKED.replace("11", "11 "))],
  ["broken header lines", raw(`${HEAD}A b: c\r\nD : e\r\nno colon\r\n\r\n${PAGE}`)],
  ["a repeated Content-Length", raw(`${HEAD}Content-Length: 17\r\nContent-Length: 17, 17\r\n\r\n${PAGE}`)],
  ["gzip", coded("gzip", gzipSync(PAGE))],
  ["gzip with no trailer", coded("GZIP", gzipSync(PAGE).subarray(0, -8))],
  ["text after the gzip trailer", coded("gzip", Buffer.concat([gzipSync(PAGE), Buffer.from("<!-- cached -->")]))],
  ["deflate", coded("deflate", deflateSync(PAGE))],
  ["deflate with no wrapper", coded("deflate", deflateRawSync(PAGE))],
  ["stacked codings", coded("gzip, br", brotliCompressSync(gzipSync(PAGE)))],
  ["an unknown coding", coded("utf-8", PAGE)],
])("reads a reply with %s", async (_name, route) => {
  const record = await recordOf(route);
  expect(record).toMatchObject({ status: 200, title: "ok", bytes: PAGE.length });
  expect(record).not.toHaveProperty("error");
});

test("a coded body may be empty", async () => {
  expect(await recordOf(coded("gzip", ""))).toMatchObject({ status: 200, bytes: 0, title: null });
});

test.each([
  ["no reply", hangUp, "network", null],
  ["another protocol", raw("220 mail ready\r\n\r\n"), "network", null],
  ["a body that stops early", raw(`${HEAD}Content-Length: 99\r\n\r\n${PAGE}`), "network", 200],
  ["chunks that stop early", raw(HEAD + CHUNKED.slice(0, -5)), "network", 200],
  [
    "a corrupt stream",
    coded("gzip", Buffer.concat([gzipSync(PAGE).subarray(0, 10), Buffer.alloc(20, 255)])),
    "decode",
    200,
  ],
  ["plain text that is called gzip", coded("gzip", PAGE), "decode", 200],
  ["a hundred codings", coded(Array(100).fill("gzip").join(), gzipSync(PAGE)), "decode", 200],
  ["a body with no end", endless("text/html", "x".repeat(50_000)), "too-large", 200],
  ["a gzip bomb", coded("gzip", gzipSync(Buffer.alloc(5e6))), "too-large", 200],
  ["status 404", respond(404), "http-status", 404],
  ["a redirect with no Location", respond(302), "http-status", 302],
])("%s is an error record", async (_name, route, error, status) => {
  expect(await recordOf(route, { maxSizeBytes: 100_000 })).toMatchObject({
    error,
    status,
    message: expect.any(String),
  });
});

test.each([
  ["silence", () => {}],
  ["a body that drips", endless("text/html", "x", 10)],
])("the timeout ends %s", async (_name, route) => {
  expect(await recordOf(route, { timeoutMs: 150, ignoreRobots: true })).toMatchObject({ error: "timeout" });
});

test("a body of exactly the size limit is read", async () => {
  expect(await recordOf(PAGE, { maxSizeBytes: PAGE.length })).toMatchObject({ title: "ok" });
  expect(await recordOf(PAGE, { maxSizeBytes: PAGE.length - 1 })).toMatchObject({ error: "too-large" });
});

test("bodies that nothing reads are dropped, and hold no slot", async () => {
  const site = await serve(
    withHome({ "/a.mp4": endless("video/mp4", "x"), "/b": endless("application/pdf", "x"), "/c": "" }),
  );
  const { summary } = await crawled(site.origin, { concurrency: 1 });
  expect(summary).toMatchObject({ done: 4, failed: 0 });
});

test("retries what may pass, after a wait, and nothing else", async () => {
  const site = await serve(
    withHome({
      "/408": sequence(respond(408), PAGE),
      "/500": respond(500),
      "/cut": sequence(raw(`${HEAD}Content-Length: 99\r\n\r\n`), PAGE),
      "/404": respond(404),
      "/403": respond(403),
    }),
  );
  const { pages, summary } = await crawled(site.origin, { retries: 1 });
  expect(site.paths().sort()).toEqual(["/", "/403", "/404", "/408", "/408", "/500", "/500", "/cut", "/cut"]);
  expect(pages).toMatchObject({ "/408": { status: 200 }, "/cut": { bytes: PAGE.length }, "/500": { status: 500 } });
  expect(summary).toMatchObject({ done: 6, failures: { "http-status": 3 } });
  const [first, second] = site.hits.filter((hit) => hit.path === "/500");
  expect(second.at - first.at).toBeGreaterThan(200);
});

test("a GET on a reused socket that closes is sent again, and that is no retry", async () => {
  const used = new WeakSet();
  const site = await serve((request, response) => {
    answer(used.has(request.socket) ? hangUp : anchors("/a", "/b"), request, response);
    used.add(request.socket);
  });
  const { summary } = await crawled(site.origin, { retries: 0, concurrency: 1 });
  expect(summary).toMatchObject({ done: 3, failed: 0 });
  expect(site.paths().length).toBeGreaterThan(3);
});

test.each([
  ["another protocol's greeting", (request) => request.socket.write("SSH-2.0-test\r\n"), "the reply is not HTTP"],
  ["half a head", raw(HEAD), "the connection closed in the middle of the headers"],
  ["nothing", raw(""), "the connection closed with no reply"],
])("the message says that the server sent %s", async (_name, route, message) => {
  expect(await recordOf(route, { ignoreRobots: true })).toMatchObject({ error: "network", message });
});
