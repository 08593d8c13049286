import fc from "fast-check";

/** Checks a property on the same cases every time. */
export const forAll = (numRuns, ...arbitrariesAndCheck) =>
  fc.assert(fc.property(...arbitrariesAndCheck), { seed: 9309, numRuns });

/** Text made of up to `maxLength` of these pieces. */
export const textOf = (pieces, maxLength = 6) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));

export const pieceSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 8 });

/** Cuts bytes into pieces, going round `sizes`. */
export function split(bytes, sizes) {
  const pieces = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length) {
    pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}
