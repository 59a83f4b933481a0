import type { TaskStatus } from "../../types/task.js";

interface Transition {
  from: readonly TaskStatus[];
  to: TaskStatus;
  /** The task starts over, at a new version. */
  renews?: true;
}

/** Every legal change of a task's status. */
export const TRANSITIONS = {
  ready: { from: ["pending", "blocked"], to: "claimable" },
  await: { from: ["claimable", "blocked"], to: "pending" },
  block: { from: ["pending", "claimable"], to: "blocked" },
  claim: { from: ["claimable"], to: "in_progress" },
  release: { from: ["in_progress"], to: "claimable" },
  complete: { from: ["in_progress"], to: "completed" },
  fail: { from: ["in_progress"], to: "failed" },
  cancel: { from: ["pending", "blocked", "claimable", "in_progress", "stale"], to: "cancelled" },
  /** A parent takes back a subagent's accepted work. */
  reject: { from: ["completed"], to: "cancelled" },
  revise: { from: ["completed", "failed", "stale"], to: "pending", renews: true },
  outdate: { from: ["completed"], to: "stale" },
  redo: { from: ["stale"], to: "claimable", renews: true },
  /** Only the root task, and only by a person. */
  continue: { from: ["completed", "failed", "cancelled"], to: "claimable", renews: true },
} as const satisfies Record<string, Transition>;

export type Move = keyof typeof TRANSITIONS;

export function transition(status: TaskStatus, move: Move): Transition | null {
  const rule: Transition = TRANSITIONS[move];
  return rule.from.includes(status) ? rule : null;
}

/** Where a task that has not started stands, given its dependencies. */
export function readiness(dependencies: readonly TaskStatus[]): "claimable" | "pending" | "blocked" {
  if (dependencies.some((status) => status === "failed" || status === "cancelled")) return "blocked";
  return dependencies.every((status) => status === "completed") ? "claimable" : "pending";
}
