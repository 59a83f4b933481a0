import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Scope } from "../../workspace/scope.js";

/** Saves output that is too long for a result, and gives the file's path. */
export async function saveOutput(text: string, { scratch }: Scope): Promise<string> {
  // Named by content, so that a repeated call has the same result and is noticed as a loop.
  const path = join(scratch, "output", `${createHash("sha256").update(text).digest("hex").slice(0, 12)}.txt`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
  return path;
}
