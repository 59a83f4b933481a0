import { MIMEType } from "node:util";
import { Refusal } from "../../types/refusal.js";
import { head } from "../../types/text.js";
import type { Image } from "../../types/transcript.js";
import { imageOf } from "../image.js";
import type { Download } from "./download.js";

const TEXT = /^text\/|[/+](json|xml|yaml|toml)$|\/(x-)?(javascript|ndjson|sh|yaml)$/;
const UNKNOWN = /^$|\/octet-stream$/;
/** All but tabs and line breaks, and the invisible characters that reorder text or hide some in it. */
const CONTROLS = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069\u{E0000}-\u{E007F}]/gu;

/** What a model can take of a download: its text, or an image. */
export async function contentOf({ url, contentType, bytes }: Download): Promise<string | Image> {
  const { type, charset } = mediaTypeOf(contentType);
  const start = bytes.toString("latin1", 0, 1024);
  if (!TEXT.test(type)) {
    const image = imageOf(bytes, "The file", type.startsWith("image/"));
    if (image) return image;
    if (!UNKNOWN.test(type) || start.includes("\0") || start.startsWith("%PDF")) {
      const what = `${head(type, 80) || "a binary file"}, ${bytes.length} bytes`;
      throw new Refusal("not_text", `That is neither text nor an image (${what}). Download it with bash instead.`);
    }
  }
  const isHtml = /\/x?html\b/.test(type) || (type === "" && /^\s*<(!doctype html|html)/i.test(start));
  const declared = isHtml || type.endsWith("xml") ? declaredIn(start) : undefined;
  const text = decode(bytes, [markOf(start), charset, declared]).replace(/\r\n?/g, "\n");
  // Controls go last, since HTML can spell them as entities.
  return (isHtml ? (await import("./markdown.js")).markdownOf(text, url) : text).replace(CONTROLS, "");
}

function mediaTypeOf(header: string): { type: string; charset?: string } {
  try {
    const { essence, params } = new MIMEType(header.split(",")[0] ?? "");
    return { type: essence, charset: params.get("charset") ?? undefined };
  } catch {
    return { type: "" };
  }
}

function markOf(start: string): string | undefined {
  if (start.startsWith("\xEF\xBB\xBF")) return "utf-8";
  return { "\xFF\xFE": "utf-16le", "\xFE\xFF": "utf-16be" }[start.slice(0, 2)];
}

function declaredIn(start: string): string | undefined {
  return /<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w:.-]+)/i.exec(start)?.[1];
}

/** In the first of these encodings that exists, or else in UTF-8. */
function decode(bytes: Buffer, encodings: (string | undefined)[]): string {
  for (const encoding of encodings.filter(Boolean)) {
    try {
      // Unless it streams, Node reads windows-1252 as Latin-1, which loses quotation marks and the euro sign.
      return new TextDecoder(encoding).decode(bytes, { stream: true });
    } catch {
      // The server named an encoding that there is not.
    }
  }
  return bytes.toString();
}
