import type { Delegator, IssueRow, IssueStatus } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { head, lines } from "../types/text.js";
import { release } from "./assignment.js";
import { type Desk, get, save } from "./desk.js";
import { dropJob } from "./drop.js";
import { quoted } from "./prompts.js";
import { dependentsOf, labelOf, openJobsOn, timelineOf } from "./queries.js";
import { mayManage } from "./rights.js";
import type { Speaker } from "./routing.js";
import { nameOf, personOf } from "./scene.js";
import { ownsStatus } from "./speaker.js";
import { type Signer, setStatus, settlementOf } from "./timeline.js";
import { account, routeOne, wake } from "./triggers.js";

const AGENTS_SET: IssueStatus[] = ["in_progress", "blocked", "in_review"];

/** What follows waits for the job's end: only then is its work on the branch, and its summary written. */
export async function moveAsAgent(desk: Desk, issue: IssueRow, speaker: Speaker, to: IssueStatus): Promise<void> {
  if (!speaker.job || !ownsStatus(speaker.job, issue)) {
    throw new Refusal("forbidden", "Only the issue's assignee may change its status. Say what you think in a comment.");
  }
  if (!AGENTS_SET.includes(to)) {
    throw new Refusal("forbidden", `Only a person may set ${to}. You may set ${AGENTS_SET.join(", ")}.`);
  }
  if (["backlog", "done", "cancelled"].includes(issue.status)) {
    throw new Refusal("forbidden", `The issue is in ${issue.status}, and only a person may take it out. Leave it.`);
  }
  await setStatus(desk, issue, speaker, to);
}

/** Does all that a person's move calls for, but for waking the assignee. */
export async function moveAsPerson(desk: Desk, issue: IssueRow, speaker: Speaker, to: IssueStatus): Promise<void> {
  await setStatus(desk, issue, speaker, to);
  if (["backlog", "done", "cancelled"].includes(to)) await save(desk, "issues", issue, { held: null });
  const person = await personOf(desk, speaker.originatorId);
  for (const job of to === "cancelled" ? await openJobsOn(desk, issue.id) : []) {
    if (!person || !mayManage(person, job.originatorId)) continue;
    await dropJob(desk, issue, speaker, job, { reason: "cancelled", message: "The issue was cancelled." });
  }
  await followUp(desk, issue, speaker);
}

/** Once an issue has settled, starts what depends on it and tells the leader that delegated it, once. True if it told. */
export async function followUp(desk: Desk, issue: IssueRow, by: Signer, news?: string): Promise<boolean> {
  const settlement = settlementOf(issue.status);
  if (settlement === "delivered") for (const each of await dependentsOf(desk, issue.id)) await release(desk, each);
  if (!issue.delegator || settlement === null || settlement === issue.reported) return false;
  await save(desk, "issues", issue, { reported: settlement });
  const text = lines(
    `The child issue ${labelOf(issue)} is now ${issue.status}.`,
    news ?? `${await nameOf(desk, by.author)} moved it.`,
    news === undefined && (await lastComment(desk, issue)),
  );
  await report(desk, issue.delegator, by, text);
  return true;
}

async function lastComment(desk: Desk, issue: IssueRow): Promise<string | undefined> {
  const last = (await timelineOf(desk, issue.id)).findLast(({ entry }) => entry.type === "comment")?.entry;
  return last?.type === "comment" ? `Its last comment:\n${quoted(head(last.body, 8000))}` : undefined;
}

/** Wakes a leader on the issue that it delegated from, and on the authority that it delegated with. */
export async function report(
  desk: Desk,
  { issueId, squadId, originatorId, autopilotId }: Delegator,
  { author, job }: Signer,
  text: string,
): Promise<void> {
  const issue = await get(desk, "issues", issueId);
  if (issue.status === "cancelled") return;
  const speaker = { author, job, originatorId, autopilotId, squadId };
  const route = await routeOne(desk, issue, speaker, { type: "squad", id: squadId }, "host");
  const trigger = await wake(desk, issue, speaker, route, { type: "report", text });
  await account(desk, issue, speaker, trigger, "host");
}
