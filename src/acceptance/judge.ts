import { dropReviews } from "../kernel/commands/children.js";
import { blankDelivery, type Ground, refuseDelivery, setLanding } from "../kernel/commands/deliveries.js";
import { notice } from "../kernel/commands/messages.js";
import { reviseTask } from "../kernel/commands/replan.js";
import { type RunState, taskInHand } from "../kernel/commands/runs.js";
import { changesPassedUnder, segmentsOf } from "../kernel/commands/segments.js";
import { restUntilWoken } from "../kernel/commands/turns.js";
import { reviewOf } from "../kernel/notices.js";
import { lineOf, taskNamed } from "../kernel/queries/tasks.js";
import { isQuietTurn } from "../kernel/queries/turn.js";
import type { JobTransaction } from "../kernel/transaction.js";
import { RunFault } from "../runners/runner.js";
import type { TaskRow } from "../store/schema.js";
import { outputFor } from "../tools/arguments.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Completion } from "../types/assignment.js";
import type { Delivery } from "../types/delivery.js";
import { head } from "../types/text.js";
import type { ToolResult } from "../types/transcript.js";
import { runHooks } from "./checks.js";
import { gather, type TaskFacts, verifyClaims } from "./evidence.js";
import * as text from "./findings.js";
import { checkAssignment, checkNothingIsOpen, land, Outdated } from "./landing.js";
import { obstaclesIn, type Rechecked, rechecksOf } from "./rechecks.js";
import { type Appoint, review } from "./review.js";

/** After this many tries in a row that could not land, the run backs off. */
const MOST_TRIES = 8;
const TITLE_CHARS = 200;

/** Decides on a request to complete, from evidence that the host gathers itself. */
export async function judge(given: Completion, call: JobCall, appoint: Appoint): Promise<ToolResult> {
  const read = (): Promise<TaskFacts> =>
    call.act(async (tx, state) => {
      // What an interrupted request was about to land is not this one's.
      if (!call.started) setLanding(tx, taskInHand(state), null);
      await dropReviews(tx, taskInHand(state), call.key);
      return readFacts(tx, state);
    });
  const first = await read();
  return call.workspace.withLandingLock(async () => {
    const tips: string[] = [];
    for (let facts = first; ; facts = await read()) {
      const { landing, assignment } = facts.task;
      const { outputSchema } = assignment;
      try {
        // A crash may have come between git's commit and the store's.
        if (landing) return await land(call, facts.task, landing, { changes: landing.changes, synced: landing });
        const claim = outputSchema ? { ...given, output: outputFor(given.output, outputSchema) } : given;
        return await decide(claim, facts, call, appoint);
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
        if (error.tip === undefined) continue;
        // If other work has landed first, this is merged and checked again. If none has, another try would end alike.
        if (tips.includes(error.tip) || tips.push(error.tip) === MOST_TRIES) {
          throw new RunFault(`The work of "${facts.task.name}" cannot be merged. ${error.message}`, { kind: "retry" });
        }
      }
    }
  });
}

/** Claims, the diff, checks, a review and hooks, up to the first objection. */
async function decide(claim: Completion, facts: TaskFacts, call: JobCall, appoint: Appoint): Promise<ToolResult> {
  const { task } = facts;
  const { workspace, project, memo } = call;
  const first = await workspace.submit(call.started);
  const { paths, findings } = await verifyClaims(claim, task, "conflicts" in first ? null : first, call);
  const { summary, output, skipped = [] } = claim;
  const title = head(claim.title?.trim() ?? "", TITLE_CHARS);
  const optional = { ...(title && { title }), ...(output !== undefined && { output }) };
  const claimed = { ...blankDelivery(task, summary), paths, skipped, ...optional };
  if ("conflicts" in first)
    return refuse(call, task, { delivery: claimed }, [text.conflicts(first.conflicts)], "conflict");
  if (first.synced) await call.act(async (tx, state) => call.markStarted(tx, state));

  const evidence = await gather(first, claim, findings.length > 0, facts, call);
  const { submission, others, observed, own, faults, stamp, reliesOn, unsettled } = evidence;
  const delivery: Delivery = { ...claimed, ...observed };
  const draft = { delivery, stamp };
  if (findings.length + faults.length > 0) return refuse(call, task, draft, [...findings, ...faults], "evidence");

  const failures = delivery.checks.filter((result) => !result.passed).map(text.failedCheck);
  if (failures.length > 0) {
    const notes = [
      ...(submission.synced ? [text.MERGED] : []),
      ...(others.length > 0 ? [text.othersWriting(others)] : []),
    ];
    return refuse(call, task, draft, [...failures, ...notes], others.length > 0 ? "crowded" : "evidence");
  }
  // The author is told once. If nothing can be done about it, the work goes on as not checked.
  if (reliesOn.length > 0 && facts.authored && !memo.has("relies")) {
    memo.set("relies", true);
    return refuse(call, task, draft, [text.reliesOn(reliesOn)], "evidence");
  }

  const failed = delivery.rechecks?.filter(({ passed }) => !passed) ?? [];
  if (failed.length > 0) {
    const { broken, isRepeat } = await call.act((tx) => obstaclesIn(tx, task, failed, { ...facts, claim, stamp }));
    const reasons = broken.map((each) => text.brokenCheck(each, facts.authored));
    if (broken.length > 0 && (facts.authored || isRepeat)) return refuse(call, task, draft, reasons, "evidence");
    if (broken.length > 0) return reviseBroken(call, { ...delivery, findings: reasons }, broken);
  }
  if (delivery.risk === "D3") {
    // A review that the assignment asks for is of all the work, whoever did it.
    const changes = task.assignment.risk === "D3" ? submission.changes : own;
    delivery.review = await review(task, delivery, changes, call, appoint);
    if (!delivery.review.accept) return refuse(call, task, draft, [reviewOf(delivery.review, delivery)], "evidence");
  }

  // A job with no lead is done when its tasks are and its checks pass: its root delivers nothing for a hook to hold.
  if (
    facts.authored &&
    !evidence.isAnswer &&
    project.settings.hooks.TaskCompleted.length > 0 &&
    !memo.delete(`hooked ${call.key}`)
  ) {
    const input = {
      task_id: `${task.jobId}-${task.id}`,
      task_subject: task.name,
      task_description: task.assignment.goal,
    };
    const objection = await workspace.aside(() => runHooks("TaskCompleted", input, call));
    const ground = objection?.kind === "hold" ? "hook" : "stop";
    if (objection) return refuse(call, task, draft, [text.heldByHook(objection.reason)], ground);
    // The checks have to pass on what the hooks leave.
    if (stamp && others.length === 0 && (await workspace.stampOf(submission)) !== stamp) {
      memo.set(`hooked ${call.key}`, true);
      throw new Outdated("A hook has changed files.");
    }
  }
  if (reliesOn.length + unsettled.length > 0) {
    await call.act(async (tx) => notice(tx, text.notChecked(task.name, reliesOn, unsettled)));
  }
  return land(call, task, draft, submission);
}

/** Keeps a refused attempt, and hands its findings back. */
function refuse(
  call: JobCall,
  judged: TaskRow,
  { delivery, stamp }: { delivery: Delivery; stamp?: string | null },
  findings: string[],
  ground: Ground,
): Promise<ToolResult> {
  return call.commit(async (tx, state) => {
    checkAssignment(judged, state);
    const triesLeft = await refuseDelivery(tx, state, { ...delivery, findings }, ground, stamp);
    return { text: text.sentBack(findings, triesLeft), isError: true };
  });
}

/** With no lead to decide, each task whose check no longer passes is given the output. The job's end waits for them. */
function reviseBroken(call: JobCall, delivery: Delivery, broken: Rechecked[]): Promise<ToolResult> {
  return call.commit(async (tx, state) => {
    await checkNothingIsOpen(tx, state);
    await refuseDelivery(tx, state, delivery, "delegated");
    for (const name of new Set(broken.map(({ task }) => task))) {
      await reviseTask(tx, await taskNamed(tx, name), text.mendChecks(broken.filter(({ task }) => task === name)));
    }
    restUntilWoken(tx, state.member);
    return { text: text.sentBack(delivery.findings, null), isError: true };
  });
}

async function readFacts(tx: JobTransaction, state: RunState): Promise<TaskFacts> {
  const task = taskInHand(state);
  await checkNothingIsOpen(tx, state);
  const authored = task.kind !== "root" || tx.job.setup.led;
  const rechecks = await rechecksOf(tx, task);
  const isQuiet = await isQuietTurn(tx, task);
  if (!task.writes) return { task, passed: [], roots: [], laterChecks: [], rechecks, authored, isQuiet };

  const approved = (await segmentsOf(tx, task.id)).flatMap(({ roots }) => roots);
  const above = (await lineOf(tx, task)).slice(1);
  return {
    task,
    passed: await changesPassedUnder(tx, task.id),
    roots: [...task.assignment.roots, ...approved],
    laterChecks: above.flatMap(({ assignment }) => assignment.checks.map(({ command }) => command)),
    rechecks,
    authored,
    isQuiet,
  };
}
