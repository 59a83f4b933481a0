import { z } from "zod";
import { head } from "../../types/text.js";
import { relativeTo } from "../../workspace/paths.js";
import { DESCRIPTIONS } from "../descriptions.js";
import { fitting, MAX_COLUMNS, MAX_LINES, withNotes } from "../output.js";
import { defineTool } from "../tool.js";
import { masked } from "./masked.js";
import { reachExisting } from "./missing.js";
import { globbing, ripgrep, visibility } from "./ripgrep.js";

const MAX_MATCHES = 200;
const text = DESCRIPTIONS.grep;

/** Ripgrep gives what is not UTF-8 in base64. */
type Text = { text: string } | { bytes: string };

export const grep = defineTool({
  name: "grep",
  description: text.tool,
  schema: z.object({
    pattern: z.string().min(1).describe(text.pattern),
    path: z.string().optional().describe(text.path),
    glob: z.string().optional().describe(text.glob),
    context: z.int().min(0).optional().describe(text.context),
  }),
  effect: "read",
  access: ({ path }) => [{ kind: "read", path: path || "." }],
  async run({ pattern, path, glob, context: around = 0 }, context) {
    const { scope } = context;
    const target = await reachExisting(context, path || ".", "read");
    const isVisible = visibility(target, scope);
    const isWanted = globbing(glob || "*", target, scope);
    const args = ["--json", "--crlf", "--engine=auto", `--context=${Math.min(around, MAX_LINES)}`];
    const found: string[] = [];
    let [matches, previous] = [0, ""];
    for await (const line of ripgrep([...args, `--regexp=${pattern.replaceAll("\0", "\\x00")}`], target, context)) {
      const kind = /^\{"type":"(match|context)"/.exec(line)?.[1];
      if (!kind || !line.endsWith("}}")) continue;
      const data: { path: Text; lines: Text; line_number: number } = JSON.parse(line).data;
      const [file, number] = [decoded(data.path), data.line_number];
      if (!isWanted(file) || !isVisible(file)) continue;
      if (kind === "match" && ++matches > MAX_MATCHES) break;
      if (around > 0 && previous && previous !== `${file}:${number - 1}`) found.push("--\n");
      previous = `${file}:${number}`;
      const shown = head(masked(decoded(data.lines).replace(/\r?\n$/, ""), scope), MAX_COLUMNS);
      const fields = [relativeTo(scope.dir, file) ?? file, number, `${shown}\n`];
      if (found.push(fields.join(kind === "match" ? ":" : "-")) > MAX_LINES) break;
    }

    const count = fitting(found);
    const first = count < found.length ? `${count} lines` : matches > MAX_MATCHES && `${MAX_MATCHES} matches`;
    const more = first ? [`These are the first ${first}. Narrow the pattern or the path.`] : [];
    return withNotes(found.slice(0, count).join(""), ...more) || "[No matches.]";
  },
});

function decoded(value: Text): string {
  return "text" in value ? value.text : Buffer.from(value.bytes, "base64").toString();
}
