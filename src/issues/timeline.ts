import type { AttentionRow, IssueRow, IssueStatus, TimelineBody, TimelineRow } from "../store/squad-schema.js";
import { insertRows, statement } from "../store/statement.js";
import { add, type Desk, get, save } from "./desk.js";
import type { Speaker } from "./routing.js";

/** Who did something, with the lineage that the timeline keeps. */
export type Signer = Pick<Speaker, "author" | "job"> & { originatorId: string | null };

const removeAttention = statement<{ issueId: string; userId: string }, unknown>((db, p) =>
  db.deleteFrom("attentions").where("issueId", "=", p.issueId).where("userId", "=", p.userId),
);

export async function nextSeq(desk: Desk, issue: IssueRow): Promise<number> {
  await save(desk, "issues", issue, { seq: issue.seq + 1, updatedAt: desk.session.now });
  return issue.seq;
}

export async function record<Body extends TimelineBody>(
  desk: Desk,
  issue: IssueRow,
  { author, job, originatorId }: Signer,
  entry: Body,
): Promise<TimelineRow<Body>> {
  const fields = { issueId: issue.id, seq: await nextSeq(desk, issue), author, jobId: job?.id ?? null, originatorId };
  return (await add(desk, "timeline", { ...fields, entry })) as TimelineRow<Body>;
}

/** Changes the status and nothing else. What follows from a settled issue is `followUp`'s. */
export async function setStatus(desk: Desk, issue: IssueRow, signer: Signer, to: IssueStatus): Promise<void> {
  if (issue.status === to) return;
  await record(desk, issue, signer, { type: "status", from: issue.status, to });
  await save(desk, "issues", issue, { status: to, reported: settlementOf(to) === null ? null : undefined });
}

/** How an issue has settled, if it has. From `in_review` to `done` is no news to whoever delegated it. */
export function settlementOf(status: IssueStatus): "delivered" | "blocked" | "cancelled" | null {
  if (status === "in_review" || status === "done") return "delivered";
  return status === "blocked" || status === "cancelled" ? status : null;
}

export async function putBefore(desk: Desk, issue: IssueRow, userId: string, why: AttentionRow["why"]): Promise<void> {
  const { session, workspaceId } = desk;
  await dismiss(desk, issue, userId);
  await insertRows(session, "attentions", [{ workspaceId, issueId: issue.id, userId, why, createdAt: session.now }]);
}

export async function dismiss({ session }: Desk, issue: IssueRow, userId: string): Promise<void> {
  await session.run(removeAttention, { issueId: issue.id, userId });
}

/** A person who acts on an issue has seen it, and gives its agents a fresh count of hops. */
export async function hearFrom(desk: Desk, issue: IssueRow, { author }: Speaker): Promise<void> {
  if (author.type !== "user") return;
  await dismiss(desk, issue, author.id);
  await save(desk, "issues", await get(desk, "issues", issue.rootId), { hops: 0, hopsTold: false });
}
