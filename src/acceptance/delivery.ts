import { dismiss, failTask, recordDelivery } from "../kernel/commands/finish.js";
import { deliverSegments } from "../kernel/commands/segments.js";
import { countInRound } from "../kernel/commands/steps.js";
import { reviewOf } from "../kernel/notices.js";
import { blockingLock, SHARED_SITE } from "../kernel/rules/sites.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import { type JobCall, Waiting } from "../tools/job-tool.js";
import type { Delivery } from "../types/delivery.js";
import { Refusal } from "../types/refusal.js";
import { lines } from "../types/text.js";
import type { ToolResult } from "../types/transcript.js";
import type { Offer } from "../workspace/workplace/workplace.js";
import { checkNothingIsOpen, taskInHand } from "./case.js";
import { sentBack } from "./findings.js";
import { MOST_HOLDS } from "./hooks.js";

const MOST_REFUSALS = 3;
const OUTDATED = "outdated_offer";

export function blankDelivery(task: TaskRow, summary: string, at: number): Delivery {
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
    at,
  };
}

/** What a refusal counts as. Only enough `evidence`, or enough of a `hook`'s holds, fail the task; `stop` does at once. */
export type Ground = "evidence" | "hook" | "stop" | "conflict" | "crowded";

/** Keeps a refused attempt, and hands its findings back. */
export function refuse(call: JobCall, draft: Delivery, findings: string[], ground: Ground): Promise<ToolResult> {
  return call.commit(async (tx, state) => {
    const task = taskInHand(state);
    const triesLeft = count(tx, task, ground);
    const verdict = triesLeft === 0 ? "rejected" : "revise";
    await recordDelivery(tx, task, { ...draft, verdict, findings, at: tx.now });
    if (verdict === "revise") return { text: sentBack(findings, triesLeft), isError: true };

    const message = findings.join("\n\n");
    await failTask(tx, task, { code: ground === "evidence" ? "rejected" : "hook", message });
    const { member } = state;
    if (ground === "stop" && member.role === "teammate" && member.owned === 0) await dismiss(tx, member);
    return { text: `Rejected, and the task has failed.\n\n${message}`, isError: true };
  });
}

function count(tx: JobTransaction, task: TaskRow, ground: Ground): number | null {
  // With no lead, nobody could mend what the job's own checks found.
  const isFinal = ground === "stop" || (task.kind === "root" && !tx.job.setup.led);
  if (isFinal) return 0;
  if (ground === "hook") return MOST_HOLDS - countInRound(tx, task, "hookHolds");
  tx.tasks.update(task, { round: { ...task.round, hookHolds: 0 } });
  if (ground === "evidence") return MOST_REFUSALS - countInRound(tx, task, "refusals");
  if (ground === "conflict")
    tx.tasks.update(task, { totals: { ...task.totals, conflicts: task.totals.conflicts + 1 } });
  return null;
}

/** Completes a task whose work has passed. Resolves to `null` if the offer is out of date. */
export async function accept(call: JobCall, delivery: Delivery, offer: Offer): Promise<ToolResult | null> {
  const { synced, changes } = offer;
  // Git and the store cannot commit together, so the store first learns what git is about to be told.
  if (synced) {
    await call.act(async (tx, state) => {
      await checkNothingIsOpen(tx, state);
      tx.tasks.update(taskInHand(state), { landing: { ...synced, delivery, changes } });
    });
  }
  return land(call, delivery, offer);
}

/** Lands an offer and completes its task, in one command. */
export async function land(call: JobCall, delivery: Delivery, offer: Offer): Promise<ToolResult | null> {
  try {
    return await call.commit(async (tx, state) => {
      const task = taskInHand(state);
      // A person may have written, or reopened a task, while the checks ran.
      if (!offer.synced) await checkNothingIsOpen(tx, state);
      if (offer.synced && !tx.job.setup.branch) awaitWriters(tx, task, offer);
      if (!(await call.workspace.land(tx, task, offer))) throw new Refusal(OUTDATED, "The offer is out of date.");
      await deliverSegments(tx, task.id, await recordDelivery(tx, task, { ...delivery, at: tx.now }));
      return lines(`Accepted at risk ${delivery.risk}.`, reviewOf(delivery));
    });
  } catch (error) {
    if (error instanceof Refusal && error.code === OUTDATED) return null;
    throw error;
  }
}

function awaitWriters(tx: JobTransaction, task: TaskRow, { changes }: Offer): void {
  const assignment = { ...task.assignment, roots: changes.map(({ path }) => path) };
  const lock = blockingLock(tx.job.locks, { ...task, assignment }, SHARED_SITE);
  if (lock) throw new Waiting({ kind: "lock", holder: lock.task });
}
