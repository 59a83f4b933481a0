import type { Upload } from "../../src/server/wire";
import { randomId } from "../api/repeats";

// The server has the last word on these limits. Checking them here tells the person at once, and names the file.

const MIB = 2 ** 20;
const MOST = { files: 20, totalBytes: 16 * MIB, imageBytes: 3.75 * MIB, pixels: 8000 };
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;

export interface Attachment extends Upload {
  id: string;
  /** Set for an image. */
  mediaType?: string;
}

function mib(bytes: number): string {
  return `${Number((bytes / MIB).toFixed(2))} MiB`;
}

async function faultOfImage(file: File): Promise<string | undefined> {
  if (file.size > MOST.imageBytes) {
    return `has ${mib(file.size)}, and an image may have ${mib(MOST.imageBytes)}. Scale it down.`;
  }
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return "is not a whole PNG, JPEG, GIF or WebP image. It may be corrupt.";
  const { width, height } = bitmap;
  bitmap.close();
  if (Math.max(width, height) <= MOST.pixels) return undefined;
  return `has ${width}×${height} pixels, and an image may have ${MOST.pixels} a side. Scale it down.`;
}

async function faultOfText(file: File): Promise<string | undefined> {
  const start = new Uint8Array(await file.slice(0, 8000).arrayBuffer());
  const isUtf16 = ["255,254", "254,255"].includes(start.slice(0, 2).join());
  return start.includes(0) && !isUtf16 ? "is neither text nor a PNG, JPEG, GIF or WebP image." : undefined;
}

function faultOfSize({ size }: File, others: Attachment[]): string | undefined {
  if (others.length >= MOST.files) return `is one too many: a message may have ${MOST.files} attachments.`;
  const total = others.reduce((sum, { data }) => sum + data.length * 0.75, size);
  if (total <= MOST.totalBytes) return undefined;
  return `is too large: it has ${mib(size)}, and a message's attachments may have ${mib(MOST.totalBytes)} in all.`;
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** Reads the files that can join those that are `attached`, and says of each other one why it cannot. */
export async function readFiles(
  files: File[],
  attached: Attachment[],
): Promise<{ added: Attachment[]; faults: string[] }> {
  const [added, faults] = [[] as Attachment[], [] as string[]];
  for (const file of files) {
    const mediaType = IMAGE_TYPE.test(file.type) ? file.type : undefined;
    try {
      const fault =
        (await (mediaType ? faultOfImage(file) : faultOfText(file))) ?? faultOfSize(file, [...attached, ...added]);
      if (fault) faults.push(`${file.name} ${fault}`);
      else added.push({ id: randomId(), name: file.name, data: await base64Of(file), mediaType });
    } catch {
      faults.push(`${file.name} cannot be read. If it is a folder, attach the files in it.`);
    }
  }
  return { added, faults };
}
