import type { NodeId } from "../../store/cluster-schema.js";
import type { JobRow, MemberRow, RunRow, TaskRow } from "../../store/schema.js";
import type { Trigger } from "../../types/status.js";
import { isFinished, type WaitingFor } from "../../types/task.js";
import { listed } from "../../types/text.js";
import { NO_USAGE } from "../../types/transcript.js";
import { ALL_DELIVERED, stuck } from "../notices.js";
import { freeMembers, isCloser, waitingMembers, wokenMembers } from "../queries/members.js";
import { hasMail } from "../queries/messages.js";
import { poolOf } from "../queries/pool.js";
import { claimableBy, dependenciesOf, describeLooseEnds, taskOf } from "../queries/tasks.js";
import { asJoined } from "../rules/escalation.js";
import { standstill } from "../rules/limits.js";
import { restingSite, siteFor } from "../rules/placement.js";
import type { JobTransaction } from "../transaction.js";
import { becomeContender } from "./escalation.js";
import { lockRoots, needsDirectory, noteLockedOut } from "./locks.js";
import { tellLead } from "./messages.js";
import { awaitsPeer } from "./outbox.js";
import { countWorking, type RunState } from "./runs.js";
import { failTask, move } from "./tasks.js";

/** The process that offers to run a job's members. */
export interface Worker {
  node: NodeId;
  leaseMs: number;
  /** Whether it has what this member needs. Left out, it has everything. */
  serves?(job: Readonly<JobRow>, member: MemberRow): boolean;
}

export interface Dispatched {
  started: RunState[];
  /** A task waits for the job to take its directory. */
  needsDirectory: boolean;
  /** The root task has finished and the last run has ended. */
  over: boolean;
}

interface Pass extends Dispatched {
  worker: Worker;
  /** The earliest wake that is not due yet, or that is left for another worker. */
  later: number | null;
  /** Work was held back by a budget or a halt. */
  stopped: boolean;
}

/** Gives the job's free slots to whoever can use them, and decides what follows if nobody can. */
export async function dispatch(tx: JobTransaction, worker: Worker): Promise<Dispatched> {
  const pass: Pass = { worker, started: [], needsDirectory: false, over: false, later: null, stopped: false };
  if (tx.job.endedAt !== null) return pass;

  for (let again = true; again; ) {
    if (isFinished((await tx.root()).status)) {
      pass.over = tx.job.counts.liveRuns === 0;
      // It stays due until it has ended, so that a crash before the clean-up is made good.
      tx.updateJob({ dueAt: pass.over ? (tx.job.dueAt ?? tx.now) : null });
      return pass;
    }
    await serveWoken(tx, pass);
    await servePool(tx, pass);
    const quiet = tx.job.counts.working === 0 && (pass.stopped || (pass.later === null && !pass.needsDirectory));
    again = quiet && (await settle(tx, pass.stopped));
  }
  tx.updateJob({ dueAt: pass.needsDirectory ? (tx.job.dueAt ?? tx.now) : pass.later });
  return pass;
}

function freeSlots({ job }: JobTransaction): number {
  return job.concurrency - job.counts.working;
}

async function serveWoken(tx: JobTransaction, pass: Pass): Promise<void> {
  for (let skipped = 0; freeSlots(tx) > 0; ) {
    const limit = freeSlots(tx) + Math.min(skipped, 64);
    const batch = await wokenMembers(tx, skipped, limit);
    for (const member of batch) {
      if (freeSlots(tx) <= 0) return;
      const wakeAt = member.wakeAt ?? 0;
      if (wakeAt > tx.now) {
        pass.later ??= wakeAt;
        return;
      }
      await serve(tx, pass, member);
      if (member.wakeAt !== null) skipped++;
    }
    if (batch.length < limit) return;
  }
}

async function serve(tx: JobTransaction, pass: Pass, member: MemberRow): Promise<void> {
  if (member.runId !== null) {
    // A working run reads the wake itself. A held one gets its slot back.
    if (member.wait === null) return;
    tx.members.update(member, { wait: null, wake: null, wakeAt: null });
    countWorking(tx, 1);
    tx.poked.add(member.id);
    return;
  }
  if (!mayStart(tx, pass, member)) return;

  const inHand = await taskOf(tx, member);
  // A member that is in the middle of a conversation finishes it before it takes up a task.
  const midTurn = member.turn.calls.length > 0;
  const candidates = inHand ? [inHand] : midTurn ? [] : await claimableBy(tx, member);
  for (const task of candidates) if (await takeUp(tx, pass, member, task)) return;
  if (inHand) return;

  if (member.turn.open || midTurn || (member.role === "teammate" && (await hasMail(tx, member)))) {
    startRun(tx, pass, member, null, member.wake === "task" ? "message" : (member.wake ?? "message"));
    return;
  }
  if (candidates.length === 0) tx.members.update(member, { wake: null, wakeAt: null, wait: null });
}

async function servePool(tx: JobTransaction, pass: Pass): Promise<void> {
  if (freeSlots(tx) <= 0 || tx.job.counts.teammates === 0) return;
  const pool = await poolOf(tx);
  if (!(await pool.hasWork())) return;
  /** Members of one kind are offered the same tasks, so one that finds none speaks for all. */
  const unserved = new Set<string>();
  for await (const member of freeMembers(tx)) {
    const { policy, profile } = asJoined(member);
    const kind = `${policy.roots.length > 0} ${profile.name}`;
    if (unserved.has(kind) || member.turn.calls.length > 0) continue;
    const tasks = await pool.offeredTo(member);
    let taken = false;
    if (tasks.length > 0 && mayStart(tx, pass, member)) {
      for (const task of tasks) taken ||= await takeUp(tx, pass, member, task);
    }
    if (!taken) unserved.add(kind);
    if (freeSlots(tx) <= 0 || (taken && !(await pool.hasWork()))) return;
  }
}

function mayStart(tx: JobTransaction, pass: Pass, member: MemberRow): boolean {
  if (!isCloser(tx, member) && standstill(tx.job, "run")) {
    pass.stopped = true;
    return false;
  }
  if (pass.worker.serves?.(tx.job, member) ?? true) return true;
  pass.later = tx.job.dueAt ?? tx.now;
  return false;
}

/** Starts a run on a task if its roots are free, claiming the task first if need be. */
async function takeUp(tx: JobTransaction, pass: Pass, member: MemberRow, task: TaskRow): Promise<boolean> {
  // This process may not have what the next contender needs.
  if ((await becomeContender(tx, member, task)) && !mayStart(tx, pass, member)) return false;
  if (needsDirectory(tx.job, task) && !tx.job.holder) {
    pass.needsDirectory = true;
    if (tx.job.heldUpBy) noteLockedOut(tx, task, true);
    return false;
  }
  const parent = task.parentId === null || task.kind === "team" ? null : await tx.tasks.get(task.parentId);
  const site = task.site ?? siteFor(tx.job.setup, task, member.profile, parent?.site ?? restingSite(tx.job.setup));
  const isLockedOut = lockRoots(tx, task, site) !== null;
  noteLockedOut(tx, task, isLockedOut);
  if (isLockedOut) return false;

  const claims = task.status === "claimable";
  if (claims) await claim(tx, member, task);
  tx.tasks.update(task, { site });
  startRun(tx, pass, member, task, claims ? "task" : (member.wake ?? "resume"));
  return true;
}

async function claim(tx: JobTransaction, member: MemberRow, task: TaskRow): Promise<void> {
  const dependencies = await dependenciesOf(tx, task);
  const unmet = dependencies.find(({ status }) => status !== "completed");
  if (unmet) throw new Error(`"${task.name}" is claimable although "${unmet.name}" is ${unmet.status}.`);

  if (task.ownerId === null) tx.members.update(member, { owned: member.owned + 1 });
  const inputs = Object.fromEntries(dependencies.map(({ name, version }) => [name, version]));
  await move(tx, task, "claim", { ownerId: member.id, inputs, startedAt: task.startedAt ?? tx.now });
}

function startRun(tx: JobTransaction, pass: Pass, member: MemberRow, task: TaskRow | null, trigger: Trigger): void {
  const run: RunRow = tx.runs.add({
    ...tx.nextKey("runs"),
    memberId: member.id,
    taskId: task?.id ?? null,
    trigger,
    node: pass.worker.node,
    leaseUntil: Math.ceil(tx.now + pass.worker.leaseMs),
    stop: null,
    finishReason: null,
    processes: [],
    steps: 0,
    usage: NO_USAGE,
    startedAt: tx.now,
    endedAt: null,
  });
  tx.members.update(member, { runId: run.id, wake: null, wakeAt: null, wait: null });
  tx.count({ liveRuns: tx.job.counts.liveRuns + 1 });
  countWorking(tx, 1);
  tx.updateJob({ paused: null });
  tx.emit({ type: "run.started", member: member.name, run: `${tx.job.id}-${run.id}`, trigger });
  pass.started.push({ job: tx.job, run, member, task });
}

/**
 * Decides what follows when nothing runs and no timer is set: a pause for a person, a word to the lead, or the job's
 * end. Returns whether that left something to dispatch.
 */
async function settle(tx: JobTransaction, stopped: boolean): Promise<boolean> {
  const waits = (await waitingMembers(tx)).map(({ wait }) => wait);
  const asked = waits.find((wait) => wait?.kind === "approval" || wait?.kind === "person");
  const reason = (stopped ? standstill(tx.job, "run") : null) ?? asked;
  if (reason) {
    pause(tx, reason);
    return false;
  }
  const lead = await tx.lead();
  // A run that was told to stop, or that is waiting for one, stirs the job when it ends.
  if (lead.runId !== null || lead.wakeAt !== null) return false;
  if (await awaitsPeer(tx)) return false;

  const looseEnds = await describeLooseEnds(tx);
  if (tx.job.setup.led) await tellLead(tx, looseEnds.length > 0 ? stuck(looseEnds) : ALL_DELIVERED);
  else if (looseEnds.length > 0) {
    const message = `Nothing can advance: ${listed(looseEnds, 10)}.`;
    await failTask(tx, await tx.root(), { code: "stalled", message });
  } else wakeToClose(tx, lead);
  return true;
}

/** Wakes a lead that calls no model, so that it completes the job. */
export function wakeToClose(tx: JobTransaction, lead: MemberRow): void {
  tx.updateTurn(lead, { open: true });
  tx.members.update(lead, { wait: null });
  tx.wake(lead, "task");
}

/** Keeps a member from being dispatched, and names what it waits for. `null` lets it be woken again. */
export function setAside(tx: JobTransaction, member: MemberRow, wait: WaitingFor | null): void {
  tx.members.update(member, wait ? { wake: null, wakeAt: null, wait } : { wait });
}

function pause(tx: JobTransaction, waitingFor: WaitingFor): void {
  if (tx.job.paused) return;
  tx.updateJob({ paused: waitingFor });
  tx.emit({ type: "job.paused", waitingFor });
}
