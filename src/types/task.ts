export type TaskStatus =
  "pending" | "blocked" | "claimable" | "in_progress" | "completed" | "stale" | "failed" | "cancelled";

/** `team` tasks form the graph; a `subagent` or a `review` is a child of the task that asked for it. */
export type TaskKind = "root" | "team" | "subagent" | "review";

export interface Failure {
  code: string;
  message: string;
}

/** The named thing that an unfinished task without a working run waits for. */
export type WaitingFor =
  | { kind: "dependency"; tasks: string[] }
  | { kind: "reply"; from: string }
  | { kind: "approval"; id: string }
  /** `id` names the question, if one was asked. */
  | { kind: "person"; reason: string; id?: string }
  | { kind: "budget"; reason: string }
  | { kind: "retry"; at: number; reason: string }
  /** `holder` is a task of this job, or another job. */
  | { kind: "lock"; holder: string }
  | { kind: "children"; tasks: string[] }
  | { kind: "worker"; reason: string };

export function isFinished(status: TaskStatus): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}
