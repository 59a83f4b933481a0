import { allDeliveries } from "../kernel/queries/tasks.js";
import { type JobTransaction, ROOT_ID } from "../kernel/transaction.js";
import { ALL_DELIVERED, type Delivery } from "../types/delivery.js";
import { paragraphs } from "../types/text.js";

/** An accepted delivery of a whole job. */
export interface Delivered extends Delivery {
  jobId: string;
  /** The deliveries that other tasks had accepted in the same turn. */
  parts: Delivery[];
}

export function keyOf({ jobId, version }: Delivered): string {
  return `${jobId}.${version}`;
}

/** One for each turn that completed, oldest first. */
export async function deliveriesOf(tx: JobTransaction): Promise<Delivered[]> {
  const delivered: Delivered[] = [];
  let parts = new Map<number, Delivery>();
  for (const { taskId, delivery } of await allDeliveries(tx)) {
    // The job's own delivery has all of the attempt that was picked, and the others are no part of it.
    if (delivery.verdict !== "accepted" || delivery.commit) continue;
    if (taskId !== ROOT_ID) parts.set(taskId, delivery);
    else {
      // With no lead, only the tasks have said what was done.
      const told = delivery.summary === ALL_DELIVERED && paragraphs(...[...parts.values()].map((part) => part.summary));
      delivered.push({ ...delivery, summary: told || delivery.summary, jobId: tx.job.id, parts: [...parts.values()] });
      parts = new Map();
    }
  }
  return delivered;
}

export function hasChanges(delivered: Delivered): boolean {
  return [delivered, ...delivered.parts].some(({ changedPaths }) => changedPaths.length > 0);
}

/** Leaves out the turns that only answered a question, unless there are no others. */
export function withChanges(deliveries: Delivered[]): Delivered[] {
  const changing = deliveries.filter(hasChanges);
  return changing.length > 0 ? changing : deliveries;
}
