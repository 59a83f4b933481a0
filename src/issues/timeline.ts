import { usersOf } from "../people/users.js";
import { notifyOfAttention, notifyOfStatus } from "../runtime/webhooks/issues.js";
import type { AttentionRow, IssueRow, IssueStatus, TimelineBody, TimelineRow } from "../store/squad-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Principal } from "./access.js";
import { add, get, type IssueTransaction, save } from "./transaction.js";

/** Who did something, with the lineage that the timeline keeps. */
export type Attribution = Pick<Principal, "author" | "job"> & { originatorId: string | null };

const removeAttention = statement<{ issueId: string; userId: string }, unknown>((db, p) =>
  db.deleteFrom("attentions").where("issueId", "=", p.issueId).where("userId", "=", p.userId),
);

const removeAttentions = statement<Pick<AttentionRow, "issueId" | "why">, unknown>((db, p) =>
  db.deleteFrom("attentions").where("issueId", "=", p.issueId).where("why", "=", p.why),
);

export async function nextSeq(tx: IssueTransaction, issue: IssueRow): Promise<number> {
  await save(tx, "issues", issue, { seq: issue.seq + 1, updatedAt: tx.session.now });
  return issue.seq;
}

export async function record<Body extends TimelineBody>(
  tx: IssueTransaction,
  issue: IssueRow,
  { author, job, originatorId }: Attribution,
  entry: Body,
): Promise<TimelineRow<Body>> {
  const fields = { issueId: issue.id, seq: await nextSeq(tx, issue), author, jobId: job?.id ?? null, originatorId };
  return (await add(tx, "timeline", { ...fields, entry })) as TimelineRow<Body>;
}

/** Changes the status and nothing else. What follows from a settled issue is `followUp`'s. */
export async function setStatus(
  tx: IssueTransaction,
  issue: IssueRow,
  by: Attribution,
  to: IssueStatus,
): Promise<void> {
  if (issue.status === to) return;
  await record(tx, issue, by, { type: "status", from: issue.status, to });
  await save(tx, "issues", issue, { status: to, reported: settlementOf(to) === null ? null : undefined });
  await notifyOfStatus(tx.session, issue);
}

/** Keeps the assignee's start, and the authority for it, until the issue's dependencies are met. */
export function hold(tx: IssueTransaction, issue: IssueRow, principal: Principal): Promise<void> {
  const { author, originatorId, autopilotId, squadId } = principal;
  return save(tx, "issues", issue, { held: { author, originatorId, autopilotId, squadId } });
}

/** How an issue has settled, if it has. From `in_review` to `done` is no news to whoever delegated it. */
export function settlementOf(status: IssueStatus): "delivered" | "blocked" | "cancelled" | null {
  if (status === "in_review" || status === "done") return "delivered";
  return status === "blocked" || status === "cancelled" ? status : null;
}

export async function requestAttention(
  tx: IssueTransaction,
  issue: IssueRow,
  meantFor: string,
  why: AttentionRow["why"],
): Promise<void> {
  const { session, workspaceId } = tx;
  // What a person who has left would have had to see to falls to the first owner.
  const present = (await usersOf(session, workspaceId)).filter(({ disabledAt }) => disabledAt === null);
  const userId =
    (present.find(({ id }) => id === meantFor) ?? present.find(({ role }) => role === "owner"))?.id ?? meantFor;
  await dismiss(tx, issue, userId);
  await insertRows(session, "attentions", [{ workspaceId, issueId: issue.id, userId, why, createdAt: session.now }]);
  if (why !== "mention") await notifyOfAttention(session, issue, userId, why);
}

export async function dismiss({ session }: IssueTransaction, issue: IssueRow, userId: string): Promise<void> {
  await session.run(removeAttention, { issueId: issue.id, userId });
}

/** The reason has gone, whoever was asked. */
export async function withdrawAttention(
  tx: IssueTransaction,
  issue: IssueRow,
  why: AttentionRow["why"],
): Promise<void> {
  await tx.session.run(removeAttentions, { issueId: issue.id, why });
}

/** A person who acts on an issue has seen it, and gives its agents a fresh count of hops. */
export async function markSeen(tx: IssueTransaction, issue: IssueRow, { author }: Principal): Promise<void> {
  if (author.type !== "user") return;
  await dismiss(tx, issue, author.id);
  await save(tx, "issues", await get(tx, "issues", issue.rootId), { hops: 0, hopsTold: false });
}
