import { recordDelivery, setLanding } from "../kernel/commands/deliveries.js";
import { notice } from "../kernel/commands/messages.js";
import { type RunState, taskInHand, Waiting } from "../kernel/commands/runs.js";
import { clearSegments } from "../kernel/commands/segments.js";
import { keyOfCall } from "../kernel/commands/tasks.js";
import { reviewOf } from "../kernel/notices.js";
import { unreadMessages } from "../kernel/queries/messages.js";
import { describeLooseEnds, ownerOf, unfinishedChildrenOf } from "../kernel/queries/tasks.js";
import { blockingLock, SHARED_SITE } from "../kernel/rules/placement.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Delivery } from "../types/delivery.js";
import { PERSON } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { lines } from "../types/text.js";
import type { ToolResult } from "../types/transcript.js";
import type { Submission } from "../workspace/sites/workspace.js";
import * as text from "./findings.js";

/** The work has to be judged again. `tip` is what it was merged with, if it then could not land. */
export class Outdated extends Refusal {
  constructor(
    why: string,
    readonly tip?: string,
  ) {
    super("outdated_submission", why);
  }
}

/** A verdict holds only for the assignment that was judged. One with a new goal is first to be read by its member. */
export function checkAssignment(judged: TaskRow, state: RunState): TaskRow {
  const task = taskInHand(state);
  if (task.assignment === judged.assignment) return task;
  const [was, is] = [judged, task].map(({ assignment: { goal, criteria } }) => JSON.stringify([goal, criteria]));
  if (was !== is) throw new Refusal("too_early", text.AMENDED);
  if (JSON.stringify(task.assignment) !== JSON.stringify(judged.assignment)) throw new Outdated("It was amended.");
  return task;
}

/** The one way in which work that has passed lands and completes its task. */
export async function land(
  call: JobCall,
  judged: TaskRow,
  { delivery, stamp = null }: { delivery: Delivery; stamp?: string | null },
  submission: Submission,
): Promise<ToolResult> {
  const { synced, changes } = submission;
  if (synced) {
    // Git and the store cannot commit together, so the store first learns what git is about to be told.
    await call.act(async (tx, state) => {
      const task = checkAssignment(judged, state);
      await checkNothingIsOpen(tx, state);
      if (!tx.job.setup.branch) awaitWriters(tx, task, submission);
      setLanding(tx, task, { ...synced, delivery, changes, stamp });
    });
    const obstacle = await call.workspace.land(submission);
    if (obstacle) {
      await call.act(async (tx, state) => setLanding(tx, taskInHand(state), null));
      throw new Outdated(obstacle, synced.tip);
    }
  }
  try {
    return await call.commit(async (tx, state) => {
      const task = checkAssignment(judged, state);
      // A person may have written, or reopened a task, while the checks ran.
      await checkNothingIsOpen(tx, state);
      const { apart } = task.assignment;
      // No earlier version has landed, so this one's changes are all that the task has made.
      if (apart) await clearSegments(tx, task.id);
      call.workspace.record(tx, task, submission);
      await recordDelivery(tx, task, { ...delivery, ...(apart && { commit: synced?.commit }) }, stamp);
      for (const failed of delivery.rechecks?.filter(({ passed }) => !passed) ?? [])
        notice(tx, text.noLongerPasses(failed));
      return lines(`Accepted at risk ${delivery.risk}.`, delivery.review && reviewOf(delivery.review, delivery));
    });
  } catch (error) {
    if (synced && (await call.query((tx) => isWithdrawn(tx, judged, call.key))))
      await call.workspace.retract(submission);
    throw error;
  }
}

/** Whether the task was cancelled, or its request interrupted, during the merge. Otherwise the request is made again. */
async function isWithdrawn(tx: JobTransaction, { id }: TaskRow, callKey: string): Promise<boolean> {
  const task = await tx.tasks.get(id);
  if (task.status !== "in_progress") return task.status === "cancelled";
  return !(await ownerOf(tx, task))?.turn.calls.some((open) => keyOfCall(open) === callKey);
}

function awaitWriters(tx: JobTransaction, task: TaskRow, { changes }: Submission): void {
  const assignment = { ...task.assignment, roots: changes.map(({ path }) => path) };
  const lock = blockingLock(tx.job.locks, { ...task, assignment }, SHARED_SITE);
  if (lock) throw new Waiting({ kind: "lock", holder: lock.task });
}

/** Refuses a completion that would leave work unfinished under the task, or guidance unread. */
export async function checkNothingIsOpen(tx: JobTransaction, state: RunState): Promise<void> {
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
