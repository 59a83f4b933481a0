import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Scope } from "../workspace/paths.js";

export const MAX_LINES = 2000;
export const MAX_BYTES = 50 * 1024;
/** Of a line that is only quoted. */
export const MAX_COLUMNS = 400;

/** How many of these lines, from the first, fit in one result. */
export function fitting(lines: readonly string[]): number {
  let bytes = 0;
  const over = lines.findIndex((line, index) => {
    bytes += Buffer.byteLength(line);
    return index >= MAX_LINES || bytes > MAX_BYTES;
  });
  return over < 0 ? lines.length : over;
}

/** Each line keeps its line break. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function numbered(lines: readonly string[], first: number): string[] {
  return lines.map((line, index) => `${first + index}\t${line}`);
}

/** The text, and then any notes about it, set apart. */
export function withNotes(text: string, ...notes: string[]): string {
  if (notes.length === 0) return text;
  return `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${notes.map((note) => `[${note}]`).join("\n")}`;
}

/** Saves output that is too long for a result, and gives the file's path. */
export async function saveOutput(text: string, { scratch }: Scope): Promise<string> {
  // Named by content, so that a repeated call has the same result and is noticed as a loop.
  const path = join(scratch, "output", `${createHash("sha256").update(text).digest("hex").slice(0, 12)}.txt`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
  return path;
}

/** The start of a long result, and the name of a file that holds all of it. */
export async function capOutput(given: string, scope: Scope): Promise<string> {
  const text = scope.redact?.(given) ?? given;
  const lines = linesOf(text);
  const count = fitting(lines);
  if (count === lines.length) return text;

  const path = await saveOutput(text, scope);
  const shown =
    count > 0
      ? lines.slice(0, count).join("")
      : text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES)).read);
  return withNotes(shown, `Cut off. All ${Buffer.byteLength(text)} bytes are in ${path}`);
}
