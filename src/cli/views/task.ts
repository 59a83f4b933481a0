import { contenderOf, pickOf } from "../../types/attempts.js";
import type { CheckResult, Delivery } from "../../types/delivery.js";
import type { JobStatus, TaskRecord } from "../../types/status.js";
import type { TaskStatus, WaitingFor } from "../../types/task.js";
import { brief, type Line, type Span, type Tone, toned } from "../terminal/line.js";
import { dateAndTime, dollars, duration, some, tokens } from "./figures.js";

/** A mark and a word for each state, so that none is told by colour alone. */
const STATES: Record<TaskStatus, [Tone, string]> = {
  pending: ["dim", "○ pending"],
  blocked: ["warn", "! blocked"],
  claimable: ["dim", "○ ready"],
  in_progress: ["busy", "● in progress"],
  completed: ["good", "✓ completed"],
  stale: ["warn", "↻ stale"],
  failed: ["bad", "✗ failed"],
  cancelled: ["dim", "- cancelled"],
};

export const NOT_CHECKED = toned("warn", "not checked");

export function stateOf(status: TaskStatus): Span {
  return toned(...STATES[status]);
}

/** Completes "waits for …". */
export function waitOf(wait: WaitingFor): string {
  switch (wait.kind) {
    case "dependency":
      return some(wait.tasks);
    case "children":
      return `the work under it: ${some(wait.tasks)}`;
    case "reply":
      return `a reply from ${wait.from}`;
    case "approval":
      return `your approval (${wait.id})`;
    case "person":
      return `you: ${brief(wait.reason, 400)}`;
    case "budget":
      return `a higher budget: ${brief(wait.reason, 400)}`;
    case "retry":
      return `a retry at ${dateAndTime(wait.at)}: ${brief(wait.reason, 400)}`;
    case "lock":
      if (wait.paused) return `the folder, which ${wait.holder} keeps while it waits for a person`;
      return `files that ${wait.holder} is writing`;
    case "worker":
      return `its turn: ${brief(wait.reason)}`;
  }
}

export function needsPerson(wait: WaitingFor | null): boolean {
  return wait?.kind === "approval" || wait?.kind === "person" || wait?.kind === "budget";
}

/** The delivery that a completed task stands on. */
export function resultOf(task: TaskRecord): Delivery | undefined {
  return task.deliveries.findLast((delivery) => delivery.verdict === "accepted");
}

export function checkLine({ passed, command, exitCode, durationMs, failedBefore }: CheckResult): Span[] {
  const outcome = exitCode === null ? "did not finish" : `exit ${exitCode}`;
  return [
    passed ? toned("good", "✓ passed ") : toned("bad", "✗ failed "),
    brief(command, 200),
    toned("dim", ` (${passed ? "" : `${outcome}, `}${duration(durationMs)})`),
    ...(failedBefore ? [toned("warn", ", and already failed before the job")] : []),
  ];
}

function noteOf(task: TaskRecord, doing: string | undefined): Line {
  if (task.status === "completed") {
    const result = resultOf(task);
    return [result?.checked ? toned("good", "checked") : NOT_CHECKED, result ? `: ${brief(result.summary)}` : ""];
  }
  if (task.status === "failed" && task.failure) return `${task.failure.code}: ${brief(task.failure.message)}`;
  if (task.status === "cancelled") return brief(task.cancelReason ?? "");
  if (task.waitingFor)
    return toned(needsPerson(task.waitingFor) ? "warn" : "dim", `waits for ${waitOf(task.waitingFor)}`);
  return doing ?? (task.status === "in_progress" ? "working" : "");
}

/** The cells of a task's row: its name, state, spending, and what it does, waits for or ended with. */
export function taskRow(status: JobStatus, task: TaskRecord, doing?: string): Line[] {
  const who = task.apart ? contenderOf(status, task) : task.owner !== task.name && task.owner;
  const owner = who ? ` (${brief(who, task.apart ? 32 : 20)})` : "";
  const isPicked = task.apart && pickOf(status)?.task === task.name;
  const version = task.version > 1 ? ` v${task.version}` : "";
  const spent = task.usage.tokens > 0 ? `${tokens(task.usage.tokens)} ${dollars(task.usage.costUsd)}`.trim() : "";
  return [
    [brief(task.name, 40), toned("dim", version + owner)],
    isPicked ? toned("good", "✓ picked") : stateOf(task.status),
    toned("dim", spent),
    noteOf(task, doing),
  ];
}

/** Such as "2 in progress, 5 completed". */
export function tally(tasks: readonly TaskRecord[]): string {
  const counts = new Map<TaskStatus, number>();
  for (const { status } of tasks) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, n]) => `${n} ${STATES[status][1].slice(2)}`).join(", ");
}
