import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { listed } from "../../types/text.js";
import { runShell } from "../../workspace/sandbox/sandbox.js";
import { DESCRIPTIONS } from "../descriptions.js";
import { fitting, linesOf, MAX_BYTES, saveOutput, withNotes } from "../output.js";
import { defineTool, type ToolContext } from "../tool.js";

const text = DESCRIPTIONS.bash;

export const bash = defineTool({
  name: "bash",
  description: text.tool,
  schema: z.object({
    command: z.string().min(1),
    timeout_seconds: z.number().min(0).optional(),
    network: z.boolean().optional().describe(text.network),
    writes: z.array(z.string().min(1)).optional().describe(text.writes),
  }),
  effect: "write",
  access: ({ command, network, writes }) => [{ kind: "command", command, network, writes }],
  async run({ command, timeout_seconds, network, writes }, context) {
    const { scope, signal, processes } = context;
    const seconds = Math.min(timeout_seconds || Infinity, scope.commandSeconds);
    const result = await runShell({ command, scope, network, writes, timeoutMs: seconds * 1000, signal, processes });
    const { shown, notes } = await capped(stripVTControlCharacters(result.output), context);

    if (result.timedOut) notes.push(`Timed out after ${seconds} seconds, and was ended.`);
    else if (result.exitCode === null) notes.push("Ended by a signal.");
    else if (result.exitCode !== 0) notes.push(`Exit code ${result.exitCode}.`);
    const isStopped = /read-only file system|resource busy/i.test(shown);
    const unsaved = scope.unsaved?.filter((path) => isStopped && shown.includes(posix.basename(path))) ?? [];
    if (unsaved.length > 0) {
      notes.push(
        `These are the person's, and too large to keep a copy of, so they need \`writes\`: ${listed(unsaved)}.`,
      );
    } else if (result.exitCode !== 0 && /read-only file system/i.test(shown)) {
      const roots = scope.policy.roots.join(", ") || "none";
      notes.push(`The sandbox refused a write. Your roots: ${roots}. Another path needs \`writes\`; git is read-only.`);
    }
    if (result.exitCode !== 0 && !network && /EAI_AGAIN|ENETUNREACH|could not resolve|name resolution/i.test(shown)) {
      notes.push("The sandbox has no network unless you pass `network: true`.");
    }
    return withNotes(shown, ...notes) || "[No output.]";
  },
});

/** Keeps the end, where a command says how it went, and saves the whole. */
async function capped(output: string, { scope }: ToolContext): Promise<{ shown: string; notes: string[] }> {
  const lines = linesOf(output);
  const count = fitting(lines.toReversed());
  if (count === lines.length) return { shown: output, notes: [] };

  const path = await saveOutput(output, scope);
  const shown = count > 0 ? lines.slice(-count).join("") : Buffer.from(output).subarray(-MAX_BYTES).toString();
  return { shown, notes: [`This is the end of ${lines.length} lines. To read or grep the rest: ${path}`] };
}
