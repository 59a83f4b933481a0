import type { Round, TaskRow } from "../../store/schema.js";
import { isFinished } from "../../types/task.js";
import { ownerOf } from "../queries/members.js";
import { dependenciesOf, dependentsOf } from "../queries/tasks.js";
import { type Move, readiness, transition } from "../rules/transitions.js";
import type { JobTransaction } from "../transaction.js";

export const NEW_ROUND: Round = { steps: 0, refusals: 0, hookHolds: 0, failedCalls: 0, refusedWrites: 0 };

/** The one place where a task's status changes. It keeps the owner in step, and wakes it for claimable work. */
export async function move(tx: JobTransaction, task: TaskRow, how: Move, more: Partial<TaskRow> = {}): Promise<void> {
  const rule = transition(task.status, how);
  if (!rule) throw new Error(`Task "${task.name}" cannot ${how} while it is ${task.status}.`);
  const wasFinished = isFinished(task.status);
  const finished = isFinished(rule.to);

  if (rule.renews) {
    const fresh = { failure: null, cancelReason: null, dealtWith: false, instructions: null, round: NEW_ROUND };
    tx.tasks.update(task, { ...fresh, version: task.version + 1 });
  }
  tx.tasks.update(task, { status: rule.to, endedAt: finished ? tx.now : null, landing: null, ...more });
  tx.emit({
    type: "task.moved",
    task: task.name,
    status: task.status,
    version: task.version,
    ...(task.failure && { failure: task.failure }),
    ...(task.cancelReason !== null && { reason: task.cancelReason }),
  });
  tx.stir();

  const owner = await ownerOf(tx, task);
  if (!owner) return;
  tx.members.update(owner, { owned: owner.owned + Number(wasFinished) - Number(finished) });
  if (wasFinished && !finished) tx.members.update(owner, { dismissed: false });
  if (task.status === "in_progress") tx.members.update(owner, { taskId: task.id });
  else if (owner.taskId === task.id) tx.members.update(owner, { taskId: null });
  if (task.status === "claimable" && owner.taskId === null && owner.wait === null) tx.wake(owner, "task");
}

/** Moves a task that has not started to where its dependencies put it. */
export async function reconsider(tx: JobTransaction, task: TaskRow): Promise<void> {
  if (task.status === "stale" && task.unmet === 0) return move(tx, task, "redo");
  if (!["pending", "blocked", "claimable"].includes(task.status)) return;

  const due = task.unmet === 0 ? "claimable" : readiness((await dependenciesOf(tx, task)).map(({ status }) => status));
  if (due === task.status) return;
  await move(tx, task, ({ claimable: "ready", pending: "await", blocked: "block" } as const)[due]);
}

/** Tells a task's dependents that it now counts as met (-1), or no longer does (+1), and returns them. */
export async function countUnmet(tx: JobTransaction, task: TaskRow, change: 1 | -1): Promise<TaskRow[]> {
  const dependents = await dependentsOf(tx, task);
  for (const dependent of dependents) tx.tasks.update(dependent, { unmet: dependent.unmet + change });
  return dependents;
}
