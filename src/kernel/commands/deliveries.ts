import type { TaskRow } from "../../store/schema.js";
import type { Delivery } from "../../types/delivery.js";
import { isQuietTurn } from "../queries/turn.js";
import type { JobTransaction } from "../transaction.js";
import { type RunState, taskInHand } from "./runs.js";
import { deliverSegments } from "./segments.js";
import { countInRound } from "./steps.js";
import { completeTask, dismiss, failTask } from "./tasks.js";

const MOST_REFUSALS = 3;
/** After this many holds in a row, a hook has had its say. */
export const MOST_HOLDS = 3;

/**
 * What a refusal counts as. Only enough `evidence`, or enough of a `hook`'s holds, fail the task; `stop` does at once.
 * `delegated`: a task under it has been revised to mend the fault.
 */
export type Ground = "evidence" | "hook" | "stop" | "conflict" | "crowded" | "delegated";

export function blankDelivery(task: TaskRow, summary: string): Delivery {
  const { version, inputs } = task;
  const evidence = { riskReasons: [], checked: false, checks: [], review: null, changedPaths: [] };
  return {
    version,
    summary,
    paths: [],
    skipped: [],
    inputs,
    verdict: "accepted",
    findings: [],
    risk: "D1",
    ...evidence,
    at: 0,
  };
}

/** Logs the start of a check, or with `passed` its end. Returns the time. */
export function recordCheck(tx: JobTransaction, { name: task }: TaskRow, command: string, passed?: boolean): number {
  tx.emit(
    passed === undefined ? { type: "check.started", task, command } : { type: "check.finished", task, command, passed },
  );
  return tx.now;
}

/** Notes what git is about to be told, since git and the store cannot commit together. `null` withdraws it. */
export function setLanding(tx: JobTransaction, task: TaskRow, landing: TaskRow["landing"]): void {
  tx.tasks.update(task, { landing });
}

/** Keeps a judged delivery. One that was accepted completes its task, and covers the task's changes so far. */
export async function recordDelivery(
  tx: JobTransaction,
  task: TaskRow,
  delivery: Delivery,
  stamp: string | null = null,
): Promise<void> {
  const turn = task.kind === "root" && task.totals.escalations && tx.job.setup.turn?.number;
  const { id } = tx.deliveries.add({
    ...tx.nextKey("deliveries"),
    taskId: task.id,
    delivery: { ...delivery, ...(turn && { turn }), at: tx.now },
    stamp,
  });
  const { version, verdict, risk, checked, summary, findings } = delivery;
  tx.emit({ type: "delivery.judged", task: task.name, version, verdict, risk, checked, summary, findings });
  if (verdict !== "accepted") return;

  await completeTask(tx, task, id);
  // An answer in words vouches for nothing that a failed turn has left behind.
  if (!(await isQuietTurn(tx, task))) await deliverSegments(tx, task.id, id);
}

/** Keeps a refused delivery, and returns how many tries are left, or `null` if it does not count. With none, the task fails. */
export async function refuseDelivery(
  tx: JobTransaction,
  state: RunState,
  draft: Delivery,
  ground: Ground,
  stamp: string | null = null,
): Promise<number | null> {
  const [task, { member }] = [taskInHand(state), state];
  const triesLeft = countRefusal(tx, task, ground);
  await recordDelivery(tx, task, { ...draft, verdict: triesLeft === 0 ? "rejected" : "revise" }, stamp);
  if (triesLeft !== 0) return triesLeft;

  await failTask(tx, task, { code: ground === "evidence" ? "rejected" : "hook", message: draft.findings.join("\n\n") });
  if (ground === "stop" && member.role === "teammate" && member.owned === 0) await dismiss(tx, member);
  return 0;
}

function countRefusal(tx: JobTransaction, task: TaskRow, ground: Ground): number | null {
  if (ground === "delegated") return null;
  // With no lead, nobody could mend what the job's own checks found.
  if (ground === "stop" || (task.kind === "root" && !tx.job.setup.led)) return 0;
  if (ground === "hook") return MOST_HOLDS - countInRound(tx, task, "hookHolds");
  tx.tasks.update(task, { round: { ...task.round, hookHolds: 0 } });
  if (ground === "evidence") return MOST_REFUSALS - countInRound(tx, task, "refusals");
  if (ground === "conflict")
    tx.tasks.update(task, { totals: { ...task.totals, conflicts: task.totals.conflicts + 1 } });
  return null;
}
