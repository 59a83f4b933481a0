import { releaseAllLocks, takeDirectory } from "../kernel/commands/locks.js";
import { declareLost, endRun, isSameNode } from "../kernel/commands/runs.js";
import { liveRuns } from "../kernel/queries/members.js";
import type { NodeId, RunRow } from "../store/schema.js";
import { endGroup } from "../workspace/process-id.js";
import { openSites } from "../workspace/workplace/sites.js";
import { Watch } from "../workspace/workplace/watch.js";
import type { Host } from "./host.js";

// What is done on behalf of processes that died.

export function isAbandoned(host: Host, run: RunRow, now: number): boolean {
  return run.stop === "lost" || (run.leaseUntil ?? Infinity) <= now || host.isGone(run.node);
}

/** Takes back a run: first its right to write, then its processes, and only then its task. */
export async function reap(host: Host, { jobId, id, node }: RunRow): Promise<void> {
  const dead = host.isGone(node) ? node : null;
  const lost = await host.kernel.command(jobId, (tx) => declareLost(tx, id, dead));
  if (!lost) return;
  if (node.host === host.node.host) await Promise.all(lost.processes.map(endGroup));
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
  if (!isIdle(job)) return;
  // A directory that is gone cannot be observed, and must not be held for ever.
  await new Watch(kernel, jobId, openSites(job, home, env)).close((_, tx) => isIdle(tx.job)).catch(() => {});
  await kernel.command(jobId, async (tx) => {
    if (isIdle(tx.job)) releaseAllLocks(tx);
  });
}

/** Takes a job's directory if it is free, or is held only by a process that is dead. */
export async function claimDirectory(host: Host, jobId: string): Promise<void> {
  const take = (): ReturnType<typeof takeDirectory> =>
    host.kernel.transact((command) => takeDirectory(command, jobId, host.node));
  const rival = await take();
  if (!rival?.holder || !host.isGone(rival.holder)) return;
  await reapJob(host, rival.id);
  await releaseDirectory(host, rival.id, rival.holder);
  await take();
}
