import { fingerprintOf } from "../../kernel/commands/approvals.js";
import { segmentsOf } from "../../kernel/commands/segments.js";
import { childrenOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import type { Change, Delivery } from "../../types/delivery.js";

/** An attempt whose work has been accepted. */
export interface Candidate {
  task: TaskRow;
  delivery: Delivery;
  stamp: string | null;
  changes: Change[];
}

/** The attempt that becomes the job's result. */
export interface Choice {
  winner: Candidate;
  reason: string;
}

export async function attemptsOf(tx: JobTransaction): Promise<TaskRow[]> {
  return (await childrenOf(tx, await tx.root())).filter(({ assignment }) => assignment.apart);
}

/** In the order of their acceptance. No two are accepted at once, since each is one command on the job. */
export async function candidatesOf(tx: JobTransaction): Promise<Candidate[]> {
  const passed = (await attemptsOf(tx)).filter(({ status }) => status === "completed");
  const candidates: Candidate[] = [];
  for (const task of passed.sort((left, right) => (left.acceptedId ?? 0) - (right.acceptedId ?? 0))) {
    const { delivery, stamp } = await tx.deliveries.get(task.acceptedId ?? 0);
    const changes = (await segmentsOf(tx, task.id)).flatMap((segment) => segment.changes ?? []);
    candidates.push({ task, delivery, stamp, changes });
  }
  return candidates;
}

/** Of those with the same result, only the first. They come in the order of their names, which says nothing of speed. */
export function distinct(candidates: Candidate[]): Candidate[] {
  const byResult = new Map<string, Candidate>();
  for (const candidate of candidates.toReversed()) {
    const files = candidate.changes.map(({ path, after }) => [path, after?.blob ?? null, after?.mode ?? null]);
    byResult.set(fingerprintOf(files, candidate.delivery.output ?? null), candidate);
  }
  return [...byResult.values()].sort((left, right) => left.task.id - right.task.id);
}
