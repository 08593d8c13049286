/** The name of one file of a series, whose name has `{n}` in it. */
export const numberedName = (name: string, number: number): string =>
  name.replaceAll("{n}", String(number).padStart(5, "0"));
