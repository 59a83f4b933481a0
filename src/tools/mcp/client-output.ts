import type { Scope } from "../../workspace/scope.js";
import { fitting, linesOf, MAX_BYTES, withNotes } from "../workspace/cap.js";
import { saveOutput } from "../workspace/saved-output.js";

/** The start of a long result, and the name of a file that holds all of it. */
export async function capped(text: string, scope: Scope): Promise<string> {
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
