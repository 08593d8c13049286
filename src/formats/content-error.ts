/** Bytes that cannot be read, or that pass a limit. It fails their page and nothing else. */
export class ContentError extends Error {
  readonly code: "decode" | "too-large";

  constructor(code: "decode" | "too-large", message: string) {
    super(message);
    this.code = code;
  }
}

export function tooLarge(maxBytes: number): ContentError {
  return new ContentError("too-large", `the body is larger than the limit of ${maxBytes} bytes`);
}
