import type { SegmentRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { Change } from "../../types/delivery.js";
import { childrenOf } from "../queries/tasks.js";
import { oldestFirst } from "../rows.js";
import type { JobTransaction } from "../transaction.js";

const ofTask = statement<{ jobId: string; taskId: number }, SegmentRow>((db, p) =>
  db.selectFrom("segments").selectAll().where("jobId", "=", p.jobId).where("taskId", "=", p.taskId).orderBy("id"),
);
const open = statement<{ jobId: string }, SegmentRow>((db, p) =>
  db.selectFrom("segments").selectAll().where("jobId", "=", p.jobId).where("changes", "is", null).orderBy("id"),
);

export async function segmentsOf(tx: JobTransaction, taskId: number): Promise<SegmentRow[]> {
  return tx.job.counts.segments === 0 ? [] : tx.segments.where(ofTask, { taskId });
}

export async function openSegments(tx: JobTransaction): Promise<SegmentRow[]> {
  return tx.job.counts.segments === 0 ? [] : tx.segments.where(open, {});
}

/** What a task's children have had accepted, in the order in which they wrote it. */
export async function changesPassedUnder(tx: JobTransaction, parentId: number): Promise<Change[]> {
  if (tx.job.counts.segments === 0) return [];
  const segments: SegmentRow[] = [];
  for (const child of await childrenOf(tx, await tx.tasks.get(parentId))) {
    segments.push(...(await segmentsOf(tx, child.id)).filter(({ deliveryId }) => deliveryId !== null));
  }
  return segments.sort(oldestFirst).flatMap(({ changes }) => changes ?? []);
}

export function addSegment(tx: JobTransaction, taskId: number, roots: string[], base: string): SegmentRow {
  return tx.segments.add({ ...tx.nextKey("segments"), taskId, roots, base, changes: null, deliveryId: null });
}

/** What was seen to change in segments that were open. */
export type Observed = { id: number; changes: Change[] }[];

export async function closeSegments(tx: JobTransaction, observed: Observed): Promise<void> {
  for (const { id, changes } of observed) {
    const segment = await tx.segments.get(id);
    if (segment.changes === null) tx.segments.update(segment, { changes });
  }
}

/** Marks a task's changes so far as covered by an accepted delivery. */
export async function deliverSegments(tx: JobTransaction, taskId: number, deliveryId: number): Promise<void> {
  for (const segment of await segmentsOf(tx, taskId)) {
    if (segment.deliveryId === null) tx.segments.update(segment, { deliveryId });
  }
}
