import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { JobCall } from "../tools/job-tool.js";
import type { JsonObject } from "../types/json.js";
import { messageOf } from "../types/refusal.js";
import { tail } from "../types/text.js";
import { runShell } from "../workspace/sandbox/sandbox.js";
import { filesRunBy } from "./named-files.js";

/** After this many holds in a row, a hook has had its say. */
export const MOST_HOLDS = 3;
const REASON_CHARS = 4000;

export interface Objection {
  /** `hold`: the member is to go on working. `stop`: it is to stop. */
  kind: "hold" | "stop";
  reason: string;
}

const stopSchema = z.object({ continue: z.literal(false), stopReason: z.string().optional() });

type Surroundings = Pick<JobCall, "project" | "scope" | "signal" | "processes" | "act" | "redact">;

/** Runs an event's hooks in order, until one objects. One that merely fails is shown, and does not block. */
export async function runHooks(
  event: "TaskCompleted" | "TeammateIdle",
  facts: JsonObject,
  { project, signal, processes, act, redact, ...run }: Surroundings,
): Promise<Objection | null> {
  for (const command of project.settings.hooks[event]) {
    const confined = await run.scope();
    const { since, ...who } = await act(async ({ job }, { member }) => ({
      since: job.createdAt,
      session_id: `${job.id}-${member.id}`,
      teammate_name: member.name,
      team_name: job.id,
    }));
    // A hook is a person's own program, free to write a log or send a notification, until someone changes it.
    const isSuspect = await hasChanged(command, project.dir, confined.dir, since);
    const scope = isSuspect ? confined : { ...confined, policy: { ...confined.policy, sandbox: "off" as const } };
    const input = JSON.stringify({ hook_event_name: event, cwd: scope.dir, ...who, ...facts });
    const timeoutMs = scope.commandSeconds * 1000;
    const result = await runShell({ command, scope, trusted: true, input, timeoutMs, signal, processes }).catch(
      (error) => {
        signal.throwIfAborted();
        return { exitCode: null, stdout: "", stderr: messageOf(error) };
      },
    );

    const said = tail(redact(result.stderr.trim()), REASON_CHARS);
    if (result.exitCode === 2) return { kind: "hold", reason: said || `\`${command}\` exited with 2.` };
    const stop = stopIn(result.stdout);
    if (stop) return { kind: "stop", reason: tail(redact(stop.stopReason ?? "A hook stopped it."), REASON_CHARS) };
    if (result.exitCode === 0) continue;
    const text = `The ${event} hook \`${command}\` failed (exit code ${result.exitCode ?? "none"}). ${said}`.trim();
    await act(async (tx) => tx.emit({ type: "job.notice", text }));
  }
  return null;
}

/** Whether a file that the hook runs in `dir` is not as it was in the checkout when the job began. */
async function hasChanged(command: string, checkout: string, dir: string, since: number): Promise<boolean> {
  for (const path of filesRunBy(command)) {
    const [original, present] = await Promise.all(
      [checkout, dir].map((top) => stat(join(top, path)).catch(() => null)),
    );
    if (original?.isFile() && original.ctimeMs > since + 1) return true;
    if (dir === checkout || !present?.isFile()) continue;
    if (!original?.isFile() || !(await readFile(join(dir, path))).equals(await readFile(join(checkout, path))))
      return true;
  }
  return false;
}

function stopIn(stdout: string): z.infer<typeof stopSchema> | undefined {
  try {
    return stopSchema.safeParse(JSON.parse(stdout.trim())).data;
  } catch {
    return undefined;
  }
}
