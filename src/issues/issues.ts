import { projectNamed } from "../people/projects.js";
import type { IssueBudget, IssueJobRow, IssueRow, IssueStatus, Party, TriggerOutcome } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { agentPrincipal, checkActsOn, checkManages, type Person, type Principal, userPrincipal } from "./access.js";
import { limitsOf, shareBudget } from "./budget.js";
import { isSame } from "./comments/mentions.js";
import { addJob } from "./comments/triggers.js";
import { delegatorFor } from "./delegation.js";
import { setDependencies } from "./dependencies.js";
import { checkUnchanged, forField } from "./fields.js";
import { PROTOCOL, startAgent } from "./launch.js";
import { assigneeOf, dependenciesOf, issueNamed } from "./queries.js";
import { indexIssue } from "./search.js";
import { checkAssignable, moveAsPerson, release, startAssignee } from "./status.js";
import { markSeen, nextSeq, record } from "./timeline.js";
import { add, get, type IssueTransaction, newUuid, save } from "./transaction.js";

export interface IssueChange {
  title?: string;
  body?: string;
  status?: IssueStatus;
  assignee?: Party | null;
  dependsOn?: string[];
  budget?: IssueBudget;
}

export interface NewIssue extends IssueChange {
  title: string;
  parentId?: string;
  project?: string;
}

export interface Changed {
  issue: IssueRow;
  triggers: TriggerOutcome[];
}

const lastNumber = statement<{ workspaceId: string }, { number: number }>((db, p) =>
  db.selectFrom("issues").select("number").where("workspaceId", "=", p.workspaceId).orderBy("number", "desc").limit(1),
);

/** Saves an issue, and wakes nobody. */
export async function writeIssue(tx: IssueTransaction, principal: Principal, fields: NewIssue): Promise<IssueRow> {
  const { session, workspaceId } = tx;
  const { assignee, parentId, budget = {} } = fields;
  const parent = parentId === undefined ? undefined : await forField(["parentId"], issueNamed(tx, parentId));
  if (parent) checkActsOn(principal, parent);
  if (parent && fields.budget) throw sharedBudget();
  if (assignee) await forField(["assignee"], checkAssignable(tx, principal.originatorId, assignee));
  const project = await projectNamed(session, workspaceId, fields.project ?? parent?.projectId);
  if (parent && project.id !== parent.projectId) {
    throw new Refusal("other_project", "A child is in its parent's project. Leave the project out.", ["project"]);
  }

  const { author, originatorId, job } = principal;
  const id = newUuid(tx);
  const issue = await add(tx, "issues", {
    id,
    number: ((await session.run(lastNumber, { workspaceId }))[0]?.number ?? 0) + 1,
    projectId: project.id,
    title: fields.title,
    body: fields.body ?? "",
    status: fields.status ?? "todo",
    assigneeType: assignee?.type ?? null,
    assigneeId: assignee?.id ?? null,
    parentId: parent?.id ?? null,
    rootId: parent?.rootId ?? id,
    author,
    originatorId,
    budget,
    branch: null,
    hops: 0,
    hopsTold: false,
    held: null,
    delegator: parent ? delegatorFor(job, parent.id) : null,
    reported: null,
    seq: 0,
    updatedAt: session.now,
  });
  await indexIssue(tx, issue);
  if (fields.dependsOn) await setDependencies(tx, issue, fields.dependsOn);
  await record(tx, issue, principal, { type: "created" });
  if (assignee) await record(tx, issue, principal, { type: "assigned", assignee });
  return issue;
}

export async function createIssue(tx: IssueTransaction, principal: Principal, fields: NewIssue): Promise<Changed> {
  const issue = await writeIssue(tx, principal, fields);
  await markSeen(tx, issue, principal);
  return { issue, triggers: await startAssignee(tx, issue, principal) };
}

/** Anyone may move or assign an issue. Its text runs on its originator's authority, so not everyone may change that. */
export async function changeIssue(
  tx: IssueTransaction,
  issue: IssueRow,
  person: Person,
  change: IssueChange & { expected?: IssueChange },
): Promise<Changed> {
  if (change.expected) {
    const dependsOn = (await dependenciesOf(tx, issue.id)).map(({ id }) => id);
    const current: IssueChange = { ...issue, assignee: assigneeOf(issue), dependsOn, budget: limitsOf(issue) };
    checkUnchanged("issue", current, change.expected);
  }
  const principal = userPrincipal(person.userId);
  const { status = issue.status, assignee, title, body, dependsOn, budget } = change;
  const edits = { title: title !== issue.title && title, body: body !== issue.body && body, dependsOn, budget };
  const fields = Object.entries(edits).flatMap(([name, value]) => (value === undefined || value === false ? [] : name));
  if (fields.length > 0) {
    checkManages(person, issue.originatorId, "issue");
    if (budget && issue.parentId) throw sharedBudget();
    await save(tx, "issues", issue, { title, body, budget: budget && { ...issue.budget, ...budget } });
    await indexIssue(tx, issue);
    if (dependsOn) await setDependencies(tx, issue, dependsOn);
    if (budget) await shareBudget(tx, issue.id);
    await record(tx, issue, principal, { type: "edited", fields });
  }
  await markSeen(tx, issue, principal);

  const current = assigneeOf(issue);
  const reassigns = assignee !== undefined && assignee !== current && !isSame(assignee, current);
  if (reassigns) {
    if (assignee) await forField(["assignee"], checkAssignable(tx, person.userId, assignee));
    await save(tx, "issues", issue, { assigneeType: assignee?.type ?? null, assigneeId: assignee?.id ?? null });
    await record(tx, issue, principal, { type: "assigned", assignee });
  }
  const begins = status === "todo" ? issue.status !== "todo" : status === "in_progress" && issue.status === "backlog";
  if (status !== issue.status) await moveAsPerson(tx, issue, principal, status);
  const triggers = await (reassigns || begins ? startAssignee(tx, issue, principal) : release(tx, issue));
  return { issue, triggers };
}

function sharedBudget(): Refusal {
  return new Refusal("shared_budget", "A child shares its parent's budget. Set it on the issue at the top.", [
    "budget",
  ]);
}

/** Asks a squad's leader to write an issue from one sentence. */
export async function quickCreate(
  tx: IssueTransaction,
  userId: string,
  { text, squadId, project }: { text: string; squadId: string; project?: string },
): Promise<IssueJobRow> {
  const squad = await forField(["squadId"], get(tx, "squads", squadId));
  await forField(["squadId"], checkAssignable(tx, userId, { type: "squad", id: squadId }));
  const projectId = (await projectNamed(tx.session, tx.workspaceId, project)).id;
  const job = await addJob(tx, userPrincipal(userId), {
    issueId: null,
    rootId: null,
    seq: 0,
    agentId: squad.leaderId,
    squadId,
    isLeader: true,
    causes: [{ type: "request", text, projectId }],
  });
  await startAgent(tx, job, projectId, { goal: text, protocol: PROTOCOL.quickCreate });
  return job;
}

/** What an agent creates: a child of its issue, or in a quick create the issue itself, which goes to its squad. */
export async function createAsAgent(tx: IssueTransaction, job: IssueJobRow, fields: NewIssue): Promise<Changed> {
  const principal = agentPrincipal(job);
  const { title, body, assignee, dependsOn, parentId = job.issueId ?? undefined } = fields;
  const request = job.causes.find((cause) => cause.type === "request");
  if (!request || !job.squadId) return createIssue(tx, principal, { title, body, assignee, dependsOn, parentId });
  if (job.issueId) throw new Refusal("already_created", "You have written the issue. Call squad_record now.");

  const squad = { type: "squad", id: job.squadId } as const;
  const issue = await writeIssue(tx, principal, {
    title,
    body,
    dependsOn,
    assignee: squad,
    project: request.projectId,
  });
  // The job joins the issue, so the leader's first turn on it comes after this one.
  await save(tx, "issueJobs", job, { issueId: issue.id, rootId: issue.id, seq: await nextSeq(tx, issue) });
  return { issue, triggers: await startAssignee(tx, issue, principal) };
}
