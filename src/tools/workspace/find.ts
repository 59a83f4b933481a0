import { basename } from "node:path";
import picomatch from "picomatch";
import { z } from "zod";
import { relativeTo } from "../../workspace/paths.js";
import { defineTool } from "../tool.js";
import { fitting, withNotes } from "./cap.js";
import { DESCRIPTIONS } from "./descriptions.js";
import { reach } from "./files.js";
import { ripgrep, visibility } from "./ripgrep.js";

const MAX_FILES = 1000;
const text = DESCRIPTIONS.find;

export const find = defineTool({
  name: "find",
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
    // Matched here, since a glob given to ripgrep would overrule .gitignore.
    const isMatch = picomatch(pattern.replace(/\/$/, "/**"), { dot: true });
    const found: string[] = [];
    for await (const file of ripgrep(["--files"], target, context)) {
      const [below, shown] = [relativeTo(target.absolute, file), relativeTo(scope.dir, file) ?? file];
      if (below === null) continue;
      const names = pattern.includes("/") ? [below, shown, file] : [basename(file)];
      const isWanted = names.some((name) => name.startsWith("/") === pattern.startsWith("/") && isMatch(name));
      if (isWanted && isVisible(file) && found.push(`${shown}\n`) > MAX_FILES) break;
    }

    const count = Math.min(fitting(found), MAX_FILES);
    const more = count < found.length ? [`These are the first ${count} files. Narrow the pattern or the path.`] : [];
    return withNotes(found.slice(0, count).join(""), ...more) || "[No files match.]";
  },
});
