import { releaseAllLocks, takeDirectory } from "../kernel/commands/locks.js";
import { declareLost, endRun, isSameNode } from "../kernel/commands/runs.js";
import { liveRuns } from "../kernel/queries/members.js";
import { areNeighbours, isAt, isBound } from "../kernel/rules/hosts.js";
import { isFinished } from "../nouns/task.js";
import type { NodeId, RunRow } from "../store/schema.js";
import { endGroup } from "../workspace/process-id.js";
import { openSites } from "../workspace/workplace/sites.js";
import { Watch } from "../workspace/workplace/watch.js";
import type { Host } from "./host.js";

// What is done on behalf of processes that died.

function isAbandoned(host: Host, run: RunRow, now: number): boolean {
  return run.stop === "lost" || (run.leaseUntil ?? Infinity) <= now || host.isGone(run.node);
}

/** How long a lease that is seen to have lapsed may still be renewed. */
const GRACE_MS = 2000;

/**
 * Picks the abandoned among live runs, sweep after sweep. After an outage every lease has lapsed, and the renewals
 * are on their way, so a lapse counts only once it has been seen to last.
 */
export function watchLeases(host: Host): (runs: RunRow[], now: number) => RunRow[] {
  let lapsedAt = new Map<string, number>();
  return (runs, now) => {
    const earlier = lapsedAt;
    lapsedAt = new Map();
    return runs.filter((run) => {
      if (!isAbandoned(host, run, now)) return false;
      const key = `${run.jobId} ${run.id} ${run.leaseUntil}`;
      const since = earlier.get(key) ?? now;
      lapsedAt.set(key, since);
      return now - since >= GRACE_MS || isAbandoned(host, run, -Infinity);
    });
  };
}

/** Takes back a run: first its right to write, then its processes, and only then its task. */
export async function reap(host: Host, { jobId, id, node }: RunRow): Promise<void> {
  const dead = host.isGone(node) ? node : null;
  const isNear = areNeighbours(node, host.node);
  const lost = await host.kernel.command(jobId, async (tx) => {
    // Nobody else could go on with it, and only its own host can end its processes.
    const isLeft = !isNear && !isAt(tx.job, host.node) && isBound(tx.job) && !isFinished((await tx.root()).status);
    return isLeft ? null : declareLost(tx, id, dead);
  });
  if (!lost) return;
  if (isNear) await Promise.all(lost.processes.map(endGroup));
  await host.kernel.command(jobId, (tx) => endRun(tx, id, { reason: "lost" }));
}

export async function reapJob(host: Host, jobId: string): Promise<void> {
  const { runs, now } = await host.kernel.query(jobId, async (tx) => ({ runs: await liveRuns(tx), now: tx.now }));
  for (const run of runs) if (isAbandoned(host, run, now)) await reap(host, run);
}

/** Gives up the directory of a job that `holder` no longer runs, and that nobody else does. */
export async function releaseDirectory(host: Host, jobId: string, holder: NodeId): Promise<void> {
  const { kernel, home, env } = host;
  const job = await kernel.query(jobId, async (tx) => tx.job);
  const isIdle = ({ counts, holder: now }: typeof job): boolean =>
    counts.liveRuns === 0 && (!now || isSameNode(now, holder));
  if (!isIdle(job) || (!job.holder && !isAt(job, host.node))) return;
  // A directory that is gone cannot be observed, and must not be held for ever.
  await new Watch(kernel, jobId, openSites(job, home, env)).close((_, tx) => isIdle(tx.job)).catch(() => {});
  await kernel.command(jobId, async (tx) => {
    if (isIdle(tx.job)) releaseAllLocks(tx);
  });
}

/** Takes a job's directory if it is free, or is held only by a process that is dead. Says whether it did. */
export async function claimDirectory(host: Host, jobId: string): Promise<boolean> {
  const take = (): ReturnType<typeof takeDirectory> =>
    host.kernel.transact((command) => takeDirectory(command, jobId, host.node));
  const rival = await take();
  if (rival?.holder && host.isGone(rival.holder)) {
    await reapJob(host, rival.id);
    await releaseDirectory(host, rival.id, rival.holder);
    await take();
  }
  return host.kernel.query(jobId, async ({ job }) => job.holder !== null);
}
