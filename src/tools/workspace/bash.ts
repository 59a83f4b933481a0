import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { listed } from "../../types/text.js";
import { isSandboxed, runShell } from "../../workspace/sandbox/sandbox.js";
import { DESCRIPTIONS } from "../descriptions.js";
import { fitting, linesOf, MAX_BYTES, saveOutput, withNotes } from "../output.js";
import { defineTool, type ToolContext } from "../tool.js";
import { startInBackground } from "./bash-background.js";

const text = DESCRIPTIONS.bash;
/** Node's recursive `mkdir` reports a read-only folder as a missing one, and Seatbelt refuses with `EPERM`. */
const REFUSED_WRITE =
  process.platform === "darwin"
    ? /operation not permitted/i
    : /read-only file system|EROFS|ENOENT: no such file or directory, mkdir/i;
const NO_NETWORK =
  /EAI_AGAIN|ENETUNREACH|could not resolve|name resolution|network is unreachable|dial (tcp|udp)|offline|network (was|connectivity is) disabled/i;

export const bash = defineTool({
  name: "bash",
  description: text.tool,
  schema: z.object({
    command: z.string().min(1),
    timeout_seconds: z.number().min(0).optional(),
    network: z.boolean().optional().describe(text.network),
    writes: z.array(z.string().min(1)).optional().describe(text.writes),
    background: z.boolean().optional().describe(text.background),
  }),
  effect: "write",
  access: ({ command, network, writes }) => [{ kind: "command", command, network, writes }],
  async run({ command, timeout_seconds, network, writes, background }, context) {
    if (background) return startInBackground({ command, network }, context);
    const { scope, signal, processes, onOutput } = context;
    const seconds = Math.min(timeout_seconds || Infinity, scope.commandSeconds);
    const result = await runShell({
      command,
      scope,
      network,
      writes,
      timeoutMs: seconds * 1000,
      signal,
      processes,
      onOutput,
    });
    const { shown, notes } = await capped(stripVTControlCharacters(result.output), context);

    if (result.timedOut) notes.push(`Timed out after ${seconds} seconds, and was ended.`);
    else if (result.exitCode === null) notes.push("Ended by a signal.");
    else if (result.exitCode !== 0) notes.push(`Exit code ${result.exitCode}.`);
    // A pipe or a later command hides the exit code of the one that was stopped.
    const failed = (result.exitCode !== 0 || /[|;]/.test(command)) && (await isSandboxed(scope));
    const isStopped = /read-only file system|resource busy/i.test(shown);
    const unsaved = scope.unsaved?.filter((path) => isStopped && shown.includes(posix.basename(path))) ?? [];
    if (unsaved.length > 0) {
      notes.push(
        `These are the person's, and too large to keep a copy of, so they need \`writes\`: ${listed(unsaved)}.`,
      );
    } else if (failed && REFUSED_WRITE.test(shown)) {
      const roots = scope.policy.roots.includes(".") ? "the whole workspace" : scope.policy.roots.join(", ") || "none";
      notes.push(`The sandbox refused a write. Your roots: ${roots}. Another path needs \`writes\`; git is read-only.`);
    }
    if (failed && /resource busy|EBUSY/i.test(shown) && unsaved.length === 0) {
      notes.push("In the sandbox a root or a folder of dependencies can be emptied, but not removed or renamed.");
    }
    if (failed && /EXDEV|cross-device link/i.test(shown)) {
      notes.push("The sandbox cannot rename an existing folder outside your roots, or link across them. Copy instead.");
    }
    if (failed && result.exitCode !== 0 && !network && NO_NETWORK.test(shown)) {
      notes.push("The sandbox has no network unless you pass `network: true`.");
    }
    return withNotes(shown, ...notes) || "[No output.]";
  },
});

/** Keeps the end, where a command says how it went, and saves the whole. */
async function capped(given: string, { scope }: ToolContext): Promise<{ shown: string; notes: string[] }> {
  const output = scope.redact?.(given) ?? given;
  const lines = linesOf(output);
  const count = fitting(lines.toReversed());
  if (count === lines.length) return { shown: output, notes: [] };

  const path = await saveOutput(output, scope);
  const shown = count > 0 ? lines.slice(-count).join("") : Buffer.from(output).subarray(-MAX_BYTES).toString();
  return { shown, notes: [`This is the end of ${lines.length} lines. To read or grep the rest: ${path}`] };
}
