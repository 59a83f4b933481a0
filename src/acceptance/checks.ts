import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { recordCheck } from "../kernel/commands/deliveries.js";
import { notice } from "../kernel/commands/messages.js";
import type { TaskRow } from "../store/schema.js";
import type { JobCall } from "../tools/job-tool.js";
import type { ToolContext } from "../tools/tool.js";
import type { Check } from "../types/assignment.js";
import type { CheckResult } from "../types/delivery.js";
import type { JsonObject } from "../types/json.js";
import { messageOf } from "../types/refusal.js";
import { tail } from "../types/text.js";
import type { Scope } from "../workspace/paths.js";
import { runShell } from "../workspace/sandbox/sandbox.js";
import { filesRunBy } from "./risk.js";

const KEPT_OUTPUT = 16_000;

export type PlannedCheck = Pick<CheckResult, "command" | "setBy"> & { refusal?: string | null };

/** The assignment's checks, or if it has none and files changed, the project's; and those that the author adds. */
export function checksFor(own: Check[], project: string[], changed: boolean, added: string[] = []): PlannedCheck[] {
  const set: Check[] = own.length === 0 && changed ? project.map((command) => ({ command, by: "person" })) : own;
  const all: PlannedCheck[] = [
    ...set.map(({ command, by }): PlannedCheck => ({ command, setBy: by === "person" ? "person" : "delegator" })),
    ...added.filter((command) => command.trim()).map((command): PlannedCheck => ({ command, setBy: "author" })),
  ];
  return all.filter(({ command }, index) => all.findIndex((each) => each.command === command) === index);
}

/** Puts the checks that a model wrote to the gate, all of them before any runs. */
export async function permitChecks(checks: PlannedCheck[], call: JobCall): Promise<PlannedCheck[]> {
  const gated = checks.filter(({ setBy }) => setBy !== "person");
  if (gated.length === 0) return checks;
  const refusals = await call.permit(
    gated.map(({ command, setBy }) => ({
      name: "bash",
      args: { command },
      access: [{ kind: "command", command }],
      delegated: setBy === "delegator",
    })),
  );
  return checks.map((check) => ({ ...check, refusal: refusals[gated.indexOf(check)] }));
}

/** Runs each check, and names the other tasks that were writing in the same directory meanwhile. */
export async function runChecks(
  checks: PlannedCheck[],
  task: TaskRow,
  call: JobCall,
  unsaved: string[],
): Promise<{ results: CheckResult[]; others: string[] }> {
  const [results, others] = [[] as CheckResult[], new Set<string>()];
  for (const check of checks) {
    const { command, setBy } = check;
    const startedAt = await call.act(async (tx) => recordCheck(tx, task, command));
    const before = await call.scope();
    const { exitCode, output } = await runCheck(
      check,
      { ...before, unsaved },
      { ...call, onOutput: call.outputStream() },
    );
    for (const other of [...before.busy, ...(await call.scope()).busy]) others.add(other.task);

    const passed = exitCode === 0;
    const endedAt = await call.act(async (tx) => recordCheck(tx, task, command, passed));
    const kept = tail(call.redact(stripVTControlCharacters(output)), KEPT_OUTPUT);
    results.push({ command, setBy, passed, exitCode, output: kept, durationMs: endedAt - startedAt });
  }
  return { results, others: [...others] };
}

export async function runCheck(
  { command, setBy, refusal }: PlannedCheck,
  scope: Scope,
  { signal, processes, onOutput }: Pick<ToolContext, "signal" | "processes" | "onOutput">,
): Promise<Pick<CheckResult, "exitCode" | "output">> {
  if (refusal) return { exitCode: null, output: `It was not allowed to run. ${refusal}` };
  const timeoutMs = scope.commandSeconds * 1000;
  try {
    const grants = { trusted: setBy === "person", isCheck: true };
    const { exitCode, output, timedOut } = await runShell({
      command,
      scope: scopeFor(setBy, scope),
      ...grants,
      timeoutMs,
      signal,
      processes,
      onOutput,
    });
    return { exitCode, output: timedOut ? `${output}\nTimed out after ${scope.commandSeconds} seconds.` : output };
  } catch (error) {
    signal.throwIfAborted();
    return { exitCode: null, output: `It could not start. ${messageOf(error)}` };
  }
}

/** A person's own commands have the person's variables. */
function scopeFor(setBy: CheckResult["setBy"], scope: Scope): Scope {
  return setBy === "person" ? { ...scope, env: scope.personEnv ?? scope.env } : scope;
}

// Hooks are the other commands by which a person can hold work back.

const REASON_CHARS = 4000;

export interface Objection {
  /** `hold`: the member is to go on working. `stop`: it is to stop. */
  kind: "hold" | "stop";
  reason: string;
}

const stopSchema = z.object({ continue: z.literal(false), stopReason: z.string().optional() });

type HookContext = Pick<JobCall, "project" | "scope" | "signal" | "processes" | "act" | "redact">;

/** Runs an event's hooks in order, until one objects. One that merely fails is shown, and does not block. */
export async function runHooks(
  event: "TaskCompleted" | "TeammateIdle",
  facts: JsonObject,
  { project, signal, processes, act, redact, ...run }: HookContext,
): Promise<Objection | null> {
  for (const command of project.settings.hooks[event]) {
    const confined = scopeFor("person", await run.scope());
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
    await act(async (tx) => notice(tx, text));
  }
  return null;
}

/** Whether a file that the hook runs in `dir` is not as it was in the checkout when the job began. */
export async function hasChanged(command: string, checkout: string, dir: string, since: number): Promise<boolean> {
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
