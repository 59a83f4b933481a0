import { crc32, deflateSync } from "node:zlib";
import type { Image } from "../../src/types/transcript.js";

function chunk(type: string, data: Buffer) {
  const whole = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  whole.writeUInt32BE(data.length);
  whole.writeUInt32BE(crc32(whole.subarray(4, -4)), whole.length - 4);
  return whole;
}

/** A black PNG. `level` 0 leaves it uncompressed, at one bit for each pixel. */
export function png(width = 8, height = 8, level = 6) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  const rows = deflateSync(Buffer.alloc((Math.ceil(width / 8) + 1) * height), { level });
  const chunks = [chunk("IHDR", header), chunk("IDAT", rows), chunk("IEND", Buffer.alloc(0))];
  return Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks]);
}

export const image = (bytes = png()): Image => ({ mediaType: "image/png", data: bytes.toString("base64") });
