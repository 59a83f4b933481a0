import { reviewOf } from "../kernel/notices.js";
import { outputFor } from "../tools/arguments.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Completion } from "../types/assignment.js";
import type { Delivery } from "../types/delivery.js";
import type { ToolResult } from "../types/transcript.js";
import { type Case, openCase, taskInHand } from "./case.js";
import { verifyClaims } from "./claims.js";
import { accept, blankDelivery, land, refuse } from "./delivery.js";
import { gather } from "./evidence.js";
import * as text from "./findings.js";
import { runHooks } from "./hooks.js";
import { type Appoint, review } from "./review.js";

/** Decides on a request to complete, from evidence that the host gathers itself. */
export async function judge(given: Completion, call: JobCall, appoint: Appoint): Promise<ToolResult> {
  const matter = await call.act((tx, state) => {
    // What an interrupted request was about to land is not this one's.
    if (!call.started) tx.tasks.update(taskInHand(state), { landing: null });
    return openCase(tx, state);
  });
  const claim = { ...given, output: outputFor(given.output, matter.task.assignment.outputSchema) };
  return call.workspace.inTurn(async () => {
    const { landing } = matter.task;
    let result = landing
      ? await land(call, landing.delivery, { changes: landing.changes, stamp: landing.commit, synced: landing })
      : null;
    // Other work may land first, and this is then merged and checked again.
    while (!result) result = await weigh(claim, matter, call, appoint);
    return result;
  });
}

async function weigh(claim: Completion, matter: Case, call: JobCall, appoint: Appoint): Promise<ToolResult | null> {
  const { task } = matter;
  const { workspace, project } = call;
  const first = await workspace.offer(call.started);
  const { paths, findings } = await verifyClaims(claim, task, workspace.dir);
  const { summary, output, skipped = [] } = claim;
  const claimed = { ...blankDelivery(task, summary, 0), paths, skipped, ...(output !== undefined && { output }) };
  if ("conflicts" in first) return refuse(call, claimed, [text.conflicts(first.conflicts)], "conflict");
  if (first.synced) {
    await call.act(async (tx, state) => {
      call.markStarted(tx, state);
      tx.tasks.update(taskInHand(state), { landing: null });
    });
  }

  const { offer, others, observed, own, faults } = await gather(first, claim, findings.length > 0, matter, call);
  const draft: Delivery = { ...claimed, ...observed };
  if (findings.length + faults.length > 0) return refuse(call, draft, [...findings, ...faults], "evidence");

  const failures = draft.checks.filter((result) => !result.passed).map(text.failedCheck);
  if (failures.length > 0) {
    const notes = [...(offer.synced ? [text.MERGED] : []), ...(others.length > 0 ? [text.othersWriting(others)] : [])];
    return refuse(call, draft, [...failures, ...notes], others.length > 0 ? "crowded" : "evidence");
  }
  if (draft.risk === "D3") {
    // A review that the assignment asks for is of all the work, whoever did it.
    draft.review = await review(task, draft, task.assignment.risk === "D3" ? offer.changes : own, call, appoint);
    if (!draft.review.accept) return refuse(call, draft, [reviewOf(draft)], "evidence");
  }

  // A job with no lead is done when its tasks are and its checks pass: its root delivers nothing for a hook to hold.
  if (!matter.authored) return accept(call, draft, offer);
  const facts = {
    task_id: `${task.jobId}-${task.id}`,
    task_subject: task.name,
    task_description: task.assignment.goal,
  };
  const objection = await runHooks("TaskCompleted", facts, call);
  if (offer.synced && project.settings.hooks.TaskCompleted.length > 0) await workspace.afterCommands(offer);
  if (!objection) return accept(call, draft, offer);
  return refuse(call, draft, [text.heldByHook(objection.reason)], objection.kind === "hold" ? "hook" : "stop");
}
