import fc from "fast-check";
import { expect, test } from "vitest";
import { pageRank } from "../../src/formats/pagerank.ts";
import { anchors, redirect } from "../support/site.ts";
import { crawlInto } from "./support.ts";

/** PageRank with no iteration: solves (I - 0.85 M) r = 0.15 / n by Gauss-Jordan elimination. */
function solve(links) {
  const size = links.length;
  const share = (from, to) => (links[from].length === 0 ? 1 / size : links[from].includes(to) / links[from].length);
  const rows = links.map((_, to) => [...links.map((_, from) => (from === to) - 0.85 * share(from, to)), 0.15 / size]);
  // The matrix is diagonally dominant by columns, so it needs no pivoting.
  for (const [index, pivot] of rows.entries()) {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[index] / pivot[index];
      for (let column = index; column <= size; column++) row[column] -= factor * pivot[column];
    }
  }
  return rows.map((row, index) => row[size] / row[index]);
}

const closeTo = (ranks) => ranks.map((rank) => expect.closeTo(rank, 8));

test("matches a linear solve on graphs with dangling nodes", () => {
  const graphs = fc
    .integer({ min: 1, max: 40 })
    .chain((size) =>
      fc.array(fc.uniqueArray(fc.nat(size - 1), { maxLength: 4 }), { minLength: size, maxLength: size }),
    );
  fc.assert(
    fc.property(graphs, (links) => void expect([...pageRank(links)]).toEqual(closeTo(solve([...links])))),
    { seed: 1, examples: [[[[1], [], [1, 0], []]]] },
  );
  expect(pageRank([])).toHaveLength(0);
});

test("a site's ranks follow redirects, count a link once, and leave out self-links and broken links", async () => {
  const { rows } = await crawlInto({
    "/": anchors("/", "/a", "/b", "/to-b", "/gone", "https://elsewhere.example/"),
    "/a": anchors("/far-from-c", "/"),
    "/b": `<meta http-equiv=refresh content="0; url=/d">`,
    "/c": anchors("/to-b", "/to-c"),
    "/d": "dangling",
    "/to-b": redirect("/b"),
    "/far-from-c": redirect("/to-c"),
    "/to-c": redirect("/c"),
  });
  const ranks = rows("SELECT pagerank, inlinks FROM ranks JOIN urls ON id = url_id ORDER BY url");
  expect(ranks.map(([rank]) => rank)).toEqual(closeTo(solve([[1, 2], [3, 0], [4], [2], []])));
  expect(ranks.map(([, inlinks]) => inlinks)).toEqual([1, 1, 2, 1, 1]);
});
