import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { Refusal } from "../../types/refusal.js";
import { MASK } from "../../types/text.js";
import type { Scope } from "../../workspace/paths.js";
import { DESCRIPTIONS } from "../descriptions.js";
import type { Target } from "../gate/files.js";
import { imageOf } from "../image.js";
import { fitting, linesOf, MAX_BYTES, MAX_LINES, numbered, withNotes } from "../output.js";
import { defineTool } from "../tool.js";
import { textFileOf } from "./encoding.js";
import { bytesOf } from "./files.js";
import { masked } from "./masked.js";
import { reachExisting } from "./missing.js";
import { visibility } from "./ripgrep.js";

const text = DESCRIPTIONS.read;
const MASKED = `${MASK} hides a secret. In this file, edit and write keep it. To copy it to another, use bash.`;

export const read = defineTool({
  name: "read",
  description: text.tool,
  schema: z.object({
    path: z.string().min(1),
    offset: z.int().min(0).optional().describe(text.offset),
    limit: z.int().min(1).optional().describe(text.limit),
  }),
  effect: "read",
  access: ({ path }) => [{ kind: "read", path }],
  async run({ path, offset, limit = Infinity }, context) {
    const target = await reachExisting(context, path, "read");
    const bytes = target.isFolder ? Buffer.from(listing(target, context.scope)) : bytesOf(target);
    const file = textFileOf(bytes);
    const note = (first: number, last: number): void => {
      if (target.relative) context.noteRead?.({ path: target.relative, content: bytes, first, last });
    };
    if (!file?.units) note(1, Infinity);
    if (!file) {
      const image = imageOf(bytes, path);
      if (image) return { text: `[${path} is an image.]`, images: [image] };
      return `[${path} is a binary file of ${bytes.length} bytes.]`;
    }
    const plain = file.decode(file.units);
    const safe = masked(plain, context.scope);
    const lines = linesOf(safe);
    if (lines.length === 0) return `[${path} is empty.]`;
    const first = offset || 1;
    if (first > lines.length) {
      throw new Refusal("bad_offset", `${path} has ${lines.length} lines, so there is no line ${first}.`);
    }

    const wanted = lines.slice(first - 1, first - 1 + Math.min(limit, MAX_LINES));
    const shown = target.isFolder ? wanted : numbered(wanted, first);
    const count = fitting(shown);
    const last = first - 1 + Math.max(count, 1);
    note(first, last < lines.length ? last : Infinity);
    const notes = [
      ...(file.encoding === "Latin-1" ? ["The file is not UTF-8. It is shown as Latin-1."] : []),
      ...(safe !== plain && wanted.some((line) => line.includes(MASK)) ? [MASKED] : []),
      ...(last < lines.length ? [`Lines ${first}-${last} of ${lines.length}. Go on with offset ${last + 1}.`] : []),
    ];
    if (count > 0) return withNotes(shown.slice(0, count).join(""), ...notes);
    const cut = `Line ${first} is cut at 50 KiB. For the rest, use bash: sed -n ${first}p FILE | cut -b ${MAX_BYTES + 1}-`;
    const start = Buffer.from(wanted[0] ?? "").toString("utf8", 0, MAX_BYTES);
    return withNotes(numbered([start], first).join(""), cut, ...notes);
  },
});

function listing(folder: Target, scope: Scope): string {
  const isVisible = visibility(folder, scope);
  return readdirSync(folder.absolute, { withFileTypes: true })
    .filter((entry) => isVisible(join(folder.absolute, entry.name), entry.isDirectory()))
    .map((entry) => `${entry.name}${entry.isDirectory() ? "/" : ""}\n`)
    .sort()
    .join("");
}
