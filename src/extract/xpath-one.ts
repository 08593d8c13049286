import type { Options } from "fontoxpath";

// XPath 1.0, which browsers, colly and Scrapy speak, takes the first of several nodes where a function wants one value.
// 3.1 calls that a type error, so `contains(text(), "Next")` would fail on any element with two runs of text.

const NAMESPACE = "urn:dragline:xpath-1";
const STANDARD_NAMESPACE = "http://www.w3.org/2005/xpath-functions";
const MAX_CONCAT_ARITY = 12;

/** Each function with what its arguments are converted to. A node is taken as it is. */
const SIGNATURES: [name: string, ...parameters: ("string" | "number" | "")[]][] = [
  ["string", "string"],
  ["normalize-space", "string"],
  ["string-length", "string"],
  ["lower-case", "string"],
  ["upper-case", "string"],
  ["contains", "string", "string"],
  ["starts-with", "string", "string"],
  ["ends-with", "string", "string"],
  ["matches", "string", "string"],
  ["substring-before", "string", "string"],
  ["substring-after", "string", "string"],
  ["substring", "string", "number"],
  ["substring", "string", "number", "number"],
  ["translate", "string", "string", "string"],
  ["number", "number"],
  ["name", ""],
  ["local-name", ""],
];
for (let arity = 2; arity <= MAX_CONCAT_ARITY; arity++) SIGNATURES.push(["concat", ...Array(arity).fill("string")]);

function declaration([name, ...parameters]: (typeof SIGNATURES)[number]): string {
  const variables = parameters.map((_, index) => `$p${index}`);
  const values = parameters.map((convert, index) => `${convert}($p${index}[1])`);
  return `declare %public function one:${name}(${variables}) { ${name}(${values}) };`;
}

let isRegistered = false;

/** The options that make an expression call functions that take the first node, in place of the standard ones. */
export function firstNodeFunctions(fontoxpath: typeof import("fontoxpath")): Options {
  if (!isRegistered) {
    fontoxpath.registerXQueryModule(`module namespace one = "${NAMESPACE}"; ${SIGNATURES.map(declaration).join(" ")}`);
    fontoxpath.finalizeModuleRegistration();
    isRegistered = true;
  }
  return {
    moduleImports: { one: NAMESPACE },
    functionNameResolver({ prefix, localName }, arity) {
      const isReplaced = SIGNATURES.some(([name, ...parameters]) => name === localName && parameters.length === arity);
      // Null leaves a prefixed name to fontoxpath.
      return prefix ? (null as never) : { localName, namespaceURI: isReplaced ? NAMESPACE : STANDARD_NAMESPACE };
    },
  };
}
