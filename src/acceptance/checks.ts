import { stripVTControlCharacters } from "node:util";
import type { TaskRow } from "../store/schema.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Check } from "../types/assignment.js";
import type { CheckResult } from "../types/delivery.js";
import { messageOf } from "../types/refusal.js";
import { tail } from "../types/text.js";
import type { Scope } from "../workspace/paths.js";
import { runShell } from "../workspace/sandbox/sandbox.js";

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
): Promise<{ results: CheckResult[]; others: string[] }> {
  const [results, others] = [[] as CheckResult[], new Set<string>()];
  for (const check of checks) {
    const { command, setBy } = check;
    const startedAt = await call.act(async (tx) => {
      tx.emit({ type: "check.started", task: task.name, command });
      return tx.now;
    });
    const before = await call.scope();
    const { exitCode, output } = await attempt(check, before, call);
    for (const other of [...before.busy, ...(await call.scope()).busy]) others.add(other.task);

    const passed = exitCode === 0;
    const endedAt = await call.act(async (tx) => {
      tx.emit({ type: "check.finished", task: task.name, command, passed });
      return tx.now;
    });
    const kept = tail(call.redact(stripVTControlCharacters(output)), KEPT_OUTPUT);
    results.push({ command, setBy, passed, exitCode, output: kept, durationMs: endedAt - startedAt });
  }
  return { results, others: [...others] };
}

async function attempt(
  { command, setBy, refusal }: PlannedCheck,
  scope: Scope,
  { signal, processes }: JobCall,
): Promise<Pick<CheckResult, "exitCode" | "output">> {
  if (refusal) return { exitCode: null, output: `It was not allowed to run. ${refusal}` };
  const timeoutMs = scope.commandSeconds * 1000;
  try {
    const grants = { trusted: setBy === "person", isCheck: true };
    const { exitCode, output, timedOut } = await runShell({ command, scope, ...grants, timeoutMs, signal, processes });
    return { exitCode, output: timedOut ? `${output}\nTimed out after ${scope.commandSeconds} seconds.` : output };
  } catch (error) {
    signal.throwIfAborted();
    return { exitCode: null, output: `It could not start. ${messageOf(error)}` };
  }
}
