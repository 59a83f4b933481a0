import { writeFileSync } from "node:fs";
import { z } from "zod";
import { Refusal } from "../../nouns/refusal.js";
import { defineTool } from "../tool.js";
import { DESCRIPTIONS } from "./descriptions.js";
import { bytesOf, isBinary, reach } from "./files.js";

const text = DESCRIPTIONS.edit;

export const edit = defineTool({
  name: "edit",
  description: text.tool,
  schema: z.strictObject({
    path: z.string().min(1).describe(text.path),
    old_text: z.string().min(1).describe(text.old_text),
    new_text: z.string().describe(text.new_text),
  }),
  effect: "write",
  access: ({ path }) => [{ kind: "write", path }],
  async run({ path, old_text, new_text }, { scope }) {
    const target = await reach(scope, path, "write");
    // Nothing is awaited from here on, so two edits of one file cannot lose each other's change.
    const bytes = bytesOf(target);
    if (isBinary(bytes)) throw new Refusal("binary_file", `${path} is a binary file. Change it with bash.`);
    // One character for each byte, so that bytes which are not UTF-8 come back as they were.
    const content = bytes.toString("latin1");
    const [before, after] = [flattened(old_text), flattened(new_text)];
    if (before === after) throw new Refusal("no_change", "old_text and new_text are the same. Nothing was changed.");

    const flat = content.replaceAll("\r\n", "\n");
    const at = onlyMatch(flat, before, path);
    const [start, end] = [unflattened(content, at), unflattened(content, at + before.length)];
    const lineBreak = /\r?\n/.exec(content.slice(start))?.[0] ?? /\r?\n/.exec(content)?.[0] ?? "\n";
    const edited = content.slice(0, start) + after.replaceAll("\n", lineBreak) + content.slice(end);
    writeFileSync(target.absolute, edited, "latin1");
    return `Edited ${path} at line ${lineOf(flat, at)}.`;
  },
});

function flattened(passage: string): string {
  return Buffer.from(passage.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")).toString("latin1");
}

/** Where a position in the text without its CRs lies in the text with them. */
function unflattened(content: string, flatIndex: number): number {
  let index = flatIndex;
  for (let cr = content.indexOf("\r\n"); cr >= 0 && cr < index; cr = content.indexOf("\r\n", cr + 2)) index++;
  return index;
}

function onlyMatch(flat: string, passage: string, path: string): number {
  const first = flat.indexOf(passage);
  if (first < 0) {
    const squeezed = (some: string): string => some.replace(/[ \t\n]+/g, "");
    const hint = squeezed(flat).includes(squeezed(passage)) ? " It is there with other white space." : "";
    throw new Refusal("no_match", `old_text is not in ${path}.${hint} Read the file, and copy the passage exactly.`);
  }
  const second = flat.indexOf(passage, first + 1);
  if (second < 0) return first;
  const where = `first at lines ${lineOf(flat, first)} and ${lineOf(flat, second)}`;
  throw new Refusal("many_matches", `old_text is in ${path} more than once, ${where}. Add lines to make it unique.`);
}

function lineOf(flat: string, index: number): number {
  return flat.slice(0, index).split("\n").length;
}
