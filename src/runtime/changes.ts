import { openSegments, segmentsOf } from "../kernel/commands/segments.js";
import { allTasks, taskNamed } from "../kernel/queries/tasks.js";
import { SHARED_SITE } from "../kernel/rules/placement.js";
import { type JobTransaction, ROOT_ID } from "../kernel/transaction.js";
import type { JobRow, SegmentRow, TaskRow } from "../store/schema.js";
import type { Change } from "../types/delivery.js";
import type { Diff } from "../types/status.js";
import { isInside } from "../types/task.js";
import { ChangeTracker } from "../workspace/sites/tracker.js";
import type { Files } from "../workspace/sites/workspace.js";
import { fold } from "../workspace/snapshots/changes.js";
import type { Context } from "./context.js";
import { withFiles } from "./nodes/moving.js";

// What a job has changed.

export interface OpenedJob {
  job: Readonly<JobRow>;
  tracker: ChangeTracker;
  query<T>(work: (tx: JobTransaction) => Promise<T>): Promise<T>;
}

export async function openJob(context: Context, jobId: string): Promise<OpenedJob> {
  const query: OpenedJob["query"] = (work) => context.kernel.query(jobId, work);
  const job = await withFiles(context, await query(async (tx) => tx.job));
  return { job, query, tracker: new ChangeTracker(context, job) };
}

/** All that the job has done in the person's directory, oldest first. */
export async function historyOf(tx: JobTransaction): Promise<SegmentRow[]> {
  const segments = await segmentsOf(tx, ROOT_ID);
  if (tx.job.setup.led || segments.every(({ span }) => span)) return segments;
  // Release 0.1.0 recorded all that changed. With no lead, nothing outside its tasks' roots is the job's doing.
  const reach: string[] = [];
  for (const task of await allTasks(tx)) {
    if (task.id !== ROOT_ID) reach.push(...(await segmentsOf(tx, task.id)).flatMap(({ roots }) => roots));
  }
  return segments.map((segment) =>
    segment.span
      ? segment
      : { ...segment, roots: reach, changes: segment.changes?.filter(({ path }) => isInside(path, reach)) ?? null },
  );
}

/** A task's changes, or a part of them. */
interface Work {
  changes: Change[];
  files: Files;
  /** Set if it lies in a worktree, apart from all that has been accepted. */
  waitingIn?: TaskRow;
}

export async function diffOf(context: Context, jobId: string, name?: string): Promise<Diff> {
  const opened = await openJob(context, jobId);
  const tasks = await opened.query(async (tx) => (name === undefined ? allTasks(tx) : [await taskNamed(tx, name)]));
  const subject = tasks[0] as TaskRow;
  const main = await (subject.id === ROOT_ID ? workOfJob(opened) : workOfTask(opened, subject));
  const visible = main.changes.filter(({ kind }) => !kind);
  const paths = visible.map(({ path }) => path);

  const unaccepted: NonNullable<Diff["unaccepted"]> = [];
  const [heading, sections] = [[] as string[], [] as string[]];
  for (const task of tasks.filter(({ status, writes }) => writes && status !== "completed")) {
    const { changes, files, waitingIn } = await unacceptedOf(opened, task);
    const own = changes.filter(({ kind }) => !kind);
    if (own.length === 0) continue;
    unaccepted.push({ task: task.name, status: task.status, paths: own.map(({ path }) => path) });
    // Git passes over such lines when it applies a patch.
    const mark = `# Not accepted: the work of ${JSON.stringify(task.name)}, which is ${task.status.replace("_", " ")}`;
    if (waitingIn) sections.push(`${mark}. It has not been merged.\n${await files.patch(own, { binary: true })}`);
    else heading.push(`${mark}, in ${JSON.stringify(own.map(({ path }) => path))}\n`);
    if (waitingIn && name !== undefined)
      paths.push(...own.map(({ path }) => path).filter((path) => !paths.includes(path)));
  }
  const patch = visible.length > 0 ? heading.join("") + (await main.files.patch(visible, { binary: true })) : "";
  const ignored = main.changes.filter(({ kind }) => kind).map(({ path }) => path);
  return {
    paths,
    patch: patch + sections.join(""),
    ...(unaccepted.length > 0 && { unaccepted }),
    ...(ignored.length > 0 && { ignored }),
  };
}

async function workOfJob({ job, tracker, query }: OpenedJob): Promise<Work> {
  const { sites } = tracker;
  if (job.setup.branch) {
    return { changes: await sites.branch.changes(await sites.startBranch()), files: sites.worktree(ROOT_ID) };
  }
  const segments = await query(async (tx) => {
    const history = await historyOf(tx);
    // A job that has been undone is shown as it was.
    while (job.files === "undone" && history.at(-1)?.span?.cause === "undo") history.pop();
    const running = (await openSegments(tx)).filter(
      ({ taskId, span }) => taskId !== ROOT_ID && span?.site === SHARED_SITE,
    );
    return [...history, ...running];
  });
  return { changes: await tracker.changesIn(segments, SHARED_SITE), files: sites.snapshots(SHARED_SITE) };
}

async function workOfTask(
  { tracker, query }: OpenedJob,
  task: TaskRow,
  isWanted = (_: SegmentRow) => true,
): Promise<Work> {
  const segments = (await query((tx) => segmentsOf(tx, task.id))).filter(isWanted);
  const changes =
    task.site === task.id
      ? fold(segments.map((segment) => segment.changes ?? []))
      : await tracker.changesIn(segments, task.site ?? SHARED_SITE);
  return { changes, files: tracker.sites.filesOf(task) };
}

async function unacceptedOf(opened: OpenedJob, task: TaskRow): Promise<Work> {
  const { job, tracker } = opened;
  const files = tracker.sites.filesOf(task);
  if (task.site === task.id) return { changes: await tracker.sites.worktree(task.id).peek(), files, waitingIn: task };
  // The root task of a job with no lead has no work of its own.
  if (task.site === null || (task.id === ROOT_ID && !job.setup.led)) return { changes: [], files };
  return workOfTask(opened, task, ({ deliveryId, span }) => deliveryId === null && !span?.cause);
}
