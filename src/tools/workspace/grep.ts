import { z } from "zod";
import { relativeTo } from "../../workspace/paths.js";
import { defineTool } from "../tool.js";
import { fitting, withNotes } from "./cap.js";
import { DESCRIPTIONS } from "./descriptions.js";
import { reach } from "./files.js";
import { ripgrep, visibility } from "./ripgrep.js";

const MAX_MATCHES = 200;
const MAX_COLUMNS = 400;
const text = DESCRIPTIONS.grep;

/** Ripgrep gives what is not UTF-8 in base64. */
type Text = { text: string } | { bytes: string };

export const grep = defineTool({
  name: "grep",
  description: text.tool,
  schema: z.strictObject({
    pattern: z.string().min(1).describe(text.pattern),
    path: z.string().optional().describe(text.path),
  }),
  effect: "read",
  access: ({ path }) => [{ kind: "read", path: path || "." }],
  async run({ pattern, path }, context) {
    const { scope } = context;
    const target = await reach(scope, path || ".", "read");
    const isVisible = visibility(target, scope);
    const args = ["--json", "--crlf", "--engine=auto", `--regexp=${pattern.replaceAll("\0", "\\x00")}`];
    const found: string[] = [];
    for await (const line of ripgrep(args, target, context)) {
      if (!line.startsWith('{"type":"match"') || !line.endsWith("}}")) continue;
      const match: { path: Text; lines: Text; line_number: number } = JSON.parse(line).data;
      const file = decoded(match.path);
      if (!isVisible(file)) continue;
      const whole = decoded(match.lines).replace(/\r?\n$/, "");
      const cut = whole.length > MAX_COLUMNS ? `${whole.slice(0, MAX_COLUMNS)}…` : whole;
      if (found.push(`${relativeTo(scope.dir, file) ?? file}:${match.line_number}:${cut}\n`) > MAX_MATCHES) break;
    }

    const count = Math.min(fitting(found), MAX_MATCHES);
    const more = count < found.length ? [`These are the first ${count} matches. Narrow the pattern or the path.`] : [];
    return withNotes(found.slice(0, count).join(""), ...more) || "[No matches.]";
  },
});

function decoded(value: Text): string {
  return "text" in value ? value.text : Buffer.from(value.bytes, "base64").toString();
}
