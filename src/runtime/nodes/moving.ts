import { isFolder } from "../../config/files.js";
import { moveJob } from "../../kernel/commands/job.js";
import { allNodes, nodesFor, projectOfJob } from "../../kernel/queries/nodes.js";
import { isAt, isBound } from "../../kernel/rules/placement.js";
import type { JobRow } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";
import { canStartFrom, reconcile } from "../../workspace/git/remote.js";
import { findCheckout } from "../../workspace/git/repository.js";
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

  return kernel.command(seen.id, (tx) => moveJob(tx, seen, { node, dir, remote: remote !== undefined }));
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
export function hasLiveNode({ kernel, isGone }: Context, job: Readonly<JobRow>): Promise<boolean> {
  return kernel.store.read(async (session) => {
    const project = await projectOfJob(session, job.id);
    const live = project ? nodesFor(await allNodes(session), project.id, session.now, isGone) : [];
    return live.some(({ node }) => isAt(job, node));
  });
}

/** The job as this host can read its changes. One that is on another host gets this host's clone, brought up to date. */
export async function withFiles(context: Context, job: Readonly<JobRow>): Promise<Readonly<JobRow>> {
  const { place, setup } = job;
  if (!place || isAt(job, context.node) || (!setup.branch && !isBound(job))) return job;

  const project = await context.kernel.store.read((session) => projectOfJob(session, job.id));
  const dir = (project && context.cluster?.clones.get(project.dir)) ?? context.dir;
  const name = place.remote ? await remoteOf(context, dir, setup.trust) : undefined;
  const checkout = name && (await findCheckout(dir, context.env));
  if (setup.branch && name && checkout && (await canStartFrom(checkout.git, setup.branch.base, name))) {
    await reconcile({ checkout, name }, setup.branch.name);
    return { ...job, dir };
  }
  const advice = `Run this there${place.remote ? ", or in a clone that has worktree.remote set" : ""}.`;
  throw new Refusal("other_host", `This job's files are in ${job.dir} on ${place.host}. ${advice}`);
}
