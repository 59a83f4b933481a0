import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Scope } from "../../workspace/scope.js";
import { fitting, linesOf, MAX_BYTES, withNotes } from "../workspace/cap.js";

/** The start of a long result, and the name of a file that holds all of it. */
export async function capped(text: string, { scratch }: Scope): Promise<string> {
  const lines = linesOf(text);
  const count = fitting(lines);
  if (count === lines.length) return text;

  // Named by content, or loop detection would take each repeat for a new result.
  const path = join(scratch, "output", `${createHash("sha256").update(text).digest("hex").slice(0, 12)}.txt`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
  const shown =
    count > 0
      ? lines.slice(0, count).join("")
      : text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES)).read);
  return withNotes(shown, `Cut off. All ${Buffer.byteLength(text)} bytes are in ${path}`);
}
