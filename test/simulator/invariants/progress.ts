import type { MemberRow, TaskRow } from "../../../src/store/schema.js";
import type { Book, Change } from "../ledger.js";
import { world } from "../world.js";
import { isSpent } from "./budget.js";
import { isOver } from "./tasks.js";

const SILENCE = "nothing stalls in silence";

/** Whether a member has a run, a wake, or a question that a person has yet to answer. */
function willAct({ approvals }: Book, { id, runId, wakeAt, wait }: MemberRow): boolean {
  const asks = wait !== null && approvals.some(({ memberId, status }) => memberId === id && status === "pending");
  return runId !== null || wakeAt !== null || asks;
}

function isAccountedFor(book: Book, task: TaskRow): boolean {
  const owner = book.members[(task.ownerId ?? 0) - 1];
  if (/pending|blocked|stale/.test(task.status)) return task.unmet > 0;
  // The pool and the lead are looked after by dispatch, which the job as a whole answers for.
  if (!owner || (task.kind === "root" && task.status === "in_progress" && !owner.turn.open)) return true;
  if (willAct(book, owner)) return true;
  if (task.status === "claimable") return owner.taskId !== null;
  const hasChildren = book.tasks.some((child) => child.parentId === task.id && !isOver(child));
  return !owner.turn.open && (owner.turn.replyFrom !== null || hasChildren);
}

export function checkProgress({ after: book }: Change): void {
  const { job, tasks, members, runs, messages, approvals } = book;
  const live = runs.filter(({ finishReason }) => finishReason === null);
  if (job.endedAt !== null) {
    const isClean = live.length === 0 && job.locks.length === 0 && job.holder === null && job.dueAt === null;
    world.expect(isClean, "an ended job holds nothing", job.id);
    return;
  }
  const isMoving = job.dueAt !== null || job.counts.working > 0 || live.some(({ stop }) => stop !== null);
  const hasCause = job.halt !== null || isSpent(job, true) || approvals.some(({ status }) => status === "pending");
  world.expect(isMoving || (job.paused && hasCause), SILENCE, "the job has no run, no timer and no cause to pause");
  if (isOver(tasks[0] as TaskRow)) return;

  for (const task of tasks) {
    if (!isOver(task))
      world.expect(isAccountedFor(book, task), SILENCE, `"${task.name}" is ${task.status} for nothing`);
  }
  // What was unread when a job ended wakes nobody if the job is given more work.
  const endedAt = tasks[0]?.version === 1 ? 0 : book.events.findLast(({ body }) => body.type === "job.finished")?.at;
  for (const { id, toId, consumedBy, quiet, createdAt } of messages) {
    const member = members[toId - 1] as MemberRow;
    const listens = !member.dismissed && (member.role === "teammate" || member.taskId !== null);
    if (consumedBy !== null || quiet || !listens || createdAt <= (endedAt ?? 0)) continue;
    world.expect(willAct(book, member), SILENCE, `"${member.name}" sleeps on message ${id}`);
  }
}
