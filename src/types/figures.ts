import type { Risk } from "./assignment.js";
import type { Verdict } from "./delivery.js";
import type { JobStatus, TaskRecord } from "./status.js";

/** What is reported and traced of each task. */
export interface TaskFigures
  extends Pick<TaskRecord, "name" | "status" | "steps" | "contextTokens" | "conflicts" | "cancelReason"> {
  /** From creation to start. */
  waitMs: number | null;
  /** From start to the first step. */
  firstActivityMs: number | null;
  durationMs: number | null;
  tokens: number;
  costUsd: number | null;
  /** Approvals and questions that went to a person, and versions whose risk the host raised. */
  escalations: number;
  /** Deliveries that were sent back, and versions after the first. */
  revisionRounds: number;
  verdict: Verdict | null;
  risk: Risk | null;
  checked: boolean;
}

function between(from: number | null, to: number | null): number | null {
  return from === null || to === null ? null : to - from;
}

/** A task that declares no risk is expected to change files if it has roots. */
function raisedRisks({ risk, roots, deliveries }: TaskRecord): number {
  const expected = risk ?? (roots.length > 0 ? "D2" : "D1");
  return new Set(deliveries.filter((each) => each.risk > expected).map(({ version }) => version)).size;
}

export function figuresOf(status: Pick<JobStatus, "tasks" | "approvals">): TaskFigures[] {
  const asked = new Map<string | null, number>();
  for (const { task } of status.approvals) asked.set(task, (asked.get(task) ?? 0) + 1);
  return status.tasks.map((task) => {
    const last = task.deliveries.at(-1);
    return {
      name: task.name,
      status: task.status,
      waitMs: between(task.createdAt, task.startedAt),
      firstActivityMs: between(task.startedAt, task.firstActivityAt),
      durationMs: between(task.startedAt, task.endedAt),
      steps: task.steps,
      contextTokens: task.contextTokens,
      tokens: task.usage.tokens,
      costUsd: task.usage.costUsd,
      conflicts: task.conflicts,
      escalations: (asked.get(task.name) ?? 0) + raisedRisks(task),
      revisionRounds: task.deliveries.filter((each) => each.verdict === "revise").length + task.version - 1,
      verdict: last?.verdict ?? null,
      risk: last?.risk ?? null,
      checked: last?.verdict === "accepted" && last.checked,
      cancelReason: task.cancelReason,
    };
  });
}
