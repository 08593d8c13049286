import { looksLikeHtml } from "../formats/media-type.ts";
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

export const canonicalExtension = (extension: string): string => ALIASES[extension] ?? extension;

/** What the bytes alone say, if they are a format with a signature. */
export async function kindByContent(source: Buffer | string): Promise<string | undefined> {
  const { fileTypeFromBuffer, fileTypeFromFile } = await import("file-type");
  const found = await (typeof source === "string" ? fileTypeFromFile(source) : fileTypeFromBuffer(source)).catch(
    () => undefined,
  );
  const isText = typeof source !== "string" && !/[^\t\n\f\r -\xff]/.test(source.toString("latin1", 0, 512));
  // "cfb" is the container of several old Office formats.
  return !found || found.ext === "cfb" || (isText && !TEXT_FORMATS.test(found.ext))
    ? undefined
    : canonicalExtension(`.${found.ext.toLowerCase()}`);
}

/** A body's extension, such as `.pdf`: by its content, then its type, then its URL. It is a promise unless it is HTML. */
export function kindOf(content: Content): string | Promise<string> {
  const { start } = content.response;
  const source = content.path ?? (start ? asBuffer(start) : content.bytes);
  return typeof source !== "string" && looksLikeHtml(source) ? ".html" : kindOfOther(source, content);
}

async function kindOfOther(source: Buffer | string, { mediaType, response }: Content): Promise<string> {
  const byContent = await kindByContent(source);
  if (byContent && !(byContent === ".xml" && /svg|xhtml/.test(mediaType))) return byContent;
  const { default: mime } = await import("mime");
  const byUrl = /\.([a-z\d]{1,8})$/i.exec(URL.parse(response.task.url)?.pathname ?? "")?.[1].toLowerCase();
  const isVague =
    mediaType === "application/octet-stream" ||
    (mediaType === "text/plain" && mime.getType(byUrl ?? "")?.startsWith("text/") && byUrl !== "html");
  const byType = isVague ? undefined : mediaType.endsWith("javascript") ? "js" : mime.getExtension(mediaType);
  return canonicalExtension(`.${byType ?? byUrl ?? "bin"}`);
}
