import { z } from "zod";
import type { Memory } from "../workspace/memory.js";
import { MEMORY_TEXT } from "./descriptions.js";
import { defineTool, type Tool } from "./tool.js";

const scopes = z.enum(["team", "own"]).optional();

export function memoryTools(memory: Memory, author: string): Tool[] {
  return [
    defineTool({
      name: "memory_list",
      description: MEMORY_TEXT.list,
      schema: z.object({ scope: scopes }),
      effect: "read",
      access: () => [],
      run: async ({ scope }) => (await memory.list(scope)).join("\n") || "There are no notes yet.",
    }),
    defineTool({
      name: "memory_read",
      description: MEMORY_TEXT.read,
      schema: z.object({ key: z.string(), scope: scopes }),
      effect: "read",
      access: () => [],
      async run({ key, scope = "team" }) {
        const note = await memory.read(scope, key);
        return `${note.key}${note.author ? `, written by ${note.author}` : ""}:\n\n${note.content}`;
      },
    }),
    defineTool({
      name: "memory_write",
      description: MEMORY_TEXT.write,
      schema: z.object({
        key: z.string().describe(MEMORY_TEXT.key),
        scope: scopes.describe(MEMORY_TEXT.scope),
        content: z.string(),
      }),
      effect: "idempotent",
      access: () => [],
      run: async ({ key, content, scope = "team" }) =>
        `Saved ${await memory.write(scope, { key, content, author })} in ${scope} memory.`,
    }),
  ];
}
