import { releaseAllLocks, takeDirectory } from "../kernel/commands/locks.js";
import { declareLost, endRun, isSameNode } from "../kernel/commands/runs.js";
import { liveRuns } from "../kernel/queries/members.js";
import { areNeighbours, isAt, isBound } from "../kernel/rules/placement.js";
import type { NodeId } from "../store/cluster-schema.js";
import type { RunRow } from "../store/schema.js";
import { isFinished } from "../types/task.js";
import { endGroup } from "../workspace/process.js";
import { ChangeTracker } from "../workspace/sites/tracker.js";
import { reapCommands } from "./background/ending.js";
import type { Context } from "./context.js";

// What is done on behalf of processes that died.

function isAbandoned(context: Context, run: RunRow, now: number): boolean {
  return run.stop === "lost" || (run.leaseUntil ?? Infinity) <= now || context.isGone(run.node);
}

/** How long a lease that is seen to have lapsed may still be renewed. */
const GRACE_MS = 2000;

/**
 * Picks the abandoned among live runs, sweep after sweep. After an outage every lease has lapsed, and the renewals
 * are on their way, so a lapse counts only once it has been seen to last.
 */
export function watchLeases(context: Context): (runs: RunRow[], now: number) => RunRow[] {
  let lapsedAt = new Map<string, number>();
  return (runs, now) => {
    const earlier = lapsedAt;
    lapsedAt = new Map();
    return runs.filter((run) => {
      if (!isAbandoned(context, run, now)) return false;
      const key = `${run.jobId} ${run.id} ${run.leaseUntil}`;
      const since = earlier.get(key) ?? now;
      lapsedAt.set(key, since);
      return now - since >= GRACE_MS || isAbandoned(context, run, -Infinity);
    });
  };
}

/** Takes back a run: first its right to write, then its processes, and only then its task. */
export async function reap(context: Context, { jobId, id, node }: RunRow): Promise<void> {
  const dead = context.isGone(node) ? node : null;
  const isNear = areNeighbours(node, context.node);
  const lost = await context.kernel.command(jobId, async (tx) => {
    // Nobody else could go on with it, and only its own host can end its processes.
    const isLeft = !isNear && !isAt(tx.job, context.node) && isBound(tx.job) && !isFinished((await tx.root()).status);
    return isLeft ? null : declareLost(tx, id, dead);
  });
  if (!lost) return;
  if (isNear) await Promise.all(lost.processes.map(endGroup));
  await reapCommands(context, await context.kernel.query(jobId, async ({ job }) => job));
  await context.kernel.command(jobId, (tx) => endRun(tx, id, { reason: "lost" }));
}

export async function reapJob(context: Context, jobId: string): Promise<void> {
  const { job, runs, now } = await context.kernel.query(jobId, async (tx) => ({
    job: tx.job,
    runs: await liveRuns(tx),
    now: tx.now,
  }));
  await reapCommands(context, job);
  for (const run of runs) if (isAbandoned(context, run, now)) await reap(context, run);
}

/** Gives up the directory of a job that `holder` no longer runs, and that nobody else does. */
export async function releaseDirectory(context: Context, jobId: string, holder: NodeId): Promise<void> {
  const { kernel } = context;
  const job = await kernel.query(jobId, async (tx) => tx.job);
  const isIdle = ({ counts, holder: now }: typeof job): boolean =>
    counts.liveRuns === 0 && (!now || isSameNode(now, holder));
  if (!isIdle(job) || (!job.holder && !isAt(job, context.node))) return;
  // A directory that is gone cannot be observed, and must not be held for ever.
  await new ChangeTracker(context, job).close((_, tx) => isIdle(tx.job)).catch(() => {});
  await kernel.command(jobId, async (tx) => {
    if (isIdle(tx.job)) releaseAllLocks(tx);
  });
}

/** Takes a job's directory if it is free, or is held only by a process that is dead. Says whether it did. */
export async function claimDirectory(context: Context, jobId: string): Promise<boolean> {
  const take = (): ReturnType<typeof takeDirectory> =>
    context.kernel.transact((command) => takeDirectory(command, jobId, context.node));
  const rival = await take();
  if (rival?.holder && context.isGone(rival.holder)) {
    await reapJob(context, rival.id);
    await releaseDirectory(context, rival.id, rival.holder);
    await take();
  }
  return context.kernel.query(jobId, async ({ job }) => job.holder !== null);
}
