import { UsageError } from "dragline";
import { expect, test } from "vitest";
import { crawled, dragline } from "../support/run.ts";
import { binaryTree, respond, serve, typed, withHome } from "../support/site.ts";

const PAGE = `<html lang=en><title> A &amp;\n B </title><meta name=description content=About><meta name=robots content=noarchive>
<link rel=canonical href=/c><meta property=og:title content=OG><script type=application/ld+json>{"@type":"Thing"}</script>
<nav>Menu</nav><main><h1>Head</h1><a href=/x>To <b>x</b></a> <img src=i.png alt=Pic></main>`;
const LIST = "<div class=p><h2> One </h2><a href=1></a><i>a</i><i>b</i></div><div class=p><h2>Two</h2></div>";

test("with adds every extra", async () => {
  const { origin } = await serve({ "/": respond(200, { "x-a": "1" }, PAGE) });
  const extras = ["title", "links", "images", "meta", "headers", "html", "text", "markdown"];
  const { records } = await crawled(origin, { with: extras, content: "main", maxDepth: 0 });
  expect(records).toMatchObject([
    {
      title: "A & B",
      links: [{ url: `${origin}/x`, text: "To x" }],
      images: [{ url: `${origin}/i.png`, text: "Pic" }],
      meta: {
        description: "About",
        canonical: `${origin}/c`,
        language: "en",
        robots: "noarchive",
        openGraph: { title: "OG" },
        jsonLd: [{ "@type": "Thing" }],
      },
      headers: { "x-a": "1" },
      html: PAGE,
      text: expect.stringMatching(/^Head\s+To x$/),
      markdown: `# Head\n\n[To **x**](${origin}/x) ![Pic](${origin}/i.png)`,
    },
  ]);
});

test("--field gives the first match, null, or all matches, and --each a record for each", async () => {
  const { origin } = await serve({ "/": LIST });
  const args = [
    "crawl",
    origin,
    "--max-depth",
    "0",
    "--field",
    "name=h2",
    "--field",
    "link=a@href",
    "--field",
    "tags[]=i",
  ];
  const first = { url: `${origin}/`, name: "One", link: `${origin}/1`, tags: ["a", "b"] };
  expect((await dragline(args)).records()).toMatchObject([first]);
  expect((await dragline([...args, "--each", ".p"])).records()).toMatchObject([
    first,
    { name: "Two", link: null, tags: [] },
  ]);
});

test("ext judges by content, then type, then URL, and HTML is still followed", async () => {
  const site = await serve(
    withHome({
      "/by-content.html": typed("text/plain", "%PDF-1.7\n"),
      "/by-type": typed("text/csv", "a,b"),
      "/by-url.csv": typed("application/octet-stream", "a,b"),
      "/page.pdf": "<!doctype html><title>Not found</title>",
      "/image.pdf": typed("application/pdf", "GIF89a\x01\0\x01\0\0\0"),
    }),
  );
  expect((await crawled(site.origin, { ext: [".pdf", ".csv"] })).paths).toEqual([
    "/by-content.html",
    "/by-type",
    "/by-url.csv",
  ]);
});

test("worker threads give the same records as one thread", async () => {
  const site = await serve(binaryTree(150, 0, (number) => `<h2>${number}</h2>${PAGE.repeat(15)}`));
  const options = { with: ["title", "markdown", "meta"], field: { number: "h2" }, include: "/\\d+$" };
  const [one, several] = [
    await crawled(`${site.origin}/0`, { ...options, threads: 1 }),
    await crawled(`${site.origin}/0`, { ...options, threads: 3 }),
  ];
  expect(one.records).toHaveLength(150);
  expect(several.pages).toEqual(one.pages);
});

test.each([
  [{ field: { a: "p[" } }, "p["],
  [{ field: { a: { each: "li", field: { b: "p[" } } } }, "p["],
  [{ each: "p[", field: { a: "b" } }, "p["],
  [{ follow: "p[" }, "p["],
  [{ content: "p[", with: ["text"] }, "p["],
  [{ exclude: "(" }, "("],
  [{ with: ["titel"] }, "titel"],
  [{ with: ["title"], field: { title: "h1" } }, "title"],
  [{ field: { a: null } }, '"a"'],
  [{ each: "li", field: {} }, "field"],
  [{ format: "csv" }, "output"],
  [{ output: "-", format: "csv" }, "stdout"],
  [{ header: new Headers({ a: "b" }) }, "plain object"],
  [{ state: {} }, "a store"],
  [{ maxPages: Number.NaN }, "NaN"],
  [{ output: "out.xls" }, "out.xls"],
  [{ ca: "missing.pem" }, "missing.pem"],
])("%j is refused before the first request", async (options, cause) => {
  const site = await serve({});
  const error = await crawled(site.origin, options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect([error.message, site.hits]).toEqual([expect.stringContaining(cause), []]);
});

test("a lazily loaded image counts by its real address", async () => {
  const site = await serve({ "/": '<img src="data:," data-src=/real.png alt=Rope>' });
  const { pages, paths } = await crawled(site.origin, { with: ["images"], assets: true });
  expect(pages["/"].images).toEqual([{ url: `${site.origin}/real.png`, text: "Rope" }]);
  expect(paths).toEqual(["/", "/real.png"]);
});
