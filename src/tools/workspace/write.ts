import { mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { Refusal } from "../../types/refusal.js";
import { DESCRIPTIONS } from "../descriptions.js";
import { defineTool } from "../tool.js";
import { type TextFile, textFileOf } from "./encoding.js";
import { MAX_FILE_BYTES, reach, replace, statOf } from "./files.js";
import { unmaskFile } from "./masked.js";

export const write = defineTool({
  name: "write",
  description: DESCRIPTIONS.write.tool,
  schema: z.object({ path: z.string().min(1), content: z.string() }),
  effect: "write",
  access: ({ path }) => [{ kind: "write", path }],
  async run({ path, content }, { scope }) {
    if (path.endsWith("/")) throw new Refusal("not_a_file", `${path} names a folder. Name a file in it.`);
    const target = await reach(scope, path, "write");
    const stat = statOf(target);
    try {
      mkdirSync(dirname(target.absolute), { recursive: true });
    } catch (error) {
      if (!/^(EEXIST|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
      throw new Refusal("bad_path", `One of the folders in ${path} is a file. Use another path.`);
    }
    const old = stat && stat.size <= MAX_FILE_BYTES ? textFileOf(readFileSync(target.absolute)) : undefined;
    const { bytes, kept } = old
      ? inStyleOf(old, unmaskFile(content, old.decode(old.units), scope))
      : { bytes: Buffer.from(content), kept: [] };
    replace(target, bytes, scope);
    return `${stat ? "Replaced" : "Created"} ${path} (${[`${bytes.length} bytes`, ...kept].join(", ")}).`;
  },
});

/** The content with the old file's encoding, BOM and usual line break, and words for what is unusual in that. */
function inStyleOf(old: TextFile, content: string): { bytes: Buffer; kept: string[] } {
  const [breaks, crlfs] = [old.units.split("\n").length - 1, old.units.split("\r\n").length - 1];
  const lineBreak = crlfs * 2 > breaks ? "\r\n" : "\n";
  const body = old.hasBom ? content.replace(/^\uFEFF/, "") : content;
  const text = breaks > 0 ? body.replace(/\r?\n/g, lineBreak) : body;
  const units = old.encode(text);
  const kept = text === body ? [] : [`with its ${lineBreak === "\n" ? "LF" : "CRLF"} line endings`];
  if (units === undefined) return { bytes: Buffer.from(text), kept: [...kept, "now UTF-8, which it was not"] };
  return { bytes: old.bytes(units), kept: old.encoding === "UTF-8" ? kept : [...kept, `still ${old.encoding}`] };
}
