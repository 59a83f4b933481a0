import { needsDirectory } from "../../kernel/commands/locks.js";
import { ownerOf } from "../../kernel/queries/members.js";
import { claimableBy } from "../../kernel/queries/tasks.js";
import { blockingLock, SHARED_SITE } from "../../kernel/rules/sites.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { MemberRow } from "../../store/schema.js";
import type { WaitingFor } from "../../types/task.js";

/**
 * For a member that a message woke with no task: whether one of its own can start now, or could once a run that is
 * already ending has given up its roots. Only a new run can take the task up.
 */
export async function nextTaskOf(tx: JobTransaction, member: MemberRow): Promise<"ready" | WaitingFor | null> {
  for (const task of await claimableBy(tx, member)) {
    if (needsDirectory(tx.job, task) && !tx.job.holder) continue;
    const lock = blockingLock(tx.job.locks, task, SHARED_SITE);
    if (!lock) return "ready";
    const holder = await ownerOf(tx, await tx.tasks.get(lock.taskId));
    if (holder?.runId && holder.turn.replyFrom !== null && holder.turn.calls.length === 0) {
      return { kind: "lock", holder: lock.task };
    }
  }
  return null;
}
