import type { NodeId } from "../../store/cluster-schema.js";
import type { JobRow, MemberRow, RunRow, TaskRow } from "../../store/schema.js";
import type { ProcessId } from "../../types/process.js";
import { Refusal } from "../../types/refusal.js";
import type { FinishReason } from "../../types/status.js";
import { isFinished, type WaitingFor } from "../../types/task.js";
import type { Command } from "../kernel.js";
import { liveRuns } from "../queries/members.js";
import { hasMail } from "../queries/messages.js";
import { claimableBy, taskOf } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";
import { noteLockedOut, unlockRoots } from "./locks.js";
import { endTurn, failTask, move } from "./tasks.js";

/** A run may no longer write: it lost its lease, or was told to stop. */
export class RunOver extends Error {
  override readonly name = "RunOver";
}

/** A live run with its job, its member and the task in hand, as one command sees them. */
export interface RunState {
  job: Readonly<JobRow>;
  run: RunRow;
  member: MemberRow;
  task: TaskRow | null;
}

/** Thrown by a call that cannot be answered yet. It is made again once the member is woken. */
export class Waiting extends Error {
  override readonly name = "Waiting";

  constructor(
    readonly wait: WaitingFor,
    /** Whether the later calls of the same reply may go ahead meanwhile. */
    readonly beside = false,
  ) {
    super(`Waiting for ${wait.kind}.`);
  }
}

/** The body of a command made by a live run. A `Refusal` rolls all of it back. */
export type Act<T> = (tx: JobTransaction, state: RunState, command: Command) => Promise<T>;

export function taskInHand({ task }: RunState): TaskRow {
  if (task) return task;
  throw new Refusal("no_task", "You hold no task now. Answer any message, then reply without a tool call.");
}

export function isSameNode(left: NodeId, right: NodeId): boolean {
  return left.host === right.host && left.pid === right.pid && left.started === right.started;
}

/** Every write of a run passes here first. */
export async function fence(tx: JobTransaction, runId: number): Promise<RunState> {
  const run = await tx.runs.get(runId);
  if (run.finishReason !== null || run.stop !== null) throw new RunOver(`The run is ${run.finishReason ?? run.stop}.`);
  const member = await tx.members.get(run.memberId);
  return { job: tx.job, run, member, task: await taskOf(tx, member) };
}

/** Brings the job's working time up to date, and changes how many runs hold a slot. */
export function countWorking(tx: JobTransaction, change: number): void {
  const { working, workedMs, tickAt } = tx.job.counts;
  const elapsed = working > 0 ? Math.max(0, tx.now - tickAt) : 0;
  tx.count({ working: working + change, workedMs: workedMs + elapsed - tx.sleptInLast(elapsed), tickAt: tx.now });
}

/** Records a process group of the run's, so that it can be ended after a crash. */
export function addProcess(tx: JobTransaction, { run }: RunState, child: ProcessId): void {
  tx.runs.update(run, { processes: [...run.processes, child] });
}

export function removeProcess(tx: JobTransaction, { run }: RunState, child: ProcessId): void {
  tx.runs.update(run, { processes: run.processes.filter(({ pid }) => pid !== child.pid) });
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
function givesUpLock(run: RunRow, member: MemberRow): boolean {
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
  if (task && member.taskId !== task.id) {
    const hasEscalated = task.status === "claimable" && task.round.handover !== undefined;
    return task.status === "failed" || hasEscalated ? "failed" : "completed";
  }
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

/** Gives a run that has yet to do anything to another process. From then on it lives and is lost with that one. */
export function handOver(tx: JobTransaction, { run }: RunState, node: NodeId, leaseMs: number): void {
  tx.runs.update(run, { node, leaseUntil: Math.ceil(tx.now + leaseMs) });
  tx.poked.add(run.memberId);
}

/** The live runs of a process, which also has to end those that were told to stop. */
export async function runsHandedTo(tx: JobTransaction, node: NodeId): Promise<RunState[]> {
  const started: RunState[] = [];
  for (const run of await liveRuns(tx)) {
    if (!isSameNode(run.node, node) || run.stop === "lost") continue;
    const member = await tx.members.get(run.memberId);
    started.push({ job: tx.job, run, member, task: await taskOf(tx, member) });
  }
  return started;
}

// What follows when a runner's fault is not the task's: another try later, or a wait for a person.

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
/** After this many faults in a row, about a minute's worth, the cause is taken to need a person. */
const PATIENCE = 8;

/** No model is called until a person resumes the job. */
export function haltJob(tx: JobTransaction, reason: string): WaitingFor {
  tx.updateJob({ halt: reason });
  return { kind: "person", reason };
}

export interface TransientFault {
  reason: string;
  provider: string | undefined;
  /** How long the provider asked for, if it said. */
  afterMs: number | undefined;
  /** Between 0 and 1. */
  jitter: number;
}

/** Sets the time of a member's next try. Others on the same provider hold back until then too. */
export function backOff(tx: JobTransaction, { member }: RunState, fault: TransientFault): WaitingFor {
  const { reason, provider, afterMs, jitter } = fault;
  const retries = member.turn.retries + 1;
  if (afterMs === undefined && retries > PATIENCE) {
    tx.updateTurn(member, { retries: 0 });
    return haltJob(tx, `${reason} That was ${retries} tries in a row. Resume the job once it is mended.`);
  }
  tx.updateTurn(member, { retries });

  const backoff = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (retries - 1)) * (0.5 + jitter / 2);
  const asked = afterMs === undefined ? 0 : afterMs + jitter * FIRST_DELAY_MS;
  const earlier = provider === undefined ? 0 : (tx.job.backoffs[provider]?.at ?? 0);
  const at = Math.min(Number.MAX_SAFE_INTEGER, Math.max(earlier, Math.ceil(tx.now + Math.max(asked, backoff))));
  if (provider !== undefined) tx.updateJob({ backoffs: { ...tx.job.backoffs, [provider]: { at, reason } } });
  return { kind: "retry", at, reason };
}
