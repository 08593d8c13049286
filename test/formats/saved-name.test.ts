import { sep } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { savedName } from "../../src/extract/plugins/save.ts";
import { forAll, textOf } from "../support/property.ts";

const nameOf = (url, capture = {}, init = undefined) => savedName({ task: { url, init }, ...capture }, ".html");
const PIECES = [
  ..."/aA.?:*é",
  "/",
  "..",
  "%2F",
  "%2e%2e",
  "%5C",
  "%00",
  "%1B",
  "%",
  "con",
  "index.html",
  "😀".repeat(90),
];
const urls = textOf(PIECES, 10).map((path) => new URL(`http://a.test:81/${path}`).href);

test("a name stays in its host's folder, and suits any file system", () => {
  forAll(2000, urls, (url) => {
    const [host, ...parts] = nameOf(url).split(sep);
    expect(host).toBe("a.test_81");
    for (const part of parts) {
      expect(part).toMatch(/^(?!con(?:\.|$))[\p{L}\p{N}_-]+(?:\.html)?$/u);
      expect(Buffer.byteLength(part)).toBeLessThanOrEqual(255);
    }
  });
});

test("names differ even where case is folded, and none is another's folder", () => {
  forAll(200, fc.uniqueArray(urls, { minLength: 20 }), (list) => {
    const names = list.map((url) => nameOf(url).toLowerCase());
    expect(new Set(names).size).toBe(list.length);
    expect(names.filter((name) => names.some((other) => other.startsWith(name + sep)))).toEqual([]);
  });
});

test("the scheme, the request's body and the capture tell names apart", () => {
  const url = "http://a.test/page";
  const names = [
    nameOf(url),
    nameOf("https://a.test/page"),
    nameOf(url, {}, { method: "POST", body: "YQ==" }),
    nameOf(url, {}, { method: "POST", body: "Yg==" }),
    nameOf(url, { timestamp: "2024-01-01T00:00:00Z", digest: "A" }),
    nameOf(url, { timestamp: "2024-01-01T00:00:00Z", digest: "B" }),
  ];
  expect(new Set(names).size).toBe(names.length);
});

test("a host made of dots cannot leave the folder", () => {
  expect(nameOf("http://../x").split(sep)[0]).not.toMatch(/^\.+$/);
});
