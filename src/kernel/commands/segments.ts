import type { SegmentRow, Span, TaskRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import { type Change, sameState } from "../../types/delivery.js";
import type { FilesState } from "../../types/status.js";
import { isInside } from "../../types/task.js";
import { takenBack } from "../notices.js";
import { childrenOf, lineOf } from "../queries/tasks.js";
import { SHARED_SITE } from "../rules/placement.js";
import { type JobTransaction, oldestFirst, ROOT_ID } from "../transaction.js";
import { tellLead } from "./messages.js";

// A segment is what changed while one call could write. A task's segments include those of the tasks under it, so the
// root task's are all that the job has done in the person's directory. A delivery covers those before it.

const ofTask = statement<{ jobId: string; taskId: number; after: number }, SegmentRow>((db, p) =>
  db
    .selectFrom("segments")
    .selectAll()
    .where("jobId", "=", p.jobId)
    .where("taskId", "=", p.taskId)
    .where("id", ">", p.after)
    .orderBy("id"),
);
const open = statement<{ jobId: string }, SegmentRow>((db, p) =>
  db.selectFrom("segments").selectAll().where("jobId", "=", p.jobId).where("changes", "is", null).orderBy("id"),
);

export async function segmentsOf(tx: JobTransaction, taskId: number, after = 0): Promise<SegmentRow[]> {
  return tx.job.counts.segments <= after ? [] : tx.segments.where(ofTask, { taskId, after });
}

export async function openSegments(tx: JobTransaction): Promise<SegmentRow[]> {
  return tx.job.counts.segments === 0 ? [] : tx.segments.where(open, {});
}

/** Holds what has reached a worktree job's branch. No task has this id. */
const BRANCH = 0;

export function landedSegments(tx: JobTransaction): Promise<SegmentRow[]> {
  return segmentsOf(tx, BRANCH);
}

/** Notes changes that have reached the job's branch: in this turn, or by a person's command about an earlier one. */
export function noteLanded(
  tx: JobTransaction,
  changes: Change[],
  command?: { cause: Span["cause"]; turn: number },
): void {
  const span: Span = { site: BRANCH, at: tx.now, reach: "files", cause: command?.cause };
  if (changes.length > 0) addSegment(tx, BRANCH, { changes, ...(command && { span, version: command.turn }) });
}

export async function latestSegment(tx: JobTransaction): Promise<SegmentRow | null> {
  return tx.job.counts.segments > 0 ? tx.segments.get(tx.job.counts.segments) : null;
}

/** What a task's children have had accepted, in the order in which they wrote it. */
export async function changesPassedUnder(tx: JobTransaction, parentId: number): Promise<Change[]> {
  if (tx.job.counts.segments === 0) return [];
  const segments: SegmentRow[] = [];
  for (const child of await childrenOf(tx, await tx.tasks.get(parentId))) {
    if (child.assignment.apart) continue;
    segments.push(...(await segmentsOf(tx, child.id)).filter(({ deliveryId }) => deliveryId !== null));
  }
  return segments.sort(oldestFirst).flatMap(({ changes }) => changes?.filter(({ kind }) => !kind) ?? []);
}

/** Without `changes` it is open. */
export function addSegment(tx: JobTransaction, taskId: number, fields: Partial<SegmentRow>): SegmentRow {
  const { roots = [], base = "", span = null, changes = null } = fields;
  const { version = span?.cause ? null : (tx.job.setup.turn?.number ?? null) } = fields;
  return tx.segments.add({ ...tx.nextKey("segments"), taskId, roots, base, span, changes, deliveryId: null, version });
}

/** Ends an open segment, during which `seen` changed in its directory. Returns the changes that are laid to its call. */
export async function closeSegment(tx: JobTransaction, id: number, seen: Change[]): Promise<Change[]> {
  const segment = await tx.segments.get(id);
  if (segment.changes !== null) return [];
  const { span, taskId, version } = segment;
  const { own, strays } = await attribute(tx, segment, seen);
  // The order of segments is that in which they ended.
  const holdsThem = !span || (id === tx.job.counts.segments && segment.deliveryId === null);
  tx.segments.update(segment, { base: "", changes: holdsThem ? own : [] });
  if (!span) return own;

  if (own.length > 0) {
    for (const task of await lineOf(tx, await tx.tasks.get(taskId))) {
      const isDue = task.id === taskId ? !holdsThem : answersFor(task, span);
      if (isDue) addSegment(tx, task.id, { span, version, changes: own });
    }
  }
  if (strays.length > 0 && span.site === SHARED_SITE) addSegment(tx, ROOT_ID, { span, version, changes: strays });
  return [...own, ...strays];
}

/** A task in a worktree of its own is observed by git instead. */
function answersFor(task: TaskRow, { site }: Span): boolean {
  return task.id === ROOT_ID ? site === SHARED_SITE : task.site === site && site !== task.id;
}

/** Whether a call could have made a change. A sandbox lets it write in its roots, and in ignored folders. */
function couldMake({ roots, span }: SegmentRow, { path, kind }: Change): boolean {
  return isInside(path, roots) || (span?.reach === "roots" ? kind === "ignored" : span?.reach === "anywhere");
}

/** Sorts what changed during a call into its task's own and what it did elsewhere, and leaves out the work of others. */
export async function attribute(
  tx: JobTransaction,
  segment: SegmentRow,
  seen: Change[],
): Promise<{ own: Change[]; strays: Change[] }> {
  const { id, taskId, roots, span } = segment;
  const possible = seen.filter((change) => couldMake(segment, change));
  if (!span) return { own: possible.filter(({ kind }) => !kind), strays: [] };
  if (span.reach === "files" || possible.length === 0) return { own: possible, strays: [] };

  // A call that began earlier and is still going will see the same changes.
  const earlier = (await openSegments(tx)).filter((other) => other.id < id && other.span?.site === span.site);
  const own = possible.filter(
    ({ path }) =>
      isInside(path, roots) && !earlier.some((other) => other.taskId > taskId && isInside(path, other.roots)),
  );
  const strays = possible.filter(
    (change) => !isInside(change.path, roots) && !earlier.some((other) => couldMake(other, change)),
  );
  return {
    own: beyond(own, await segmentsOf(tx, taskId, id)),
    strays: beyond(strays, await segmentsOf(tx, ROOT_ID, id)),
  };
}

/** What is left of `changes` after what others have recorded meanwhile. */
function beyond(changes: Change[], meanwhile: SegmentRow[]): Change[] {
  const latest = new Map(meanwhile.flatMap((segment) => segment.changes ?? []).map((change) => [change.path, change]));
  return changes.flatMap((change) => {
    const { after: before } = latest.get(change.path) ?? { after: change.before };
    return sameState(before, change.after) ? [] : [{ ...change, before }];
  });
}

/** For a task whose changes were taken back, or can no longer be read. */
export async function clearSegments(tx: JobTransaction, taskId: number): Promise<void> {
  for (const segment of await segmentsOf(tx, taskId)) tx.segments.update(segment, { changes: [], deliveryId: null });
}

/** Marks a task's changes so far as covered by an accepted delivery. */
export async function deliverSegments(tx: JobTransaction, taskId: number, deliveryId: number): Promise<void> {
  for (const segment of await segmentsOf(tx, taskId)) {
    if (segment.deliveryId === null) tx.segments.update(segment, { deliveryId });
  }
}

/** Records what a person has done with a finished job's changes, or with one turn's, and tells the lead. */
export async function setFilesState(
  tx: JobTransaction,
  files: FilesState,
  paths: string[],
  turn?: number,
): Promise<void> {
  // No check has seen the other turns without this one.
  tx.updateJob(turn === undefined ? { files } : { setup: { ...tx.job.setup, checked: false } });
  tx.emit({ type: "job.files", files, paths, ...(turn !== undefined && { turn }) });
  // The lead of a worktree job works on its branch, where nothing has changed.
  const isInItsFiles = !tx.job.setup.branch || turn !== undefined;
  if (paths.length > 0 && isInItsFiles) await tellLead(tx, takenBack(files === "undone", paths, turn), true);
}
