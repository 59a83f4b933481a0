import { mayManage } from "../../issues/access.js";
import { limitsOf, spendingOf, whySpent } from "../../issues/budget.js";
import type { Changed } from "../../issues/issues.js";
import { WHY_BLOCKED } from "../../issues/jobs/prompts.js";
import { pullRequestOfIssue } from "../../issues/pulls/publishing.js";
import {
  assigneeOf,
  childrenOf,
  commentsOf,
  dependenciesOf,
  hasStarted,
  jobsOfFamily,
  jobsOn,
  nameOf,
} from "../../issues/queries.js";
import { get, type IssueTransaction, openIssueTransaction, openView, type View } from "../../issues/transaction.js";
import { seesAgent, visibleJobs, visibleTimeline, visibleTriggers } from "../../issues/visibility.js";
import { projectNamed } from "../../people/projects.js";
import { type Actor, isAdmin } from "../../people/users.js";
import type {
  AttentionRow,
  Author,
  IssueJobRow,
  IssueRow,
  Party,
  TimelineRow,
  TriggerOutcome,
} from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import { totalOf } from "../../types/transcript.js";
import { pendingApprovals } from "../jobs/listings.js";
import type { Page } from "../paging.js";
import type { Call } from "../route.js";
import type { ChangedIssue, Issue, IssueJob, IssueListing, NamedTrigger, TimelineEntry } from "./schema.js";

export function withView<T>(
  { actor, read }: Pick<Call, "actor" | "read">,
  work: (view: View) => Promise<T>,
): Promise<T> {
  return read((session) => work(openView(session, actor.workspaceId)));
}

/** The request's one command. `work` returns the reply, which is what a repeated request gets too. */
export function withTransaction<T>(
  { actor, host, transact }: Pick<Call, "actor" | "host" | "transact">,
  work: (tx: IssueTransaction) => Promise<T>,
): Promise<T> {
  return transact(async (command) => work(await openIssueTransaction(command, actor.workspaceId, host.startJob)));
}

/** One after another, since they share a transaction. */
export async function mapInTurn<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) results.push(await work(item));
  return results;
}

export async function mapPage<Row, Item>(page: Page<Row>, work: (row: Row) => Promise<Item>): Promise<Page<Item>> {
  return { ...page, items: await mapInTurn(page.items, work) };
}

const attention = statement<{ issueId: string; userId: string }, Pick<AttentionRow, "why">>((db, p) =>
  db.selectFrom("attentions").select("why").where("issueId", "=", p.issueId).where("userId", "=", p.userId),
);

/** What keeps an issue's work from going on, of these jobs of its own. */
async function troubleOf(view: View, issue: IssueRow, jobs: IssueJobRow[]): Promise<IssueListing["trouble"]> {
  const about = async (
    { id, agentId }: IssueJobRow,
    kind: "asks" | "paused" | "failed",
  ): Promise<IssueListing["trouble"]> => ({
    kind,
    jobId: id,
    agentName: await nameOf(view, { type: "agent", id: agentId }),
  });
  for (const job of jobs.filter(({ status }) => status === "active")) {
    if ((await pendingApprovals(view.session, job.id)).length > 0) return about(job, "asks");
    if ((await view.job(job.id)).job.paused) return about(job, "paused");
  }
  if (!["todo", "in_progress", "blocked"].includes(issue.status) || jobs.some(({ endedAt }) => endedAt === null))
    return null;
  // A leader that has only taken note of a failure has not mended it.
  const failed = [jobs.at(-1), jobs.findLast(({ isLeader }) => !isLeader)].find(
    (job) => job?.status === "failed" || job?.decision?.outcome === "failed",
  );
  return failed ? about(failed, "failed") : null;
}

/** A private agent keeps its name from those who may not see it, except on a squad's roster. */
async function namedFor<const Who extends Party | Author>(
  view: View,
  actor: Actor,
  who: Who,
  originatorId: string | null = null,
): Promise<Who & { name: string }> {
  const isSeen = who.type !== "agent" || (await seesAgent(view, actor, who.id, originatorId));
  return isSeen ? named(view, who) : { ...who, name: "a private agent" };
}

async function projectNameOf(view: View, id: string): Promise<string> {
  const key = `project ${id}`;
  if (!view.seen.has(key)) view.seen.set(key, (await projectNamed(view.session, view.workspaceId, id)).name);
  return view.seen.get(key) as string;
}

export async function toListing(view: View, actor: Actor, issue: IssueRow): Promise<IssueListing> {
  const { id, number, projectId, title, status, parentId, createdAt, updatedAt } = issue;
  const assignee = assigneeOf(issue);
  const jobs = await visibleJobs(view, actor, await jobsOn(view, id));
  return {
    ...{ id, number, projectId, title, status, parentId, createdAt, updatedAt },
    projectName: await projectNameOf(view, projectId),
    assignee: assignee && (await namedFor(view, actor, assignee)),
    openJobs: jobs.filter(({ endedAt }) => endedAt === null).length,
    trouble: await troubleOf(view, issue, jobs),
    held: issue.held !== null,
    attention: (await view.session.run(attention, { issueId: id, userId: actor.userId }))[0]?.why ?? null,
    canManage: !actor.run && mayManage(actor, issue.originatorId),
  };
}

export async function toChanged(view: View, actor: Actor, { issue, triggers }: Changed): Promise<ChangedIssue> {
  // A run's token has no role of its own, and what it triggered has passed the gate already.
  const seen = actor.run ? triggers : await visibleTriggers(view, actor, triggers);
  return { ...(await toListing(view, actor, issue)), triggers: await toTriggers(view, seen) };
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
  if (!(await seesAgent(view, actor, agentId, originatorId))) return undefined;
  return {
    ...{ id, issueId, agentId, agentName: agent.name, squadId, isLeader, originatorId, autopilotId },
    status: job.status !== "active" ? job.status : (await hasStarted(view, job)) ? "in_progress" : "queued",
    paused: job.status === "active" ? await pauseOf(view, job) : null,
    commentIds: commentsOf(job),
    ...{ decision, createdAt, endedAt },
  };
}

export async function toIssue(view: View, actor: Actor, issue: IssueRow): Promise<Issue> {
  const list = (each: IssueRow): Promise<IssueListing> => toListing(view, actor, each);
  const root = await get(view, "issues", issue.rootId);
  const familyJobs = await visibleJobs(view, actor, await jobsOfFamily(view, root.id));
  const dependencies = await mapInTurn(await dependenciesOf(view, issue.id), list);
  const jobs = await mapInTurn(await jobsOn(view, issue.id), (job) => toIssueJob(view, actor, job));
  return {
    ...(await list(issue)),
    body: issue.body,
    author: await namedFor(view, actor, issue.author, issue.originatorId),
    originatorId: issue.originatorId,
    branch: familyJobs.length > 0 ? root.branch : null,
    ...(await pullRequestOfIssue(view, actor, issue)),
    budget: limitsOf(root),
    usage: totalOf((await spendingOf(view, familyJobs)).usage),
    parent: issue.parentId === null ? null : await list(await get(view, "issues", issue.parentId)),
    children: await mapInTurn(await childrenOf(view, issue), list),
    dependsOn: dependencies.map(({ id }) => id),
    dependencies,
    timeline: await mapInTurn(await visibleTimeline(view, actor, issue.id), (row) => toEntry(view, actor, row)),
    jobs: jobs.filter((job) => job !== undefined),
  };
}

export async function named<const Who extends Party | Author>(view: View, who: Who): Promise<Who & { name: string }> {
  return { ...who, name: await nameOf(view, who) };
}

export function toTriggers(view: View, triggers: TriggerOutcome[]): Promise<NamedTrigger[]> {
  return mapInTurn(triggers, async ({ target, ...trigger }) => ({
    // A name would tell a private agent from one that does not exist.
    target: trigger.reason === "not_allowed" ? { ...target, name: "unknown" } : await named(view, target),
    ...trigger,
    ...(trigger.reason && { message: trigger.message ?? WHY_BLOCKED[trigger.reason] }),
  }));
}

async function toEntry(view: View, actor: Actor, row: TimelineRow): Promise<TimelineEntry> {
  const { id, author, originatorId, jobId, createdAt, entry } = row;
  const originator = originatorId === null ? null : await named(view, { type: "user", id: originatorId });
  const base = { id, author: await named(view, author), originator, jobId, createdAt };
  switch (entry.type) {
    case "comment": {
      const edited = entry.edited && { by: await named(view, entry.edited.by), at: entry.edited.at };
      const canManage = !actor.run && (isAdmin(actor) || author.id === actor.userId);
      return { ...base, ...entry, triggers: await toTriggers(view, entry.triggers), edited, canManage };
    }
    case "trigger":
      return { ...base, ...entry, triggers: await toTriggers(view, entry.triggers) };
    case "assigned":
      return {
        ...base,
        ...entry,
        assignee: entry.assignee && (await namedFor(view, actor, entry.assignee, originatorId)),
      };
    case "dropped": {
      const { agentId, ...rest } = entry;
      return { ...base, ...rest, agent: await named(view, { type: "agent", id: agentId }) };
    }
    default:
      return { ...base, ...entry };
  }
}
