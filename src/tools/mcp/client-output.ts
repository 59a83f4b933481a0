import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Scope } from "../../workspace/scope.js";

const MAX_LINES = 2000;
const MAX_BYTES = 50 * 1024;

/** The start of a long result, and the name of a file that holds all of it. */
export async function capped(text: string, { scratch }: Scope): Promise<string> {
  const lines = text.split("\n", MAX_LINES).join("\n");
  const shown = lines.slice(0, new TextEncoder().encodeInto(lines, new Uint8Array(MAX_BYTES)).read);
  if (shown.length >= text.trimEnd().length) return shown;
  const path = join(scratch, `mcp-${randomUUID().slice(0, 8)}.txt`);
  await mkdir(scratch, { recursive: true });
  await writeFile(path, text);
  return `${shown}\n[Cut off. All ${Buffer.byteLength(text)} bytes are in ${path}]`;
}
