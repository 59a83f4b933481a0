import { z } from "zod";
import { Refusal } from "../../nouns/refusal.js";
import { defineTool } from "../tool.js";
import { fitting, linesOf, MAX_BYTES, withNotes } from "./cap.js";
import { DESCRIPTIONS } from "./descriptions.js";
import { bytesOf, isBinary, reach } from "./files.js";

const text = DESCRIPTIONS.read;

export const read = defineTool({
  name: "read",
  description: text.tool,
  schema: z.strictObject({
    path: z.string().min(1).describe(text.path),
    offset: z.int().min(0).optional().describe(text.offset),
    limit: z.int().min(1).optional().describe(text.limit),
  }),
  effect: "read",
  access: ({ path }) => [{ kind: "read", path }],
  async run({ path, offset, limit = Infinity }, { scope }) {
    const bytes = bytesOf(await reach(scope, path, "read"));
    if (isBinary(bytes)) return `[${path} is a binary file of ${bytes.length} bytes.]`;
    const lines = linesOf(new TextDecoder().decode(bytes));
    if (lines.length === 0) return `[${path} is empty.]`;
    const first = offset || 1;
    if (first > lines.length) {
      throw new Refusal("bad_offset", `${path} has ${lines.length} lines, so there is no line ${first}.`);
    }

    const wanted = lines.slice(first - 1, first - 1 + limit);
    const count = fitting(wanted);
    const last = first - 1 + Math.max(count, 1);
    const more =
      last < lines.length ? [`Lines ${first}-${last} of ${lines.length}. Go on with offset ${last + 1}.`] : [];
    if (count > 0) return withNotes(wanted.slice(0, count).join(""), ...more);
    const cut = `Line ${first} is cut at 50 KiB. For the rest, use bash: sed -n ${first}p FILE | cut -b ${MAX_BYTES + 1}-`;
    return withNotes(Buffer.from(wanted[0] ?? "").toString("utf8", 0, MAX_BYTES), cut, ...more);
  },
});
