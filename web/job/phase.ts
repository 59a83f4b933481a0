import type { Delivery, Job, Task, TaskStatus, WaitingFor } from "../../src/server/wire";
import { some } from "../ui/format";
import type { State } from "../ui/status";

export function isOver(status: TaskStatus): status is "completed" | "failed" | "cancelled" {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** Whether the person can steer, stop or revise its tasks. An agent's turn on an issue stays ended. */
export function canSteer({ canManage, issue, status }: Job): boolean {
  return canManage && !(issue && isOver(status));
}

export function stateOfJob({ status, paused }: Pick<Job, "status" | "paused">): State {
  if (isOver(status)) return status;
  if (paused) return "paused";
  return status === "in_progress" ? "running" : "queued";
}

/** Tells a task that is being worked on from one that is open but waits. */
export function phaseOf({ status, waitingFor }: Task): State {
  if (waitingFor && ["approval", "person", "budget"].includes(waitingFor.kind)) return "paused";
  if (status !== "in_progress") return status;
  return waitingFor ? "waiting" : "running";
}

/** An approval or a question, which has a card of its own and is not ended by resuming. */
export function isRequest(wait: WaitingFor): boolean {
  return "id" in wait;
}

export function hasOpenQuestion({ approvals }: Job, member: string | null): boolean {
  return approvals.some((each) => each.member === member && each.status === "pending" && each.tool === "ask_user");
}

/** A subagent's task is reopened only by its parent's owner, who must still be at work. */
export function canRevise({ tasks, approvals }: Job, { kind, status, parent, apart }: Task): boolean {
  // The attempts stand once one is being picked.
  if (apart && (tasks[0]?.version !== 1 || approvals.some(({ choices }) => choices))) return false;
  if (status !== "completed" && status !== "failed") return false;
  return kind !== "subagent" || tasks.some((each) => each.name === parent && !isOver(each.status));
}

export function waitOf(wait: WaitingFor): string {
  switch (wait.kind) {
    case "dependency":
    case "children":
      return `Waits for ${some(wait.tasks)}`;
    case "reply":
      return `Waits for a reply from ${wait.from}`;
    case "approval":
      return "Waits for an approval";
    case "person":
      return `Waits for a person: ${wait.reason}`;
    case "budget":
      // The reason ends with what to type in a terminal, and here there is a button for that.
      return wait.reason.replace(/ Raise .*/, "");
    case "retry":
      return `Tries again at ${new Date(wait.at).toLocaleString()}: ${wait.reason}`;
    case "lock":
      if (wait.paused) return `Waits for the folder, which ${wait.holder} keeps while it waits for a person`;
      return `Waits for files that ${wait.holder} is writing`;
    case "worker":
      return `Waits for its turn: ${wait.reason}`;
  }
}

/** Why a task is not advancing, or ended without a result. */
export function holdUpOf({ status, failure, cancelReason, waitingFor }: Task): string | null | undefined {
  if (status === "failed") return failure?.message;
  if (status === "cancelled") return cancelReason;
  if (status === "blocked" && waitingFor?.kind === "dependency")
    return `A task that it needs has failed or was cancelled. ${waitOf(waitingFor)}`;
  return waitingFor && waitOf(waitingFor);
}

export function resultOf(task: Task | undefined): Delivery | undefined {
  return task?.status === "completed" ? task.deliveries.findLast(({ verdict }) => verdict === "accepted") : undefined;
}
