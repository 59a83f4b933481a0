import { lstat, realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import { Refusal } from "../types/refusal.js";

/** Short enough for a file name on any file system, also with `.md` added. */
const KEY_BYTES = 200;
const DEPTH = 4;
const PART = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]*$/u;

/** Says what is allowed instead of listing tricks. Look-alikes of `.` and `/` are not letters or change under NFKC. */
export function isKey(key: string): boolean {
  const parts = key.split("/");
  return (
    Buffer.byteLength(key.replace(/\.md$/i, "")) <= KEY_BYTES &&
    parts.length <= DEPTH &&
    parts.every((part) => PART.test(part) && !part.includes("..") && !/[. ]$/.test(part)) &&
    !/[./\\]/.test(key.replace(/[./]/g, "").normalize("NFKC"))
  );
}

/** The key as it is stored. A refusal never repeats it, since it would then reach other prompts and logs. */
export function checkKey(key: string): string {
  if (isKey(key)) return /\.md$/i.test(key) ? key : `${key}.md`;
  throw new Refusal(
    "bad_key",
    `That key is not allowed. Use letters, digits, spaces, "-", "_" and single dots, in at most ${DEPTH} parts ` +
      `joined by "/" and ${KEY_BYTES} bytes, such as "testing/fixtures.md".`,
  );
}

/** The real path for a checked key in `folder`, which must exist. The file need not. */
export async function resolveKey(folder: string, key: string): Promise<string> {
  const top = await realpath(folder);
  const parts = key.split("/");
  let path = top;
  for (const [at, part] of parts.entries()) {
    path = join(path, part);
    let stats = await lstat(path).catch(() => null);
    if (stats?.isSymbolicLink()) {
      path = await realpath(path).catch(() => "");
      if (!`${path}${sep}`.startsWith(`${top}${sep}`)) {
        throw new Refusal("bad_key", "That key names a link that is broken or leads out of memory. Use another key.");
      }
      stats = await lstat(path);
    }
    if (stats && !(at === parts.length - 1 ? stats.isFile() : stats.isDirectory())) {
      throw new Refusal("bad_key", "That key uses a note as a folder, or a folder as a note. Use another key.");
    }
  }
  return path;
}
