import { closeSync, openSync, readSync } from "node:fs";
import { isHtmlType, isXmlType, looksLikeHtml } from "../formats/media-type.ts";
import { asBuffer, type Content } from "./content.ts";

const ALIASES: Record<string, string> = {
  ".jpeg": ".jpg",
  ".htm": ".html",
  ".xhtml": ".html",
  ".tiff": ".tif",
  ".markdown": ".md",
};
/** Formats that are text themselves. Any other signature at the start of plain text is chance, as in "BMW". */
const TEXT_FORMATS = /^(?:pdf|rtf|ps|eps|xml|ics|vcf|vtt)$/;

const SNIFFED_BYTES = 1024;

export const canonicalExtension = (extension: string): string => ALIASES[extension] ?? extension;

/** What the bytes alone say, if they are a format with a signature. `path` has all of a body that is on disk. */
export async function kindByContent(start: Buffer, path?: string): Promise<string | undefined> {
  const { fileTypeFromBuffer, fileTypeFromFile } = await import("file-type");
  const found = await (path ? fileTypeFromFile(path) : fileTypeFromBuffer(start)).catch(() => undefined);
  const isText = !/[^\t\n\f\r -\xff]/.test(start.toString("latin1", 0, 512));
  // "cfb" is the container of several old Office formats.
  return !found || found.ext === "cfb" || (isText && !TEXT_FORMATS.test(found.ext))
    ? undefined
    : canonicalExtension(`.${found.ext.toLowerCase()}`);
}

/** A body's extension, such as `.pdf`: by its content, then its type, then its URL. It is a promise unless it is HTML. */
export function kindOf(content: Content): string | Promise<string> {
  const { start } = content.response;
  const bytes = content.path ? readStart(content.path) : start ? asBuffer(start) : content.bytes;
  return isHtml(bytes, content.mediaType) ? ".html" : kindOfOther(bytes, content);
}

/** Markdown and XML may well start with `<p>` or `<table>`. Under their types, only a whole document is HTML. */
function isHtml(start: Buffer, mediaType: string): boolean {
  if (!looksLikeHtml(start)) return false;
  const isOtherText = !isHtmlType(mediaType) && (mediaType.startsWith("text/") || isXmlType(mediaType));
  return !isOtherText || /<(?:!doctype\s+)?html[\s>]/i.test(start.toString("latin1", 0, SNIFFED_BYTES));
}

function readStart(path: string): Buffer {
  const start = Buffer.alloc(SNIFFED_BYTES);
  const file = openSync(path, "r");
  try {
    return start.subarray(0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}

async function kindOfOther(start: Buffer, { mediaType, response, path }: Content): Promise<string> {
  const byContent = await kindByContent(start, path);
  if (byContent && !(byContent === ".xml" && /svg|xhtml/.test(mediaType))) return byContent;
  const { default: mime } = await import("mime");
  const byUrl = /\.([a-z\d]{1,8})$/i.exec(URL.parse(response.task.url)?.pathname ?? "")?.[1].toLowerCase();
  const isVague =
    mediaType === "application/octet-stream" ||
    (mediaType === "text/plain" && mime.getType(byUrl ?? "")?.startsWith("text/") && byUrl !== "html");
  const byType = isVague ? undefined : mediaType.endsWith("javascript") ? "js" : mime.getExtension(mediaType);
  return canonicalExtension(`.${byType || byUrl || "bin"}`);
}
