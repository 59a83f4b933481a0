import { spendingOf, whySpent } from "../../issues/budget.js";
import type { Changed } from "../../issues/issues.js";
import { assigneeOf, childrenOf, dependenciesOf, jobsOn, openJobsOn, timelineOf } from "../../issues/queries.js";
import { mayInvoke, mayManage } from "../../issues/rights.js";
import { hasStarted } from "../../issues/scene.js";
import { get, type View } from "../../issues/transaction.js";
import type { Actor } from "../../people/actor.js";
import type { AttentionRow, IssueJobRow, IssueRow } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import { totalOf } from "../../types/usage.js";
import { mapInTurn } from "./call.js";
import type { ChangedIssue, Issue, IssueJob, IssueListing } from "./issue-schema.js";
import { named, toEntry, toTriggers } from "./timeline-records.js";

const attention = statement<{ issueId: string; userId: string }, Pick<AttentionRow, "why">>((db, p) =>
  db.selectFrom("attentions").select("why").where("issueId", "=", p.issueId).where("userId", "=", p.userId),
);

export async function toListing(view: View, actor: Actor, issue: IssueRow): Promise<IssueListing> {
  const { id, number, projectId, title, status, parentId, createdAt, updatedAt } = issue;
  const assignee = assigneeOf(issue);
  return {
    ...{ id, number, projectId, title, status, parentId, createdAt, updatedAt },
    assignee: assignee && (await named(view, assignee)),
    openJobs: (await openJobsOn(view, id)).length,
    held: issue.held !== null,
    attention: (await view.session.run(attention, { issueId: id, userId: actor.userId }))[0]?.why ?? null,
    canManage: !actor.run && mayManage(actor, issue.originatorId),
  };
}

export async function toChanged(view: View, actor: Actor, { issue, triggers }: Changed): Promise<ChangedIssue> {
  return { ...(await toListing(view, actor, issue)), triggers: await toTriggers(view, triggers) };
}

async function pauseOf(view: View, { id, rootId }: IssueJobRow): Promise<IssueJob["paused"]> {
  const { job } = await view.job(id);
  if (job.paused?.kind !== "budget" || rootId === null) return job.paused;
  return { ...job.paused, reason: whySpent(job, await get(view, "issues", rootId)) ?? job.paused.reason };
}

/** Gives nothing for a private agent's job, to those who could not have started it. */
export async function toIssueJob(view: View, actor: Actor, job: IssueJobRow): Promise<IssueJob | undefined> {
  const { id, issueId, agentId, squadId, isLeader, originatorId, autopilotId, decision, createdAt, endedAt } = job;
  const agent = await get(view, "agents", agentId);
  if (!mayInvoke(actor, agent) && originatorId !== actor.userId) return undefined;
  return {
    ...{ id, issueId, agentId, agentName: agent.name, squadId, isLeader, originatorId, autopilotId },
    status: job.status !== "active" ? job.status : (await hasStarted(view, job)) ? "in_progress" : "queued",
    paused: job.status === "active" ? await pauseOf(view, job) : null,
    commentIds: job.causes.flatMap((cause) => (cause.type === "comment" ? cause.commentId : [])),
    ...{ decision, createdAt, endedAt },
  };
}

export async function toIssue(view: View, actor: Actor, issue: IssueRow): Promise<Issue> {
  const list = (each: IssueRow): Promise<IssueListing> => toListing(view, actor, each);
  const { branch, budget } = await get(view, "issues", issue.rootId);
  const dependencies = await mapInTurn(await dependenciesOf(view, issue.id), list);
  const jobs = await mapInTurn(await jobsOn(view, issue.id), (job) => toIssueJob(view, actor, job));
  return {
    ...(await list(issue)),
    body: issue.body,
    author: await named(view, issue.author),
    originatorId: issue.originatorId,
    branch,
    budget,
    usage: totalOf((await spendingOf(view, issue.rootId)).usage),
    parent: issue.parentId === null ? null : await list(await get(view, "issues", issue.parentId)),
    children: await mapInTurn(await childrenOf(view, issue), list),
    dependsOn: dependencies.map(({ id }) => id),
    dependencies,
    timeline: await mapInTurn(await timelineOf(view, issue.id), (row) => toEntry(view, actor, row)),
    jobs: jobs.filter((job) => job !== undefined),
  };
}
