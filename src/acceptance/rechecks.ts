import { childrenOf, dependentsOf, refusedDeliveries } from "../kernel/queries/tasks.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import type { Completion } from "../types/assignment.js";
import type { CheckResult, Delivery } from "../types/delivery.js";

// Later work may break what was accepted earlier, so the team's checks run once more before the job completes.

/** A check that a team task has passed. */
export interface Recheck extends Pick<CheckResult, "command" | "setBy"> {
  task: string;
  /** For the files that it passed on. */
  stamp: string | null;
  /** Other work has built on its task, and may rightly have changed what it looks at. */
  isBuiltOn: boolean;
}

export type Rechecked = NonNullable<Delivery["rechecks"]>[number];

/** Those of the tasks that were accepted since the job was last delivered. An author's own check binds nobody. */
export async function rechecksOf(tx: JobTransaction, root: TaskRow): Promise<Recheck[]> {
  const rechecks: Recheck[] = [];
  if (root.kind !== "root" || tx.job.counts.teammates === 0) return rechecks;
  for (const task of await childrenOf(tx, root)) {
    const { kind, status, acceptedId, writes, assignment } = task;
    if (kind !== "team" || status !== "completed" || !acceptedId || acceptedId < (root.acceptedId ?? 0)) continue;
    if (!writes && assignment.checks.length === 0) continue;
    const { delivery, stamp } = await tx.deliveries.get(acceptedId);
    const checks = delivery.checked ? delivery.checks.filter(({ setBy }) => setBy !== "author") : [];
    const isBuiltOn = checks.length > 0 && (await dependentsOf(tx, task)).some((each) => each.status === "completed");
    rechecks.push(...checks.map(({ command, setBy }) => ({ command, setBy, task: task.name, stamp, isBuiltOn })));
  }
  return rechecks;
}

/** Each command once, and none that has passed on these very files. A person's check stays a person's. */
export function dueRechecks(rechecks: Recheck[], stamp: string): Pick<CheckResult, "command" | "setBy">[] {
  const due = new Map<string, CheckResult["setBy"]>();
  for (const { command, setBy } of rechecks) if (due.get(command) !== "person") due.set(command, setBy);
  for (const recheck of rechecks) if (recheck.stamp === stamp) due.delete(recheck.command);
  return [...due].map(([command, setBy]) => ({ command, setBy }));
}

/**
 * The failures that hold the job back. `isRepeat`: one of their tasks has done so before. A lead overrules a check of
 * its own by naming it in `skipped`, or by asking again with the same files.
 */
export async function obstaclesIn(
  tx: JobTransaction,
  root: TaskRow,
  failed: Rechecked[],
  { rechecks, claim, stamp }: { rechecks: Recheck[]; claim: Completion; stamp: string | null },
): Promise<{ broken: Rechecked[]; isRepeat: boolean }> {
  const earlier = await refusedDeliveries(tx, root);
  const toldIn = (task: string): typeof earlier =>
    earlier.filter(({ delivery }) => delivery.rechecks?.some((each) => each.task === task && !each.passed));
  const isSkipped = (name: string): boolean => claim.skipped?.some((item) => item.includes(name)) ?? false;
  const isOverruled = ({ task, command, setBy }: Rechecked): boolean =>
    tx.job.setup.led &&
    setBy === "delegator" &&
    toldIn(task).some((told) => (stamp !== null && told.stamp === stamp) || isSkipped(task) || isSkipped(command));
  const broken = failed.filter(
    (each) => !isOverruled(each) && !rechecks.find(({ task }) => task === each.task)?.isBuiltOn,
  );
  return { broken, isRepeat: broken.some(({ task }) => toldIn(task).length > 0) };
}
