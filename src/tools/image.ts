import { imageDimensionsFromData } from "image-dimensions";
import { Refusal } from "../types/refusal.js";
import type { Image } from "../types/transcript.js";

/** The strictest provider takes 5 MiB of base64, and 8,000 pixels a side. */
const IMAGE_LIMITS = { bytes: 3.75 * 1024 * 1024, pixels: 8000 };

export const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

/** A file that was cut short still has a sound header. */
const IS_WHOLE: Record<string, (bytes: Buffer) => boolean> = {
  png: (bytes) => bytes.includes("IEND"),
  jpeg: (bytes) => bytes.lastIndexOf("ffd9", undefined, "hex") > bytes.lastIndexOf("ffda", undefined, "hex"),
  gif: (bytes) => bytes.subarray(-16).includes(0x3b),
  webp: (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length,
};

/** The bytes as an image for a model, or `null` if they neither are one nor claim to be. Refuses one that cannot be sent. */
export function imageOf(bytes: Buffer, name: string, isClaimed = IMAGE_NAME.test(name)): Image | null {
  const { type, width = 0, height = 0 } = imageDimensionsFromData(bytes) ?? {};
  if (!type && !isClaimed) return null;
  const isWhole = IS_WHOLE[type ?? ""];
  if (type && !isWhole) {
    throw new Refusal("bad_image", `${name} is ${type.toUpperCase()}. Convert it to PNG, JPEG, GIF or WebP.`);
  }
  if (!isWhole?.(bytes) || width * height === 0) {
    throw new Refusal("bad_image", `${name} is not a whole PNG, JPEG, GIF or WebP image. It may be corrupt.`);
  }
  if (bytes.length > IMAGE_LIMITS.bytes || Math.max(width, height) > IMAGE_LIMITS.pixels) {
    const size = `${width}×${height} pixels and ${(bytes.length / 2 ** 20).toFixed(1)} MiB`;
    const most = `${IMAGE_LIMITS.pixels} pixels a side and ${IMAGE_LIMITS.bytes / 2 ** 20} MiB`;
    throw new Refusal("image_too_large", `${name} has ${size}, and an image may have ${most}. Scale it down.`);
  }
  return { mediaType: `image/${type}`, data: bytes.toString("base64") };
}
