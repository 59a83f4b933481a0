import type { Delegator, IssueRow, IssueStatus, Party, TriggerOutcome } from "../store/squad-schema.js";
import { insertRows, statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { head, lines } from "../types/text.js";
import { admit, mayManage, ownsStatus, type Principal } from "./access.js";
import { countTrigger, dropJob, routeOne, wake } from "./comments/triggers.js";
import { forField } from "./fields.js";
import { quoted } from "./jobs/prompts.js";
import {
  assigneeOf,
  dependenciesOf,
  dependentsOf,
  directoryOf,
  issueNamed,
  labelOf,
  nameOf,
  openJobsOn,
  personOf,
  timelineOf,
} from "./queries.js";
import { type Attribution, setStatus, settlementOf } from "./timeline.js";
import { get, type IssueTransaction, save, type View } from "./transaction.js";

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
  const waits = route.outcome !== "blocked" && (await unmetDependencies(tx, issue)).length > 0;
  const { author, originatorId, autopilotId, squadId } = principal;
  if (waits) await save(tx, "issues", issue, { held: { author, originatorId, autopilotId, squadId } });
  const trigger = waits ? route : await wake(tx, issue, principal, route, { type: "assignment" });
  await countTrigger(tx, issue, principal, trigger, "assignment");
  return waits ? [] : [trigger];
}

/** Lets a held assignment go once nothing holds it, on the authority of whoever made it. */
export async function release(tx: IssueTransaction, issue: IssueRow): Promise<TriggerOutcome[]> {
  if (!issue.held || (await unmetDependencies(tx, issue)).length > 0) return [];
  return startAssignee(tx, issue, { ...issue.held, job: null });
}

const clear = statement<{ id: string }, unknown>((db, p) =>
  db.deleteFrom("issueDependencies").where("issueId", "=", p.id),
);

async function unmetDependencies(view: View, issue: IssueRow): Promise<IssueRow[]> {
  return (await dependenciesOf(view, issue.id)).filter(({ status }) => settlementOf(status) !== "delivered");
}

export async function setDependencies(tx: IssueTransaction, issue: IssueRow, given: string[]): Promise<void> {
  const wanted = new Set<IssueRow>();
  for (const [at, each] of given.entries()) wanted.add(await forField(["dependsOn", at], issueNamed(tx, each)));

  const paths = new Map([...wanted].map((each) => [each, [issue, each]]));
  for (const [reached, path] of paths) {
    if (reached === issue) {
      const cycle = path.map(({ number }) => `#${number}`).join(" → ");
      throw new Refusal("dependency_cycle", `That would make a cycle: ${cycle}. Leave one out.`, ["dependsOn"]);
    }
    for (const next of await dependenciesOf(tx, reached.id)) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  await tx.session.run(clear, issue);
  const rows = [...wanted].map(({ id }) => ({ workspaceId: issue.workspaceId, issueId: issue.id, onId: id }));
  await insertRows(tx.session, "issueDependencies", rows);
}
