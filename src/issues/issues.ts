import { projectNamed } from "../people/projects.js";
import type { IssueBudget, IssueRow, IssueStatus, Party, TriggerOutcome } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { checkAssignable, release, startAssignee } from "./assignment.js";
import { shareBudget } from "./budget.js";
import { setDependencies } from "./dependencies.js";
import { add, type Desk, newUuid, save } from "./desk.js";
import { forField } from "./fields.js";
import { isSame } from "./mentions.js";
import { assigneeOf, issueNamed } from "./queries.js";
import { checkManages, type Person } from "./rights.js";
import type { Speaker } from "./routing.js";
import { checkSpeaksOn, personSpeaker } from "./speaker.js";
import { moveAsPerson } from "./status.js";
import { hearFrom, record } from "./timeline.js";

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
export async function writeIssue(desk: Desk, speaker: Speaker, fields: NewIssue): Promise<IssueRow> {
  const { session, workspaceId } = desk;
  const { assignee, parentId, budget = {} } = fields;
  const parent = parentId === undefined ? undefined : await forField(["parentId"], issueNamed(desk, parentId));
  if (parent) checkSpeaksOn(speaker, parent);
  if (parent && fields.budget) throw sharedBudget();
  if (assignee) await forField(["assignee"], checkAssignable(desk, speaker.originatorId, assignee));
  const project = await projectNamed(session, workspaceId, fields.project ?? parent?.projectId);
  if (parent && project.id !== parent.projectId) {
    throw new Refusal("other_project", "A child is in its parent's project. Leave the project out.", ["project"]);
  }

  const { author, originatorId, autopilotId, squadId, job } = speaker;
  const id = newUuid(desk);
  const issue = await add(desk, "issues", {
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
  if (fields.dependsOn) await setDependencies(desk, issue, fields.dependsOn);
  await record(desk, issue, speaker, { type: "created" });
  if (assignee) await record(desk, issue, speaker, { type: "assigned", assignee });
  return issue;
}

export async function createIssue(desk: Desk, speaker: Speaker, fields: NewIssue): Promise<Changed> {
  const issue = await writeIssue(desk, speaker, fields);
  await hearFrom(desk, issue, speaker);
  return { issue, triggers: await startAssignee(desk, issue, speaker) };
}

/** Anyone may move or assign an issue. Its text runs on its originator's authority, so not everyone may change that. */
export async function changeIssue(desk: Desk, issue: IssueRow, person: Person, change: IssueChange): Promise<Changed> {
  const speaker = personSpeaker(person.userId);
  const { status = issue.status, assignee, title, body, dependsOn, budget } = change;
  const edits = { title: title !== issue.title && title, body: body !== issue.body && body, dependsOn, budget };
  const fields = Object.entries(edits).flatMap(([name, value]) => (value === undefined || value === false ? [] : name));
  if (fields.length > 0) {
    checkManages(person, issue.originatorId, "issue");
    if (budget && issue.parentId) throw sharedBudget();
    await save(desk, "issues", issue, { title, body, budget: budget && { ...issue.budget, ...budget } });
    if (dependsOn) await setDependencies(desk, issue, dependsOn);
    if (budget) await shareBudget(desk, issue.id);
    await record(desk, issue, speaker, { type: "edited", fields });
  }
  await hearFrom(desk, issue, speaker);

  const current = assigneeOf(issue);
  const reassigns = assignee !== undefined && assignee !== current && !isSame(assignee, current);
  if (reassigns) {
    if (assignee) await forField(["assignee"], checkAssignable(desk, person.userId, assignee));
    await save(desk, "issues", issue, { assigneeType: assignee?.type ?? null, assigneeId: assignee?.id ?? null });
    await record(desk, issue, speaker, { type: "assigned", assignee });
  }
  const leavesBacklog = issue.status === "backlog" && status !== "backlog";
  if (status !== issue.status) await moveAsPerson(desk, issue, speaker, status);
  const triggers = await (reassigns || leavesBacklog ? startAssignee(desk, issue, speaker) : release(desk, issue));
  return { issue, triggers };
}

function sharedBudget(): Refusal {
  return new Refusal("shared_budget", "A child shares its parent's budget. Set it on the issue at the top.", [
    "budget",
  ]);
}
