import type { NodeId } from "../../store/cluster-schema.js";
import type { MemberRow, RunRow, TaskRow } from "../../store/schema.js";
import type { FinishReason } from "../../types/status.js";
import { isFinished, type WaitingFor } from "../../types/task.js";
import { hasMail } from "../queries/inbox.js";
import { liveRuns, taskOf } from "../queries/members.js";
import { claimableBy } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";
import { endTurn, failTask } from "./finish.js";
import { noteLockedOut, unlockRoots } from "./locks.js";
import { move } from "./move.js";

/** A run may no longer write: it lost its lease, or was told to stop. */
export class RunOver extends Error {
  override readonly name = "RunOver";
}

/** A live run with its member and the task in hand, as one command sees them. */
export interface RunState {
  run: RunRow;
  member: MemberRow;
  task: TaskRow | null;
}

export function isSameNode(left: NodeId, right: NodeId): boolean {
  return left.host === right.host && left.pid === right.pid && left.started === right.started;
}

/** Every write of a run passes here first. */
export async function fence(tx: JobTransaction, runId: number): Promise<RunState> {
  const run = await tx.runs.get(runId);
  if (run.finishReason !== null || run.stop !== null) throw new RunOver(`The run is ${run.finishReason ?? run.stop}.`);
  const member = await tx.members.get(run.memberId);
  return { run, member, task: await taskOf(tx, member) };
}

/** Brings the job's working time up to date, and changes how many runs hold a slot. */
export function countWorking(tx: JobTransaction, change: number): void {
  const { working, workedMs, tickAt } = tx.job.counts;
  const elapsed = working > 0 ? Math.max(0, tx.now - tickAt) : 0;
  tx.count({ working: working + change, workedMs: workedMs + elapsed, tickAt: tx.now });
}

/** Renews the leases of a node's runs. */
export async function heartbeat(tx: JobTransaction, runIds: readonly number[], leaseMs: number): Promise<void> {
  for (const run of await liveRuns(tx)) {
    if (runIds.includes(run.id) && run.stop !== "lost")
      tx.runs.update(run, { leaseUntil: Math.ceil(tx.now + leaseMs) });
  }
  countWorking(tx, 0);
}

/** Fences off a run whose lease has run out or whose process is dead. Returns it, unless it has been renewed or ended. */
export async function declareLost(tx: JobTransaction, runId: number, dead: NodeId | null): Promise<RunRow | null> {
  const run = await tx.runs.get(runId);
  if (run.leaseUntil === null) return null;
  if (run.stop !== "lost" && run.leaseUntil > tx.now && !(dead && isSameNode(dead, run.node))) return null;
  tx.runs.update(run, { stop: "lost" });
  tx.poked.add(run.memberId);
  // The time since the last sign of life was not work.
  tx.count({ tickAt: tx.now });
  return run;
}

/** Gives up the run's slot until the member is woken. Returns false if it already has been. */
export function holdRun(tx: JobTransaction, { member, task }: RunState, wait: WaitingFor): boolean {
  if (member.wait !== null) return true;
  if (member.wakeAt !== null) {
    tx.members.update(member, { wake: null, wakeAt: null });
    return false;
  }
  if (task) noteLockedOut(tx, task, wait.kind === "lock");
  tx.members.update(member, { wait });
  countWorking(tx, -1);
  tx.stir();
  return true;
}

export interface Ending {
  /** Left out, it follows from where the member stands. */
  reason?: FinishReason;
  /** What the member waits for, apart from a reply. */
  wait?: WaitingFor;
}

/** Whether a run that ends now gives up its task's roots. */
export function givesUpLock(run: RunRow, member: MemberRow): boolean {
  return member.taskId !== run.taskId || member.turn.replyFrom !== null || run.stop === "interrupted";
}

/** Ends a run, and leaves its member with the wake or the wait that its state calls for. */
export async function endRun(tx: JobTransaction, runId: number, ending: Ending = {}): Promise<void> {
  const run = await tx.runs.get(runId);
  // Only the reaper ends a lost run, since it first has to end the run's processes.
  if (run.finishReason !== null || (run.stop === "lost" && ending.reason !== "lost")) return;
  const member = await tx.members.get(run.memberId);
  const task = run.taskId === null ? null : await tx.tasks.get(run.taskId);
  const finishReason = run.stop ?? ending.reason ?? naturalEnd(member, task, ending);
  const held = member.wait;
  const woken = member.wakeAt !== null;

  countWorking(tx, held ? 0 : -1);
  tx.count({ liveRuns: tx.job.counts.liveRuns - 1 });
  tx.runs.update(run, { finishReason, leaseUntil: null, endedAt: tx.now });
  tx.members.update(member, { runId: null, wait: null, wake: null, wakeAt: null });
  tx.emit({
    type: "run.ended",
    member: member.name,
    run: `${tx.job.id}-${run.id}`,
    finishReason,
    ...(ending.wait && { waitingFor: ending.wait }),
  });
  tx.stir();

  if (task && givesUpLock(run, member)) await unlockRoots(tx, task.id);
  if (finishReason === "lost" && !held) await countLoss(tx, member);
  if (finishReason === "parked" && task?.id === member.taskId) await releaseUnstarted(tx, member, task);

  const wait = run.stop === null || run.stop === "lost" ? (ending.wait ?? held) : null;
  await rest(
    tx,
    member,
    member.turn.open || member.turn.calls.length > 0 || isUnbriefed(member, task) ? wait : null,
    woken,
  );
}

function naturalEnd(member: MemberRow, task: TaskRow | null, { wait }: Ending): FinishReason {
  if (task && member.taskId !== task.id) return task.status === "failed" ? "failed" : "completed";
  return wait || member.turn.replyFrom !== null ? "waiting" : "idle";
}

export function briefingOf(task: TaskRow): string {
  return `${task.id}.${task.version}`;
}

function isUnbriefed(member: MemberRow, task: TaskRow | null): boolean {
  return task !== null && member.taskId === task.id && member.turn.briefed !== briefingOf(task);
}

/** A claim whose run never reached its first step is given back. */
async function releaseUnstarted(tx: JobTransaction, member: MemberRow, task: TaskRow): Promise<void> {
  if (task.kind === "root" || task.round.steps > 0 || !isUnbriefed(member, task)) return;
  await unlockRoots(tx, task.id);
  await move(tx, task, "release");
}

async function countLoss(tx: JobTransaction, member: MemberRow): Promise<void> {
  const task = await taskOf(tx, member);
  if (!member.turn.open && !isUnbriefed(member, task)) return;
  const resumes = member.turn.resumes + 1;
  const { maxResumes } = tx.job.setup;
  tx.updateTurn(member, { resumes: resumes > maxResumes ? 0 : resumes });
  if (resumes <= maxResumes) return;
  if (!task) return endTurn(tx, member);
  const message = `Its process was lost ${resumes} ${resumes === 1 ? "time" : "times"} without a new step (maxResumes is ${maxResumes}).`;
  await failTask(tx, task, { code: "crashed", message });
}

async function rest(tx: JobTransaction, member: MemberRow, wait: WaitingFor | null, woken: boolean): Promise<void> {
  if (member.dismissed) return;
  if (wait?.kind === "retry") {
    tx.members.update(member, { wait });
    return tx.wake(member, "retry", wait.at);
  }
  if (wait && !woken && (wait.kind === "approval" || (wait.kind === "person" && wait.id))) {
    return tx.members.update(member, { wait });
  }
  const task = await taskOf(tx, member);
  if (member.turn.open || member.turn.calls.length > 0 || isUnbriefed(member, task)) return tx.wake(member, "resume");
  if ((await claimableBy(tx, member)).length > 0) return tx.wake(member, "task");
  const listens = member.role === "teammate" || (task !== null && !isFinished(task.status));
  if (listens && (await hasMail(tx, member))) tx.wake(member, "message");
}
