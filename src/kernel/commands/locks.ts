import { isAbsolute, relative } from "node:path";
import type { NodeId } from "../../store/cluster-schema.js";
import type { JobRow, TaskRow } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";
import type { WaitingFor } from "../../types/task.js";
import type { Command } from "../kernel.js";
import { jobsHoldingDirectories } from "../queries/jobs.js";
import { waitingMembers } from "../queries/members.js";
import { blockingLock, isAt, SHARED_SITE } from "../rules/placement.js";
import type { JobTransaction } from "../transaction.js";
import { openSegments } from "./segments.js";

/** Whether a task's work ends up in the user's directory, which the job must then hold. */
export function needsDirectory({ setup }: Readonly<JobRow>, task: TaskRow): boolean {
  return task.writes && setup.isolation === "shared" && (task.kind !== "root" || setup.led);
}

/** Takes a task's roots at a site, or says who has them. The root task's lock is the job's hold on its directory. */
export function lockRoots(tx: JobTransaction, task: TaskRow, site: number): WaitingFor | null {
  if (!task.writes || task.kind === "root" || site === task.id) return null;
  const { locks } = tx.job;
  const blocker = blockingLock(locks, task, site);
  if (blocker) return { kind: "lock", holder: blocker.task };
  const lock = { taskId: task.id, parentId: task.parentId, task: task.name, site, roots: task.assignment.roots };
  // A lock that the task still has may be for roots that were amended since.
  tx.updateJob({ locks: [...locks.filter(({ taskId }) => taskId !== task.id), lock] });
  return null;
}

/** Counts each of a task's waits for a lock as one conflict, however often it is found still waiting. */
export function noteLockedOut(tx: JobTransaction, task: TaskRow, lockedOut: boolean): void {
  const { totals } = task;
  if (lockedOut === (totals.lockedOut ?? false)) return;
  tx.tasks.update(task, { totals: { ...totals, lockedOut, conflicts: totals.conflicts + Number(lockedOut) } });
}

/** Changes the roots of a lock that a task holds, unless another task is writing there. */
export function relockRoots(tx: JobTransaction, task: TaskRow, site: number, roots: string[]): void {
  const blocker = blockingLock(tx.job.locks, { ...task, assignment: { ...task.assignment, roots } }, site);
  if (blocker) throw new Refusal("busy", `The task "${blocker.task}" is writing there. Try again when it is done.`);
  tx.updateJob({ locks: tx.job.locks.map((lock) => (lock.taskId === task.id ? { ...lock, roots } : lock)) });
  tx.stir();
}

export async function unlockRoots(tx: JobTransaction, taskId: number): Promise<void> {
  const lock = tx.job.locks.find((each) => each.taskId === taskId);
  if (!lock) return;
  tx.updateJob({ locks: tx.job.locks.filter((each) => each !== lock) });
  tx.stir();
  // Work from a worktree may be waiting to land where this task wrote.
  if (lock.site !== SHARED_SITE) return;
  for (const member of await waitingMembers(tx)) if (member.wait?.kind === "lock") tx.wake(member, "answer");
}

function nested(outer: string, inner: string): boolean {
  const path = relative(outer, inner);
  return !isAbsolute(path) && path.split(/[\\/]/)[0] !== "..";
}

function sharesPaths(one: NodeId, other: NodeId): boolean {
  return one.host === other.host || (one.home !== undefined && one.home === other.home);
}

/** A paused job lets go of its directory as a parked one does, unless something of it could still write there. */
async function giveWay(tx: JobTransaction): Promise<boolean> {
  const { paused, counts, background } = tx.job;
  if (!paused || counts.liveRuns > 0 || background || (await openSegments(tx)).length > 0) return false;
  releaseAllLocks(tx);
  return true;
}

/** Gives a job its directory to write in, or returns the job that has it. */
export async function takeDirectory(
  command: Command,
  jobId: string,
  node: NodeId,
): Promise<Pick<JobRow, "id" | "holder"> | null> {
  await command.session.lock("directories");
  const tx = await command.job(jobId);
  const { dir, holder, endedAt } = tx.job;
  if (holder || endedAt !== null || !isAt(tx.job, node)) return null;

  const rivals = (await jobsHoldingDirectories(command.session)).filter(
    (job) => job.holder && sharesPaths(job.holder, node) && (nested(job.dir, dir) || nested(dir, job.dir)),
  );
  let rival = rivals.find(({ paused }) => !paused);
  for (const paused of rival ? [] : rivals) if (!(await giveWay(await command.job(paused.id)))) rival = paused;
  if (rival && rival.id !== tx.job.heldUpBy) {
    const doing = rival.paused ? "is paused, and still has a process in" : "is writing in";
    tx.emit({ type: "job.notice", text: `Job ${rival.id} ${doing} ${rival.dir}. This job waits for it.` });
  }
  tx.updateJob({ holder: rival ? null : node, heldUpBy: rival?.id ?? null });
  if (!rival) tx.stir();
  return rival ?? null;
}

/** A job that nobody runs holds nothing. Each task takes its lock again before it goes on. */
export function releaseAllLocks(tx: JobTransaction): void {
  tx.updateJob({ holder: null, heldUpBy: null, locks: [] });
}

/** Takes over the hold that a dead process had on the job's directory. */
export function inheritDirectory(tx: JobTransaction, node: NodeId): void {
  tx.updateJob({ holder: node });
}
