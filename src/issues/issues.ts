import { projectNamed } from "../people/projects.js";
import type { IssueBudget, IssueRow, IssueStatus, Party, TriggerOutcome } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { checkAssignable, release, startAssignee } from "./assignment.js";
import { shareBudget } from "./budget.js";
import { setDependencies } from "./dependencies.js";
import { forField } from "./fields.js";
import { isSame } from "./mentions.js";
import { assigneeOf, issueNamed } from "./queries.js";
import { checkManages, type Person } from "./rights.js";
import type { Principal } from "./routing.js";
import { checkActsOn, userPrincipal } from "./speaker.js";
import { moveAsPerson } from "./status.js";
import { markSeen, record } from "./timeline.js";
import { add, type IssueTransaction, newUuid, save } from "./transaction.js";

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

  const { author, originatorId, autopilotId, squadId, job } = principal;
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
    delegator: parent && job?.isLeader && squadId ? { squadId, issueId: parent.id, originatorId, autopilotId } : null,
    reported: null,
    seq: 0,
    updatedAt: session.now,
  });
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
  change: IssueChange,
): Promise<Changed> {
  const principal = userPrincipal(person.userId);
  const { status = issue.status, assignee, title, body, dependsOn, budget } = change;
  const edits = { title: title !== issue.title && title, body: body !== issue.body && body, dependsOn, budget };
  const fields = Object.entries(edits).flatMap(([name, value]) => (value === undefined || value === false ? [] : name));
  if (fields.length > 0) {
    checkManages(person, issue.originatorId, "issue");
    if (budget && issue.parentId) throw sharedBudget();
    await save(tx, "issues", issue, { title, body, budget: budget && { ...issue.budget, ...budget } });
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
  const leavesBacklog = issue.status === "backlog" && status !== "backlog";
  if (status !== issue.status) await moveAsPerson(tx, issue, principal, status);
  const triggers = await (reassigns || leavesBacklog ? startAssignee(tx, issue, principal) : release(tx, issue));
  return { issue, triggers };
}

function sharedBudget(): Refusal {
  return new Refusal("shared_budget", "A child shares its parent's budget. Set it on the issue at the top.", [
    "budget",
  ]);
}
