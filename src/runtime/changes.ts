import type { Job } from "../api.js";
import { landedSegments, openSegments, segmentsOf } from "../kernel/commands/segments.js";
import { allTasks, taskNamed } from "../kernel/queries/tasks.js";
import { turnNumber } from "../kernel/queries/turn.js";
import { SHARED_SITE } from "../kernel/rules/placement.js";
import { type JobTransaction, ROOT_ID } from "../kernel/transaction.js";
import type { JobRow, SegmentRow, TaskRow } from "../store/schema.js";
import type { Change } from "../types/delivery.js";
import { Refusal } from "../types/refusal.js";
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

export async function diffOf(
  context: Context,
  jobId: string,
  { task: name, turn }: Parameters<Job["diff"]>[0] = {},
): Promise<Diff> {
  const opened = await openJob(context, jobId);
  if (turn !== undefined) {
    if (name !== undefined) throw new Refusal("bad_usage", "Ask for the changes of a task or of a turn, not both.");
    return diffOfTurn(opened, turn);
  }
  const tasks = await opened.query(async (tx) => (name === undefined ? allTasks(tx) : [await taskNamed(tx, name)]));
  const subject = tasks[0] as TaskRow;
  const main = await (subject.id === ROOT_ID ? workOfJob(opened) : workOfTask(opened, subject));
  const visible = main.changes.filter(({ kind }) => !kind);
  const paths = visible.map(({ path }) => path);

  const unaccepted: NonNullable<Diff["unaccepted"]> = [];
  const [heading, sections] = [[] as string[], [] as string[]];
  // Once the job has a result, work that was kept apart from it is shown only when it is asked for.
  const isLeftOut = (task: TaskRow): boolean =>
    task !== subject && !!task.assignment.apart && subject.acceptedId !== null;
  for (const task of tasks.filter((each) => each.writes && each.status !== "completed" && !isLeftOut(each))) {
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

/** A turn's changes as it made them, and those that have not been undone since. */
interface TurnWork {
  number: number;
  made: Change[];
  inPlace: Change[];
}

/** `last` is the newest turn that has changes in place, or failing that the present one. */
export async function workOfTurn({ job, tracker, query }: OpenedJob, turn: number | "last"): Promise<TurnWork> {
  const { newest, byTurn } = await query(segmentsByTurn);
  if (turn !== "last" && !(Number.isInteger(turn) && turn >= 1 && turn <= newest)) {
    throw new Refusal("unknown_turn", `There is no turn ${turn}. Job ${job.id} has had ${newest}.`);
  }
  const net = (segments: SegmentRow[]): Promise<Change[]> | Change[] =>
    job.setup.branch ? fold(segments.map(({ changes }) => changes ?? [])) : tracker.changesIn(segments, SHARED_SITE);
  for (const number of turn === "last" ? [...byTurn.keys()].sort((a, b) => b - a) : [turn]) {
    // Taken alone, a turn is undone as a whole job is.
    const segments = (byTurn.get(number) ?? []).map((segment) => ({ ...segment, version: null }));
    const inPlace = await net(segments);
    if (turn === "last" && inPlace.length === 0) continue;
    return { number, inPlace, made: await net(segments.filter(({ span }) => !span?.cause)) };
  }
  return { number: newest, made: [], inPlace: [] };
}

async function segmentsByTurn(tx: JobTransaction): Promise<{ newest: number; byTurn: Map<number, SegmentRow[]> }> {
  const newest = await turnNumber(tx);
  const byTurn = new Map<number, SegmentRow[]>();
  for (const segment of tx.job.setup.branch ? await landedSegments(tx) : await historyOf(tx)) {
    const { version, span, deliveryId } = segment;
    if (version === null && span?.cause) continue;
    // Release 0.1.0 did not note the turn.
    const number = version ?? (deliveryId ? (await tx.deliveries.get(deliveryId)).delivery.version : newest);
    byTurn.set(number, [...(byTurn.get(number) ?? []), segment]);
  }
  return { newest, byTurn };
}

async function diffOfTurn(opened: OpenedJob, turn: number | "last"): Promise<Diff> {
  const { number, made } = await workOfTurn(opened, turn);
  const { sites } = opened.tracker;
  const files = opened.job.setup.branch ? sites.worktree(ROOT_ID) : sites.snapshots(SHARED_SITE);
  const visible = made.filter(({ kind }) => !kind);
  const ignored = made.filter(({ kind }) => kind).map(({ path }) => path);
  return {
    paths: visible.map(({ path }) => path),
    patch: visible.length > 0 ? await files.patch(visible, { binary: true }) : "",
    turn: number,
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
    while (job.files === "undone" && history.at(-1)?.span?.cause === "undo" && history.at(-1)?.version === null)
      history.pop();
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
