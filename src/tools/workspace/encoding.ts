import { isUtf8 } from "node:buffer";

/**
 * A file's text as units that turn back into exactly its bytes, valid or not: a character for each byte, or in UTF-16
 * for each two. Changes are spliced into these.
 */
export interface TextFile {
  encoding: "UTF-8" | "UTF-16" | "Latin-1";
  hasBom: boolean;
  /** Without the BOM. */
  units: string;
  /** `undefined` if the encoding lacks one of the text's characters. */
  encode(text: string): string | undefined;
  decode(units: string): string;
  /** With the file's BOM. */
  bytes(units: string): Buffer;
}

const UTF8_SEQUENCE = /[\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\xF0-\xF4][\x80-\xBF]{3}/g;

/** `undefined` for a binary file. Any other encoding is taken for Latin-1, in which every byte is a character. */
export function textFileOf(bytes: Buffer): TextFile | undefined {
  const mark = /^(\xEF\xBB\xBF|\xFF\xFE|\xFE\xFF)?/.exec(bytes.toString("latin1", 0, 3))?.[0] ?? "";
  const body = bytes.subarray(mark.length);
  const isWide = mark.length === 2;
  if (isWide && body.length % 2 === 1) return undefined;
  const ordered = (some: Buffer): Buffer => (mark === "\xFE\xFF" ? Buffer.from(some).swap16() : some);
  const storage = isWide ? "utf16le" : "latin1";
  const units = ordered(body).toString(storage);
  // Git's test: a NUL near the start.
  if (units.slice(0, 8000).includes("\0")) return undefined;

  const file = {
    units,
    hasBom: mark !== "",
    decode: (some: string) => some,
    bytes: (some: string) => Buffer.concat([Buffer.from(mark, "latin1"), ordered(Buffer.from(some, storage))]),
  };
  if (isWide) return { ...file, encoding: "UTF-16", encode: (text) => text };
  if (!file.hasBom && !isUtf8(body) && !isMostlyUtf8(units)) {
    return { ...file, encoding: "Latin-1", encode: (text) => (/[\u0100-\uFFFF]/.test(text) ? undefined : text) };
  }
  return {
    ...file,
    encoding: "UTF-8",
    encode: (text) => Buffer.from(text).toString("latin1"),
    decode: (some) => Buffer.from(some, "latin1").toString(),
  };
}

/** Other encodings hold valid sequences only by chance, so these must be most of what is not ASCII. */
function isMostlyUtf8(units: string): boolean {
  const high = units.replace(/[^\x80-\xFF]+/g, "").length;
  const valid = units.length - units.replace(UTF8_SEQUENCE, "").length;
  return valid >= 0.75 * high;
}
