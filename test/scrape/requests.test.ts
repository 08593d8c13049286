import { Crawler } from "dragline";
import { expect, test } from "vitest";
import { collect } from "../support/run.ts";
import { answer, echo, hangUp, redirect, respond, serve, slowly } from "../support/site.ts";

const FORM = "application/x-www-form-urlencoded";

/** What the server got from the requests that `act` makes on a page of this HTML. */
async function echoed(act, html = "", routes = {}) {
  const site = await serve((request, response) =>
    answer(request.url === "/" && request.method === "GET" ? html : (routes[request.url] ?? echo), request, response),
  );
  const crawler = new Crawler({ concurrency: 1 }).onResponse((page) =>
    page.request.depth ? page.emit(page.json()) : act(page),
  );
  return collect(crawler.stream(site.origin));
}

const partsOf = async ({ body, headers }) => Object.fromEntries(await new Response(body, { headers }).formData());

test.each([
  [{ form: { a: "é &", b: [1, 2], c: undefined } }, "POST", FORM, "a=%C3%A9+%26&b=1&b=2"],
  [{ json: { a: "é" } }, "POST", "application/json", '{"a":"é"}'],
  [{ method: "put", body: "raw", headers: { "Content-Type": "text/x" } }, "PUT", "text/x", "raw"],
  [{ json: 1, headers: { "Content-Type": "application/x+json" } }, "POST", "application/x+json", "1"],
  [{ method: "POST" }, "POST", undefined, ""],
])("%j is sent as given", async (init, method, type, body) => {
  const [got] = await echoed((page) => page.visit("/echo", init));
  expect([got.method, got.headers["content-type"], got.body]).toEqual([method, type, body]);
});

test("a multipart body is one that a standard parser reads", async () => {
  const file = { filename: 'a"\r\n.txt', content: Buffer.from("--x\r\né"), contentType: "text/plain" };
  const [got] = await echoed((page) => page.visit("/echo", { multipart: { note: "é", file } }));
  const parts = await partsOf(got);
  expect([parts.note, parts.file.type, await parts.file.text()]).toEqual(["é", "text/plain", "--x\r\né"]);
});

test("HEAD gives headers and no body", async () => {
  const site = await serve({ "/": respond(200, { "content-length": 4 }, "body") });
  const crawler = new Crawler().onResponse((page) => page.emit([page.headers["content-length"], page.text()]));
  expect(await collect(crawler.stream({ url: site.origin, method: "HEAD" }))).toEqual([["4", ""]]);
});

test("method and body are part of a request's identity, and revisit overrides it", async () => {
  const inits = [{}, {}, { body: "a" }, { body: "a" }, { body: "b" }, { method: "PUT", body: "a" }, { revisit: true }];
  const got = await echoed((page) => inits.map((init) => page.visit("/echo", init)));
  expect(got.map(({ method, body }) => method + body).sort()).toEqual(["GET", "GET", "POSTa", "POSTb", "PUTa"]);
});

test.each([
  [301, "GET", "", undefined],
  [302, "GET", "", undefined],
  [303, "GET", "", undefined],
  [307, "POST", "a=1", FORM],
  [308, "POST", "a=1", FORM],
])("after %i a POST is a %s", async (status, ...expected) => {
  const [got] = await echoed((page) => page.visit("/old", { form: { a: 1 } }), "", {
    "/old": redirect("/new", status),
  });
  expect([got.method, got.body, got.headers["content-type"]]).toEqual(expected);
});

test.each([
  ["a 500", respond(500)],
  ["a reused socket that closes", hangUp],
])("a POST is not sent again after %s", async (_name, route) => {
  const site = await serve({ "/": route });
  expect(await new Crawler().run({ url: site.origin, form: { a: 1 } })).toMatchObject({ failed: 1 });
  expect(site.paths()).toEqual(["/"]);
});

test.each([
  [
    "hidden inputs, with fields over its own",
    "<form method=POST action=/in><input type=hidden name=t value=1><input name=q value=old></form>",
    "POST /in t=1&q=new",
  ],
  ["no action", "<form method=post></form>", "POST / q=new"],
  ["GET, in place of the action's query", "<form action='/find?old'></form>", "GET /find?q=new "],
  [
    "only what is checked and enabled",
    "<form><input type=checkbox name=a checked><input type=radio name=b><input name=c disabled></form>",
    "GET /?a=on&q=new ",
  ],
  [
    "selects and text areas",
    "<form><select name=a><option>1<option selected value=2></select><textarea name=b>x\ny</textarea></form>",
    "GET /?a=2&b=x%0D%0Ay&q=new ",
  ],
  [
    "the first button, and controls outside",
    "<form id=f><button name=a value=1></button><button name=b></button></form><input form=f name=c>",
    "GET /?a=1&c=&q=new ",
  ],
  ["an image button", "<form><input type=image name=go><button name=b></button></form>", "GET /?go.x=0&go.y=0&q=new "],
])("submit sends a form with %s", async (_name, html, expected) => {
  const [{ method, url, body }] = await echoed((page) => page.submit("form", { q: "new" }), html);
  expect(`${method} ${url} ${body}`).toBe(expected);
});

test.each([
  ["shift_jis", "<form action=/in>", "/in?q=%93%FA+%26"],
  ["shift_jis", "<form action=/in method=post>", "/inq=%93%FA+%26"],
  ["shift_jis", "<form action=/in accept-charset='nope UTF-8'>", "/in?q=%E6%97%A5+%26"],
  ["windows-1252", "<form action=/in>", "/in?q=%26%2326085%3B+%26"],
])("on a page in %s, %s is encoded as a browser does", async (charset, html, expected) => {
  const page = respond(200, { "content-type": `text/html; charset=${charset}` }, html);
  const [{ url, body }] = await echoed((page) => page.submit("form", { q: "日 &" }), page);
  expect(url + body).toBe(expected);
});

test("submit obeys the form's enctype", async () => {
  const html = "<form method=post enctype=multipart/form-data><input name=t value=1><input type=file name=f></form>";
  const [got] = await echoed((page) => page.submit("form", { f: { filename: "a.txt", content: "x" } }), html);
  expect(await partsOf(got)).toMatchObject({ t: "1", f: { name: "a.txt", size: 1 } });
});

test.each([
  [{ headers: { a: "b\r\nc: d" } }, /line break/],
  [{ method: "GET /x" }, /not an HTTP method/],
  [{ form: {}, json: {} }, /only one/],
  [{ lable: "x" }, /lable/],
])("the request %j is refused", async (init, message) => {
  const site = await serve({});
  await expect(new Crawler().run({ url: site.origin, ...init })).rejects.toThrow(message);
  expect(site.hits).toEqual([]);
});

test("cookies can be set and read", async () => {
  const site = await serve({ "/": respond(200, { "set-cookie": "theirs=2" }) });
  const crawler = new Crawler();
  expect(crawler.cookies.set(site.origin, "mine=1")).toBe(true);
  expect(crawler.cookies.set(site.origin, "foreign=1; Domain=other.test")).toBe(false);
  await crawler.run(site.origin);
  expect([site.pageHits()[0].headers.cookie, crawler.cookies.get(site.origin)]).toEqual(["mine=1", "mine=1; theirs=2"]);
});

test("timings cover the wait for the headers and for the body", async () => {
  const site = await serve({
    "/": slowly(50, (_request, response) => response.write("x", () => setTimeout(() => response.end(), 50))),
  });
  const [timings] = await collect(new Crawler().onResponse((page) => page.emit(page.timings)).stream(site.origin));
  expect(timings.firstByteMs).toBeGreaterThan(Math.max(45, timings.connectMs));
  expect(timings.totalMs).toBeGreaterThanOrEqual(Math.max(90, timings.firstByteMs));
});

test.each(["form", "multipart"])("an object in a %s field is refused by name", async (kind) => {
  const site = await serve({ "/": "" });
  await expect(new Crawler().run({ url: site.origin, [kind]: { since: new Date(0) } })).rejects.toThrow(
    'field "since"',
  );
  expect(site.hits).toEqual([]);
});
