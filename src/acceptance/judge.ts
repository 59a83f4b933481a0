import {
  blankDelivery,
  changesPassedUnder,
  type Ground,
  recordDelivery,
  refuseDelivery,
  segmentsOf,
  setLanding,
} from "../kernel/commands/deliveries.js";
import { type RunState, taskInHand, Waiting } from "../kernel/commands/runs.js";
import { reviewOf } from "../kernel/notices.js";
import { unreadMessages } from "../kernel/queries/messages.js";
import { describeLooseEnds, lineOf, unfinishedChildrenOf } from "../kernel/queries/tasks.js";
import { blockingLock, SHARED_SITE } from "../kernel/rules/placement.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import { outputFor } from "../tools/arguments.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Completion } from "../types/assignment.js";
import type { Delivery } from "../types/delivery.js";
import { PERSON } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { lines } from "../types/text.js";
import type { ToolResult } from "../types/transcript.js";
import type { Submission } from "../workspace/sites/workspace.js";
import { runHooks } from "./checks.js";
import { gather, type TaskFacts, verifyClaims } from "./evidence.js";
import * as text from "./findings.js";
import { type Appoint, review } from "./review.js";

const OUTDATED = "outdated_submission";

/** Decides on a request to complete, from evidence that the host gathers itself. */
export async function judge(given: Completion, call: JobCall, appoint: Appoint): Promise<ToolResult> {
  const facts = await call.act((tx, state) => {
    // What an interrupted request was about to land is not this one's.
    if (!call.started) setLanding(tx, taskInHand(state), null);
    return readFacts(tx, state);
  });
  const { landing, assignment } = facts.task;
  const claim = assignment.outputSchema
    ? { ...given, output: outputFor(given.output, assignment.outputSchema) }
    : given;
  return call.workspace.inTurn(async () => {
    // A crash may have come between git's commit and the store's.
    let result =
      landing &&
      (await land(call, landing.delivery, { changes: landing.changes, stamp: landing.commit, synced: landing }));
    // Other work may land first, and this is then merged and checked again.
    while (!result) result = await decide(claim, facts, call, appoint);
    return result;
  });
}

/** Claims, the diff, checks, a review and hooks, up to the first objection. `null`: the work has to be judged again. */
async function decide(
  claim: Completion,
  facts: TaskFacts,
  call: JobCall,
  appoint: Appoint,
): Promise<ToolResult | null> {
  const { task } = facts;
  const { workspace, project } = call;
  const first = await workspace.submit(call.started);
  const { paths, findings } = await verifyClaims(claim, task, workspace.dir);
  const { summary, output, skipped = [] } = claim;
  const claimed = { ...blankDelivery(task, summary), paths, skipped, ...(output !== undefined && { output }) };
  if ("conflicts" in first) return refuse(call, claimed, [text.conflicts(first.conflicts)], "conflict");
  if (first.synced) {
    await call.act(async (tx, state) => {
      call.markStarted(tx, state);
      setLanding(tx, taskInHand(state), null);
    });
  }

  const { submission, others, observed, own, faults } = await gather(first, claim, findings.length > 0, facts, call);
  const draft: Delivery = { ...claimed, ...observed };
  if (findings.length + faults.length > 0) return refuse(call, draft, [...findings, ...faults], "evidence");

  const failures = draft.checks.filter((result) => !result.passed).map(text.failedCheck);
  if (failures.length > 0) {
    const notes = [
      ...(submission.synced ? [text.MERGED] : []),
      ...(others.length > 0 ? [text.othersWriting(others)] : []),
    ];
    return refuse(call, draft, [...failures, ...notes], others.length > 0 ? "crowded" : "evidence");
  }
  if (draft.risk === "D3") {
    // A review that the assignment asks for is of all the work, whoever did it.
    draft.review = await review(task, draft, task.assignment.risk === "D3" ? submission.changes : own, call, appoint);
    if (!draft.review.accept) return refuse(call, draft, [reviewOf(draft.review, draft)], "evidence");
  }

  // A job with no lead is done when its tasks are and its checks pass: its root delivers nothing for a hook to hold.
  if (facts.authored && project.settings.hooks.TaskCompleted.length > 0) {
    const input = {
      task_id: `${task.jobId}-${task.id}`,
      task_subject: task.name,
      task_description: task.assignment.goal,
    };
    const objection = await runHooks("TaskCompleted", input, call);
    if (submission.synced) await workspace.afterCommands(submission);
    if (objection)
      return refuse(call, draft, [text.heldByHook(objection.reason)], objection.kind === "hold" ? "hook" : "stop");
  }
  return land(call, draft, submission);
}

/** Keeps a refused attempt, and hands its findings back. */
function refuse(call: JobCall, draft: Delivery, findings: string[], ground: Ground): Promise<ToolResult> {
  return call.commit(async (tx, state) => {
    const triesLeft = await refuseDelivery(tx, state, { ...draft, findings }, ground);
    return { text: text.sentBack(findings, triesLeft), isError: true };
  });
}

/** The one way in which work that has passed lands and completes its task. `null`: the submission is out of date. */
async function land(call: JobCall, delivery: Delivery, submission: Submission): Promise<ToolResult | null> {
  const { synced, changes } = submission;
  // Git and the store cannot commit together, so the store first learns what git is about to be told.
  if (synced) {
    await call.act(async (tx, state) => {
      await checkNothingIsOpen(tx, state);
      setLanding(tx, taskInHand(state), { ...synced, delivery, changes });
    });
  }
  try {
    return await call.commit(async (tx, state) => {
      const task = taskInHand(state);
      // A person may have written, or reopened a task, while the checks ran.
      await checkNothingIsOpen(tx, state);
      if (synced && !tx.job.setup.branch) awaitWriters(tx, task, submission);
      if (!(await call.workspace.land(tx, task, submission))) throw new Refusal(OUTDATED, "The work is out of date.");
      await recordDelivery(tx, task, delivery);
      return lines(`Accepted at risk ${delivery.risk}.`, delivery.review && reviewOf(delivery.review, delivery));
    });
  } catch (error) {
    if (error instanceof Refusal && error.code === OUTDATED) return null;
    throw error;
  }
}

function awaitWriters(tx: JobTransaction, task: TaskRow, { changes }: Submission): void {
  const assignment = { ...task.assignment, roots: changes.map(({ path }) => path) };
  const lock = blockingLock(tx.job.locks, { ...task, assignment }, SHARED_SITE);
  if (lock) throw new Waiting({ kind: "lock", holder: lock.task });
}

async function readFacts(tx: JobTransaction, state: RunState): Promise<TaskFacts> {
  const task = taskInHand(state);
  await checkNothingIsOpen(tx, state);
  const authored = task.kind !== "root" || tx.job.setup.led;
  if (!task.writes) return { task, passed: [], roots: [], laterChecks: [], authored };

  const approved = (await segmentsOf(tx, task.id)).flatMap(({ roots }) => roots);
  const above = (await lineOf(tx, task)).slice(1);
  return {
    task,
    passed: await changesPassedUnder(tx, task.id),
    roots: [...task.assignment.roots, ...approved],
    laterChecks: above.flatMap(({ assignment }) => assignment.checks.map(({ command }) => command)),
    authored,
  };
}

/** Refuses a completion that would leave work unfinished under the task, or guidance unread. */
async function checkNothingIsOpen(tx: JobTransaction, state: RunState): Promise<void> {
  const task = taskInHand(state);
  // Work that may have been merged already has to be recorded, whatever has happened since.
  if (task.landing) return;
  const children = await unfinishedChildrenOf(tx, task);
  // Only this very request can have a reviewer at work, and it goes on waiting for that.
  if (children.some(({ kind }) => kind === "review")) return;
  const looseEnds =
    task.kind === "root" ? await describeLooseEnds(tx) : children.map(({ name, status }) => `"${name}" is ${status}`);
  if (looseEnds.length > 0) throw new Refusal("too_early", text.tooEarly(looseEnds));

  // A teammate is woken for its mail afterwards. A subagent or the lead would never read it.
  const unread = task.kind === "team" ? [] : await unreadMessages(tx, state.member);
  if (unread.some(({ sender }) => task.kind === "subagent" || sender === PERSON)) {
    throw new Refusal("too_early", text.UNREAD);
  }
}
