import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { crawled } from "../support/run.ts";
import { redirect, respond, serve, slowly, typed } from "../support/site.ts";

const list = (tag, urls) => `<set>${urls.map((url) => `<${tag}><loc>${url}</loc></${tag}>`).join("")}</set>`;

test("follows robots.txt's sitemaps and their indexes, once each, and admits entries like links", async () => {
  const other = await serve({});
  const routes = { "/": "", "/a": "", "/b": "" };
  const site = await serve(routes);
  const at = (...paths) => paths.map((path) => site.origin + path);
  Object.assign(routes, {
    "/robots.txt": `User-agent: *\nDisallow: /secret\nSitemap: ${site.origin}/index`,
    "/index": list("sitemap", at("/index", "/zipped.xml", "/plain.gz", "/missing")),
    "/zipped.xml": respond(200, { "content-encoding": "gzip" }, gzipSync(gzipSync(list("url", at("/a", "/x/../a#b"))))),
    "/plain.gz": typed("application/gzip", [...at("/", "/b", "/secret", "/excluded"), other.origin].join("\n")),
  });
  const { paths, summary } = await crawled(site.origin, { sitemaps: true, exclude: "excluded" });
  expect(paths).toEqual(["/", "/a", "/b"]);
  expect(summary.skips).toEqual({ robots: 1, filter: 1, scope: 1 });
  expect(site.paths().sort()).toEqual(["/", "/a", "/b", "/index", "/missing", "/plain.gz", "/zipped.xml"]);
});

test("falls back on /sitemap.xml, which is no page and may pass the size limit", async () => {
  const routes = { "/": "", "/a": "" };
  const site = await serve(routes);
  routes["/sitemap.xml"] = typed("text/xml", list("url", [`${site.origin}/a`]) + " ".repeat(5000));
  expect((await crawled(site.origin)).paths).toEqual(["/"]);
  expect((await crawled(site.origin, { sitemaps: true, maxSizeBytes: 1000, maxPages: 2 })).paths).toEqual(["/", "/a"]);
});

test("entries are judged by the scope where the seed lands, however slowly it gets there", async () => {
  const routes = { "/": slowly(200, ""), "/a": "", "/b": "" };
  const moved = await serve(routes, { host: "127.0.0.2" });
  routes["/sitemap.xml"] = list("url", [`${moved.origin}/a`]);
  const site = await serve({ "/": redirect(moved.origin), "/sitemap.xml": list("url", [`${moved.origin}/b`]) });
  expect((await crawled(site.origin, { sitemaps: true, allowPrivate: true })).paths).toEqual(["/", "/a", "/b"]);
});

test("a seed that proves to be a folder keeps the entries outside it out of scope", async () => {
  const routes = { "/docs": redirect("/docs/"), "/docs/": slowly(200, ""), "/docs/a": "", "/blog": "" };
  const site = await serve(routes);
  routes["/sitemap.xml"] = list("url", [`${site.origin}/docs/a`, `${site.origin}/blog`]);
  expect((await crawled(`${site.origin}/docs`, { sitemaps: true, scope: "path" })).paths).toEqual([
    "/docs/",
    "/docs/a",
  ]);
});
