import { isFolder } from "../../config/files.js";
import { segmentsOf } from "../../kernel/commands/segments.js";
import { allNodes, nodesFor, projectOfJob } from "../../kernel/queries/nodes.js";
import { allTasks } from "../../kernel/queries/tasks.js";
import { isAt, isBound } from "../../kernel/rules/hosts.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { JobRow } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";
import { canStartFrom } from "../../workspace/git/remote.js";
import type { Context } from "../context.js";
import { remoteOf } from "../project.js";
import { reapJob } from "../reaper.js";

/**
 * Puts a job on this host, with `dir` as its directory. False if this host cannot get its files, or the job is no
 * longer as it was seen. `mayKeep`: whether its branch may live in this clone alone.
 */
export async function moveHere(
  context: Context,
  seen: Readonly<JobRow>,
  dir: string,
  mayKeep: boolean,
): Promise<boolean> {
  const { node, env, kernel } = context;
  const { branch, trust } = seen.setup;
  const remote = branch ? await remoteOf(context, dir, trust) : undefined;
  if (branch && !remote && (seen.place || !mayKeep)) return false;
  if (branch && node.home && !(await canStartFrom({ cwd: dir, env }, branch.base, remote))) return false;

  return kernel.command(seen.id, async (tx) => {
    const { place, counts } = tx.job;
    if (place?.stay !== seen.place?.stay || isBound(tx.job) || (place && counts.liveRuns > 0)) {
      return Boolean(place) && isAt(tx.job, node);
    }
    const stay = (place?.stay ?? 0) + 1;
    tx.updateJob({ dir, place: { home: node.home, host: node.host, remote: remote !== undefined, stay } });
    if (!place) return true;
    tx.updateJob({ heldUpBy: null });
    await forgetSnapshots(tx);
    tx.emit({ type: "job.notice", text: `The job moved from ${place.host} to ${dir} on ${node.host}.` });
    return true;
  });
}

/** For a process that was asked to run a job. */
export async function fetchJob(context: Context, job: Readonly<JobRow>): Promise<void> {
  const { place, setup } = job;
  if (place && isAt(job, context.node)) return;
  if (place) await reapJob(context, job.id);
  const dir = place && setup.branch ? context.dir : job.dir;
  if ((!place || isFolder(dir)) && (await moveHere(context, job, dir, true))) return;
  const where = place ? `${job.dir} on ${place.host}, under another Muster home` : "a clone that this host lacks";
  const advice = place?.remote ? "Resume it there, or in a clone once its runs have ended." : "Resume it there.";
  throw new Refusal("other_host", `Job ${job.id} works in ${where}. ${advice}`);
}

/** Whether a node is running on the host that a job is on. */
export function isAttended({ kernel, isGone }: Context, job: Readonly<JobRow>): Promise<boolean> {
  return kernel.store.read(async (session) => {
    const project = await projectOfJob(session, job.id);
    const live = project ? nodesFor(await allNodes(session), project.id, session.now, isGone) : [];
    return live.some(({ node }) => isAt(job, node));
  });
}

/**
 * What a child changed in its parent's worktree is known by snapshots, which stay behind. From here on those
 * changes count as the parent's, and are judged with its delivery.
 */
async function forgetSnapshots(tx: JobTransaction): Promise<void> {
  for (const task of await allTasks(tx)) {
    if (task.kind !== "subagent" || task.site === task.id) continue;
    for (const segment of await segmentsOf(tx, task.id)) {
      if (segment.deliveryId === null) tx.segments.update(segment, { changes: [] });
    }
  }
}
