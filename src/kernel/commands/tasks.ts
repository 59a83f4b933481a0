import type { Contender, MemberRow, OpenCall, Round, TaskRow } from "../../store/schema.js";
import { HOST } from "../../types/name.js";
import { contenderName } from "../../types/profile.js";
import type { FinishReason } from "../../types/status.js";
import { type Failure, isFinished } from "../../types/task.js";
import { head } from "../../types/text.js";
import { outcomeOf } from "../notices.js";
import { isCloser, liveRuns } from "../queries/members.js";
import { hasMail } from "../queries/messages.js";
import { acceptedDelivery, dependenciesOf, dependentsOf, ownerOf, unfinishedChildrenOf } from "../queries/tasks.js";
import { nextContender } from "../rules/escalation.js";
import { type Move, readiness, transition } from "../rules/transitions.js";
import type { JobTransaction } from "../transaction.js";
import { withdrawApprovals } from "./approvals.js";
import { stopBackgroundOf } from "./background.js";
import { handoverOf } from "./escalation.js";
import { unlockRoots } from "./locks.js";
import { notice, post, tellLead } from "./messages.js";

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
  if (finished && tx.job.background) await stopBackgroundOf(tx, task);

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

export function keyOfCall({ reply, index }: OpenCall): string {
  return `${reply}.${index}`;
}

export async function completeTask(tx: JobTransaction, task: TaskRow, acceptedId: number): Promise<void> {
  const owner = await ownerOf(tx, task);
  if (owner) tx.updateTurn(owner, { deliveredAfter: tx.job.counts.messages });
  await leave(tx, task, null);
  await move(tx, task, "complete", { acceptedId });
  // One met dependency changes nothing for a task that has others, so those are not even looked at.
  for (const dependent of await countUnmet(tx, task, -1)) if (dependent.unmet === 0) await reconsider(tx, dependent);
  await report(tx, task);
}

/** Fails a task, unless it has a next contender. Then it is revised at once, and nobody else learns of a failure. */
export async function failTask(tx: JobTransaction, task: TaskRow, { code, message }: Failure): Promise<void> {
  const failure = { code, message: head(message, 8000) };
  const owner = await ownerOf(tx, task);
  const next = owner && nextContender(owner, task, code);
  if (next) return escalate(tx, task, owner, next, failure);

  await leave(tx, task, null);
  await move(tx, task, "fail", { failure });
  for (const dependent of await dependentsOf(tx, task)) await reconsider(tx, dependent);
  // What is held up by an earlier failure stays as it is, so that revising that task can still set it going.
  const active = (await unfinishedChildrenOf(tx, task)).filter(({ status }) => /claimable|in_progress/.test(status));
  await cancelAll(tx, active, `"${task.name}" failed.`);
  await report(tx, task);
}

async function escalate(
  tx: JobTransaction,
  task: TaskRow,
  owner: MemberRow,
  next: Contender,
  failure: Failure,
): Promise<void> {
  const { instructions, totals } = task;
  const round = { ...NEW_ROUND, handover: await handoverOf(tx, task, owner, failure) };
  await release(tx, task, null);
  await move(tx, task, "fail", { failure });
  // A team works on. A subagent or a reviewer would report to a context that is gone.
  const own = (await unfinishedChildrenOf(tx, task)).filter(({ kind }) => kind !== "team");
  await cancelAll(tx, own, `"${task.name}" failed.`);

  notice(tx, `"${task.name}" passes from ${contenderName(owner.profile)} to ${contenderName(next.profile)}.`);
  const escalations = (totals.escalations ?? 0) + 1;
  await move(tx, task, "revise", { instructions, round, totals: { ...totals, escalations } });
  await reconsider(tx, task);
}

/** Cancels the unfinished among these tasks, their descendants and whatever is downstream. Returns what it cancelled. */
export async function cancelAll(tx: JobTransaction, targets: TaskRow[], reason: string): Promise<TaskRow[]> {
  const doomed = new Set(targets);
  const cancelled: TaskRow[] = [];
  for (const task of doomed) {
    const next = [...(await unfinishedChildrenOf(tx, task)), ...(await dependentsOf(tx, task))];
    for (const each of next) doomed.add(each);
    if (isFinished(task.status)) continue;

    await leave(tx, task, "cancelled");
    // A merge that was under way has yet to be taken back.
    await move(tx, task, "cancel", { cancelReason: reason, landing: task.landing });
    const owner = await ownerOf(tx, task);
    if (owner?.name === task.name && owner.owned === 0) await dismiss(tx, owner);
    // A later call of the same reply may be what cancels it.
    await wakeCaller(tx, task);
    cancelled.push(task);
  }
  return cancelled;
}

export async function dismiss(tx: JobTransaction, member: MemberRow): Promise<void> {
  await endTurn(tx, member);
  await stopRun(tx, member, "cancelled");
  tx.members.update(member, { dismissed: true, wake: null, wakeAt: null });
}

/** From here on the member's live run, if it has one, can do nothing but end. */
export async function stopRun(tx: JobTransaction, member: MemberRow, why: FinishReason): Promise<void> {
  if (member.runId === null) return;
  const run = await tx.runs.get(member.runId);
  if (run.stop === null || run.stop === "interrupted") tx.runs.update(run, { stop: why });
  tx.poked.add(member.id);
}

/** Drops whatever the member was in the middle of. */
export async function endTurn(tx: JobTransaction, member: MemberRow): Promise<void> {
  tx.updateTurn(member, { open: false, calls: [], replyFrom: null, reminders: 0, repeats: undefined, note: undefined });
  await withdrawApprovals(tx, member);
  // A live run's wait is part of the count of slots, and goes when the run does.
  if (member.runId === null) tx.members.update(member, { wait: null, wake: null, wakeAt: null });
  else if (member.wait) tx.wake(member, "answer");
}

/** For a task that is about to finish. With the root task, every run of the job ends. */
async function leave(tx: JobTransaction, task: TaskRow, stop: FinishReason | null): Promise<void> {
  if (task.kind === "root") {
    const others = (await liveRuns(tx)).filter(({ memberId }) => memberId !== task.ownerId);
    for (const run of others) await stopRun(tx, await tx.members.get(run.memberId), "cancelled");
  }
  await release(tx, task, stop);
}

/** Takes the owner off a task. Its lock goes with its run, once nothing of that can write. */
async function release(tx: JobTransaction, task: TaskRow, stop: FinishReason | null): Promise<void> {
  const owner = await ownerOf(tx, task);
  if (owner?.taskId !== task.id) return;
  await endTurn(tx, owner);
  if (stop) await stopRun(tx, owner, stop);
  if (owner.runId !== null) return;
  await unlockRoots(tx, task.id);
  // With no run to end, nothing else would look for the member's other work, or its mail.
  if (owner.owned > 1) tx.wake(owner, "task");
  else if (owner.role === "teammate" && (await hasMail(tx, owner))) tx.wake(owner, "message");
}

/** Tells whoever delegated a task how it ended. A team's delivery wakes nobody. */
export async function report(tx: JobTransaction, task: TaskRow): Promise<void> {
  if (task.parentId === null || (task.kind === "team" && !tx.job.setup.led)) return;
  const outcome = outcomeOf(task, await acceptedDelivery(tx, task));
  if (task.kind === "team") return tellLead(tx, outcome, task.status === "completed");

  const parent = await tx.tasks.get(task.parentId);
  const delegator = await ownerOf(tx, parent);
  if (!delegator || isFinished(parent.status) || (await wakeCaller(tx, task))) return;
  if (task.kind === "subagent" && !isCloser(tx, delegator)) post(tx, HOST, delegator, outcome);
}

/** Wakes the member whose open call waits for a child, and says whether there is one. */
async function wakeCaller(tx: JobTransaction, { parentId, callKey }: TaskRow): Promise<boolean> {
  const caller = callKey === null || parentId === null ? null : await ownerOf(tx, await tx.tasks.get(parentId));
  if (!caller?.turn.calls.some((call) => keyOfCall(call) === callKey)) return false;
  tx.wake(caller, "answer");
  return true;
}
