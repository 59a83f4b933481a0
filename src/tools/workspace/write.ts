import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { Refusal } from "../../nouns/refusal.js";
import { defineTool } from "../tool.js";
import { DESCRIPTIONS } from "./descriptions.js";
import { reach, sizeOf } from "./files.js";

const text = DESCRIPTIONS.write;

export const write = defineTool({
  name: "write",
  description: text.tool,
  schema: z.strictObject({ path: z.string().min(1).describe(text.path), content: z.string().describe(text.content) }),
  effect: "write",
  access: ({ path }) => [{ kind: "write", path }],
  async run({ path, content }, { scope }) {
    if (path.endsWith("/")) throw new Refusal("not_a_file", `${path} names a folder. Name a file in it.`);
    const target = await reach(scope, path, "write");
    const existed = sizeOf(target) !== undefined;
    try {
      mkdirSync(dirname(target.absolute), { recursive: true });
    } catch (error) {
      if (!/^(EEXIST|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
      throw new Refusal("bad_path", `One of the folders in ${path} is a file. Use another path.`);
    }
    writeFileSync(target.absolute, content);
    return `${existed ? "Replaced" : "Created"} ${path} (${Buffer.byteLength(content)} bytes).`;
  },
});
