import { imageDimensionsFromData } from "image-dimensions";
import type { Message } from "./sdk.js";

/** Anthropic's rule of thumb. Providers scale a large image down, so its cost has a ceiling. */
const PIXELS_PER_TOKEN = 750;
const TOKENS = { least: 85, most: 1600 };
/** Enough base64 to hold the header of nearly any image. */
const HEADER_CHARS = 100_000;

/** An estimate for an image in base64. */
export function imageTokens(data: string): number {
  const size = imageDimensionsFromData(Buffer.from(data.slice(0, HEADER_CHARS), "base64"));
  const tokens = size ? Math.ceil((size.width * size.height) / PIXELS_PER_TOKEN) : TOKENS.most;
  return Math.min(Math.max(tokens, TOKENS.least), TOKENS.most);
}

/** The base64 of each image in these messages. */
export function imagesIn(prompt: readonly Message[]): string[] {
  return prompt.flatMap(({ role, content }) => {
    if (role !== "user" && role !== "tool") return [];
    return content.flatMap((part) => {
      if (part.type === "file") return String(part.data);
      if (part.type !== "tool-result" || part.output.type !== "content") return [];
      return part.output.value.flatMap((item) => (item.type === "image-data" ? item.data : []));
    });
  });
}
