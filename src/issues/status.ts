import type { Delegator, IssueRow, IssueStatus } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { head, lines } from "../types/text.js";
import { release } from "./assignment.js";
import { dropJob } from "./drop.js";
import { quoted } from "./prompts.js";
import { dependentsOf, labelOf, openJobsOn, timelineOf } from "./queries.js";
import { mayManage } from "./rights.js";
import type { Principal } from "./routing.js";
import { nameOf, personOf } from "./scene.js";
import { ownsStatus } from "./speaker.js";
import { type Attribution, setStatus, settlementOf } from "./timeline.js";
import { get, type IssueTransaction, save } from "./transaction.js";
import { countTrigger, routeOne, wake } from "./triggers.js";

const AGENTS_SET: IssueStatus[] = ["in_progress", "blocked", "in_review"];

/** What follows waits for the job's end: only then is its work on the branch, and its summary written. */
export async function moveAsAgent(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  to: IssueStatus,
): Promise<void> {
  if (!principal.job || !ownsStatus(principal.job, issue)) {
    throw new Refusal("forbidden", "Only the issue's assignee may change its status. Say what you think in a comment.");
  }
  if (!AGENTS_SET.includes(to)) {
    throw new Refusal("forbidden", `Only a person may set ${to}. You may set ${AGENTS_SET.join(", ")}.`);
  }
  if (["backlog", "done", "cancelled"].includes(issue.status)) {
    throw new Refusal("forbidden", `The issue is in ${issue.status}, and only a person may take it out. Leave it.`);
  }
  await setStatus(tx, issue, principal, to);
}

/** Does all that a person's move calls for, but for waking the assignee. */
export async function moveAsPerson(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  to: IssueStatus,
): Promise<void> {
  await setStatus(tx, issue, principal, to);
  if (["backlog", "done", "cancelled"].includes(to)) await save(tx, "issues", issue, { held: null });
  const person = await personOf(tx, principal.originatorId);
  for (const job of to === "cancelled" ? await openJobsOn(tx, issue.id) : []) {
    if (!person || !mayManage(person, job.originatorId)) continue;
    await dropJob(tx, issue, principal, job, { reason: "cancelled", message: "The issue was cancelled." });
  }
  await followUp(tx, issue, principal);
}

/** Once an issue has settled, starts what depends on it and tells the leader that delegated it, once. True if it told. */
export async function followUp(
  tx: IssueTransaction,
  issue: IssueRow,
  by: Attribution,
  news?: string,
): Promise<boolean> {
  const settlement = settlementOf(issue.status);
  if (settlement === "delivered") for (const each of await dependentsOf(tx, issue.id)) await release(tx, each);
  if (!issue.delegator || settlement === null || settlement === issue.reported) return false;
  await save(tx, "issues", issue, { reported: settlement });
  const text = lines(
    `The child issue ${labelOf(issue)} is now ${issue.status}.`,
    news ?? `${await nameOf(tx, by.author)} moved it.`,
    news === undefined && (await lastComment(tx, issue)),
  );
  await report(tx, issue.delegator, by, text);
  return true;
}

async function lastComment(tx: IssueTransaction, issue: IssueRow): Promise<string | undefined> {
  const last = (await timelineOf(tx, issue.id)).findLast(({ entry }) => entry.type === "comment")?.entry;
  return last?.type === "comment" ? `Its last comment:\n${quoted(head(last.body, 8000))}` : undefined;
}

/** Wakes a leader on the issue that it delegated from, and on the authority that it delegated with. */
export async function report(
  tx: IssueTransaction,
  { issueId, squadId, originatorId, autopilotId }: Delegator,
  { author, job }: Attribution,
  text: string,
): Promise<void> {
  const issue = await get(tx, "issues", issueId);
  if (issue.status === "cancelled") return;
  const principal = { author, job, originatorId, autopilotId, squadId };
  const route = await routeOne(tx, issue, principal, { type: "squad", id: squadId }, "host");
  const trigger = await wake(tx, issue, principal, route, { type: "report", text });
  await countTrigger(tx, issue, principal, trigger, "host");
}
