import type { MemberRow, TaskRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { Assignment } from "../../types/assignment.js";
import { findMember } from "../queries/members.js";
import { findTask, unfinishedChildrenOf } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";
import { oldestFirst } from "../transaction.js";
import {
  checkName,
  checkNameIsFree,
  checkRoomFor,
  createMember,
  createTask,
  type Delegate,
  REVIEW_SUFFIX,
} from "./create.js";
import { cancelAll, keyOfCall } from "./tasks.js";

interface Child {
  assignment: Assignment;
  delegate: Delegate;
  /** The call that asks for it, if one does. While that call is open it gets the result; otherwise a message does. */
  callKey: string | null;
}

const ofCall = statement<{ jobId: string; callKey: string }, TaskRow>((db, p) =>
  db.selectFrom("tasks").selectAll().where("jobId", "=", p.jobId).where("callKey", "=", p.callKey),
);

export async function childOfCall(tx: JobTransaction, parent: TaskRow, callKey: string): Promise<TaskRow | undefined> {
  return (await tx.tasks.where(ofCall, { callKey })).sort(oldestFirst).find(({ parentId }) => parentId === parent.id);
}

async function freeName(tx: JobTransaction): Promise<string> {
  for (let number = tx.job.counts.tasks; ; number++) {
    const name = `subagent-${number}`;
    if (!(await findTask(tx, name)) && !(await findMember(tx, name))) return name;
  }
}

export async function startSubagent(
  tx: JobTransaction,
  parent: TaskRow,
  given: string | undefined,
  { assignment, delegate, callKey }: Child,
): Promise<TaskRow> {
  const name = checkName(given ?? (await freeName(tx)));
  checkRoomFor(tx, 1, 0);
  await checkNameIsFree(tx, name);
  const owner = createMember(tx, name, "subagent", delegate);
  return createTask(tx, { name, kind: "subagent", parentId: parent.id, owner, assignment, callKey });
}

export function startReview(
  tx: JobTransaction,
  parent: TaskRow,
  { assignment, delegate, callKey }: Child,
  name = parent.name + REVIEW_SUFFIX,
): TaskRow {
  const owner = createMember(tx, name, "reviewer", delegate);
  return createTask(tx, { name, kind: "review", parentId: parent.id, owner, assignment, callKey });
}

/** Cancels the review of a request to complete that was cut short, since nothing waits for its verdict. That of the call `kept` stays. */
export async function dropReviews(tx: JobTransaction, task: TaskRow, kept?: string): Promise<void> {
  const children = await unfinishedChildrenOf(tx, task);
  const reviews = children.filter(({ kind, callKey }) => kind === "review" && callKey !== kept);
  await cancelAll(tx, reviews, "The delivery under review was withdrawn.");
}

/** For an assignment that has changed: a request to complete that is still open needs a new review. */
export async function forgetReviews(tx: JobTransaction, task: TaskRow, owner: MemberRow): Promise<void> {
  await dropReviews(tx, task);
  for (const call of owner.turn.calls) {
    const child = await childOfCall(tx, task, keyOfCall(call));
    if (child?.kind === "review") tx.tasks.update(child, { callKey: null });
  }
}
