import {
  type Delegator,
  IDLE_REASONS,
  type IssueJobRow,
  type IssueRow,
  type IssueStatus,
  type Party,
  type TriggerOutcome,
} from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { head, lines, listed } from "../types/text.js";
import { admit, mayManage, ownsStatus, type Principal, userPrincipal } from "./access.js";
import { CAUSES_IN_A_JOB } from "./comments/routing.js";
import { countTrigger, dropJob, routeOne, wake } from "./comments/triggers.js";
import { delegatorOfChild, openWorkOf } from "./delegation.js";
import { waitsForDependency } from "./dependencies.js";
import { quoted } from "./jobs/prompts.js";
import { publishIfDelivered, stopPublishing } from "./pulls/publishing.js";
import {
  assigneeOf,
  commentsOf,
  dependentsOf,
  directoryOf,
  heirOf,
  jobsOn,
  labelOf,
  nameOf,
  openJobsOn,
  personOf,
  timelineOf,
} from "./queries.js";
import { type Attribution, hold, setStatus, settlementOf } from "./timeline.js";
import { get, type IssueTransaction, save, type View } from "./transaction.js";
import { seesAgent, visibleTimeline } from "./visibility.js";

const AGENTS_SET: IssueStatus[] = ["in_progress", "blocked", "in_review"];

/** What follows waits for the job's end: only then is its work on the branch, and its summary written. */
export async function moveAsAgent(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  to: IssueStatus,
): Promise<void> {
  if (!principal.job || !(ownsStatus(principal.job, issue) || (await hasInherited(tx, principal.job, issue)))) {
    throw new Refusal("forbidden", "Only the issue's assignee may change its status. Say what you think in a comment.");
  }
  if (!AGENTS_SET.includes(to)) {
    throw new Refusal("forbidden", `Only a person may set ${to}. You may set ${AGENTS_SET.join(", ")}.`);
  }
  if (["backlog", "done", "cancelled"].includes(issue.status)) {
    throw new Refusal("forbidden", `The issue is in ${issue.status}, and only a person may take it out. Leave it.`);
  }
  const { isLeader, squadId } = principal.job;
  const open = to === "in_review" && isLeader ? await openWorkOf(tx, issue, squadId) : [];
  if (open.length > 0) {
    const where = listed(open.map(({ number }) => `#${number}`));
    throw new Refusal(
      "work_open",
      `Delegated work is still open on ${where}. End your turn: you are woken when it ends.`,
    );
  }
  await setStatus(tx, issue, principal, to);
}

/** Whether a leader's squad was archived during its turn, which has left the issue to the leader itself. */
async function hasInherited(view: View, job: IssueJobRow, issue: IssueRow): Promise<boolean> {
  if (!job.isLeader || !job.squadId || issue.assigneeId !== job.agentId) return false;
  return (await get(view, "squads", job.squadId)).archived;
}

/** Does all that a person's move calls for, but for waking the assignee. */
export async function moveAsPerson(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  to: IssueStatus,
): Promise<void> {
  await setStatus(tx, issue, principal, to);
  if (["backlog", "in_review", "done", "cancelled"].includes(to)) await save(tx, "issues", issue, { held: null });
  const person = await personOf(tx, principal.originatorId);
  for (const job of to === "cancelled" ? await openJobsOn(tx, issue.id) : []) {
    if (!person || !mayManage(person, job.originatorId)) continue;
    await dropJob(tx, issue, principal, job, { reason: "cancelled", message: "The issue was cancelled." });
  }
  await followUp(tx, issue, principal);
  await (to === "cancelled" && issue.parentId === null ? stopPublishing(tx, issue.id) : publishIfDelivered(tx, issue));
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
  const delegator = await delegatorOfChild(tx, issue);
  if (!delegator || settlement === null || settlement === issue.reported) return false;
  await save(tx, "issues", issue, { reported: settlement });
  const how = news ?? lines(`${await nameOf(tx, by.author)} moved it.`, await lastComment(tx, issue, delegator));
  await report(tx, delegator, by, how, `The child issue ${labelOf(issue)} is now ${issue.status}.`);
  return true;
}

async function lastComment(tx: IssueTransaction, issue: IssueRow, reader: Delegator): Promise<string | undefined> {
  const last = (await visibleTimeline(tx, await personOf(tx, reader.originatorId), issue.id)).findLast(
    ({ entry }) => entry.type === "comment",
  )?.entry;
  return last?.type === "comment" ? `Its last comment:\n${quoted(head(last.body, 8000))}` : undefined;
}

/** Wakes a leader on the issue that it delegated from, and on the authority that it delegated with. */
export async function report(
  tx: IssueTransaction,
  { issueId, squadId, originatorId, autopilotId }: Delegator,
  { author, job }: Attribution,
  news: string,
  heading?: string,
): Promise<void> {
  const issue = await get(tx, "issues", issueId);
  if (issue.status === "cancelled") return;
  // Whoever the leader works for reads all of this. To them, a private agent's work is that of the person who ran it.
  const isOpen = !job || (await seesAgent(tx, await personOf(tx, originatorId), job.agentId, job.originatorId));
  const by = isOpen ? { author, job } : userPrincipal(job.originatorId);
  const principal = { ...by, originatorId, autopilotId, squadId };
  const route = await routeOne(tx, issue, principal, heirOf(await get(tx, "squads", squadId)), "host");
  const text = lines(heading, isOpen && news) || "Work that you delegated has ended.";
  const trigger = await wake(tx, issue, principal, route, { type: "report", text });
  await countTrigger(tx, issue, principal, trigger, "host");
}

/** Refuses to give work to an agent or a squad that this person could not invoke, or to a stranger. */
export async function checkAssignable(view: View, userId: string, assignee: Party): Promise<void> {
  if (assignee.type === "user") {
    if (await personOf(view, assignee.id)) return;
    throw new Refusal("not_found", "There is no such person in this workspace. Choose another assignee.");
  }
  const { agent, reason } = admit(await directoryOf(view, [assignee]), await personOf(view, userId), assignee);
  const which = assignee.type === "squad" ? "squad, or its leader" : "agent, or it";
  if (!agent) throw new Refusal("forbidden", `There is no such ${which} is private to someone else. Choose another.`);
  if (!reason) return;
  const who =
    assignee.type === "agent" ? agent.name : agent.archived ? `The squad's leader, ${agent.name},` : "The squad";
  throw new Refusal("archived", `${who} is archived. Choose another, or restore it.`);
}

/** Wakes an issue's assignee, now or once its dependencies are met. Returns nothing while it has to wait. */
export async function startAssignee(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
): Promise<TriggerOutcome[]> {
  const assignee = assigneeOf(issue);
  await save(tx, "issues", issue, { held: null });
  if (!assignee || assignee.type === "user" || ["backlog", "done", "cancelled"].includes(issue.status)) return [];

  const route = await routeOne(tx, issue, principal, assignee, "assignment");
  const waits = route.outcome !== "blocked" && (await waitsForDependency(tx, issue));
  if (waits) await hold(tx, issue, principal);
  const cause = { type: "assignment", commentIds: await unheardComments(tx, issue) } as const;
  const trigger = waits ? route : await wake(tx, issue, principal, route, cause);
  await countTrigger(tx, issue, principal, trigger, "assignment");
  return waits ? [] : [trigger];
}

/** The newest comments that were meant for the assignee while it could not start, and that no job has been given. */
async function unheardComments(view: View, issue: IssueRow): Promise<string[]> {
  const given = new Set((await jobsOn(view, issue.id)).flatMap(commentsOf));
  const wasIdle = ({ reason }: TriggerOutcome): boolean => IDLE_REASONS.some((each) => each === reason);
  return (await timelineOf(view, issue.id))
    .flatMap(({ id, entry }) => (entry.type === "comment" && entry.triggers.some(wasIdle) && !given.has(id) ? id : []))
    .slice(-CAUSES_IN_A_JOB);
}

/** Lets a held assignment go once nothing holds it, on the authority of whoever made it. */
export async function release(tx: IssueTransaction, issue: IssueRow): Promise<TriggerOutcome[]> {
  if (!issue.held || (await waitsForDependency(tx, issue))) return [];
  return startAssignee(tx, issue, { ...issue.held, job: null });
}
