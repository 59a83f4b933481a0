import { segmentsOf } from "../kernel/commands/deliveries.js";
import { allTasks, taskNamed } from "../kernel/queries/tasks.js";
import { SHARED_SITE } from "../kernel/rules/placement.js";
import { type JobTransaction, ROOT_ID } from "../kernel/transaction.js";
import type { JobRow } from "../store/schema.js";
import type { Change } from "../types/delivery.js";
import { Refusal } from "../types/refusal.js";
import { isInside } from "../types/task.js";
import { ChangeTracker, withSites } from "../workspace/sites/sites.js";
import type { Files } from "../workspace/sites/workspace.js";
import { reverse } from "../workspace/snapshots/snapshots.js";
import type { Context } from "./context.js";
import { withFiles } from "./nodes/moving.js";

// What a job has changed, and the two ways in which a person acts on that.

async function open(context: Context, jobId: string): Promise<{ job: Readonly<JobRow>; tracker: ChangeTracker }> {
  const job = await withFiles(context, await context.kernel.query(jobId, async (tx) => tx.job));
  return { job, tracker: new ChangeTracker(context, job) };
}

/** With no lead, nothing outside its tasks' roots is the job's doing. */
async function reachOf(tx: JobTransaction): Promise<string[]> {
  if (tx.job.setup.led) return ["."];
  const reach = new Set<string>();
  for (const task of await allTasks(tx)) {
    if (!task.writes || task.id === ROOT_ID) continue;
    for (const root of (await segmentsOf(tx, task.id)).flatMap(({ roots }) => roots)) reach.add(root);
  }
  return [...reach];
}

async function inDirectory(context: Context, jobId: string, tracker: ChangeTracker): Promise<Change[]> {
  const { segments, reach } = await context.kernel.query(jobId, async (tx) => ({
    segments: await withSites(tx, await segmentsOf(tx, ROOT_ID)),
    reach: await reachOf(tx),
  }));
  return (await tracker.changesIn(segments)).filter(({ path }) => isInside(path, reach));
}

async function shown(changes: Change[], files: Files): Promise<{ paths: string[]; patch: string }> {
  return {
    paths: changes.map(({ path }) => path),
    patch: changes.length > 0 ? await files.patch(changes, { binary: true }) : "",
  };
}

export async function diffOf(
  context: Context,
  jobId: string,
  name?: string,
): Promise<{ paths: string[]; patch: string }> {
  const { job, tracker } = await open(context, jobId);
  const { sites } = tracker;
  const task = name === undefined ? undefined : await context.kernel.query(jobId, (tx) => taskNamed(tx, name));
  if (task && task.id !== ROOT_ID) {
    const segments = await context.kernel.query(jobId, async (tx) => withSites(tx, await segmentsOf(tx, task.id)));
    return shown(await tracker.changesIn(segments), sites.filesOf(task));
  }
  if (!job.setup.branch) return shown(await inDirectory(context, jobId, tracker), sites.snapshots(SHARED_SITE));
  return shown(await sites.branch.changes(await sites.startBranch()), sites.worktree(ROOT_ID));
}

function requireEnded({ id, endedAt }: Readonly<JobRow>): void {
  if (endedAt === null)
    throw new Refusal("job_unfinished", `Job ${id} has not ended. Let it finish, or run: muster stop ${id}`);
}

export async function undo(context: Context, jobId: string): Promise<string[]> {
  const { job, tracker } = await open(context, jobId);
  if (job.setup.branch) {
    throw new Refusal(
      "not_shared",
      `This job wrote only to the branch ${job.setup.branch.name}. To drop its work, delete that.`,
    );
  }
  requireEnded(job);
  return tracker.sites.snapshots(SHARED_SITE).write(reverse(await inDirectory(context, jobId, tracker)));
}

export async function apply(context: Context, jobId: string): Promise<string[]> {
  const { job, tracker } = await open(context, jobId);
  if (!job.setup.branch)
    throw new Refusal("not_isolated", "This job worked in the directory itself, so there is nothing to apply.");
  requireEnded(job);
  return tracker.sites.branch.apply(await tracker.sites.startBranch());
}
