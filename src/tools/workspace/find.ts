import { z } from "zod";
import { relativeTo } from "../../workspace/paths.js";
import { DESCRIPTIONS } from "../descriptions.js";
import { fitting, withNotes } from "../output.js";
import { defineTool } from "../tool.js";
import { reachExisting } from "./missing.js";
import { globbing, ripgrep, visibility } from "./ripgrep.js";

const MAX_FILES = 1000;
const text = DESCRIPTIONS.find;

export const find = defineTool({
  name: "find",
  description: text.tool,
  schema: z.object({
    pattern: z.string().min(1).describe(text.pattern),
    path: z.string().optional().describe(text.path),
  }),
  effect: "read",
  access: ({ path }) => [{ kind: "read", path: path || "." }],
  async run({ pattern, path }, context) {
    const { scope } = context;
    const target = await reachExisting(context, path || ".", "read");
    const isVisible = visibility(target, scope);
    const isWanted = globbing(pattern, target, scope);
    const found: string[] = [];
    for await (const file of ripgrep(["--files"], target, context)) {
      if (relativeTo(target.absolute, file) === null || !isWanted(file) || !isVisible(file)) continue;
      if (found.push(`${relativeTo(scope.dir, file) ?? file}\n`) > MAX_FILES) break;
    }

    const count = Math.min(fitting(found), MAX_FILES);
    const more = count < found.length ? [`These are the first ${count} files. Narrow the pattern or the path.`] : [];
    return withNotes(found.slice(0, count).join(""), ...more) || "[No files match.]";
  },
});
