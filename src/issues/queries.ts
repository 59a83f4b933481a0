import { findUser } from "../people/users.js";
import type {
  AgentRow,
  Author,
  CommentBody,
  IssueJobRow,
  IssueRow,
  Party,
  SquadRow,
  TimelineRow,
} from "../store/squad-schema.js";
import { type Builder, statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { isFinished } from "../types/task.js";
import type { Directory, Person } from "./access.js";
import { isSame } from "./comments/mentions.js";
import { find, select, type View } from "./transaction.js";

type Params = { workspaceId: string; id: string };
type Of = Parameters<Parameters<typeof statement<Params, unknown>>[0]>[1];

const issues = (db: Builder, p: Of) =>
  db.selectFrom("issues").selectAll("issues").where("issues.workspaceId", "=", p.workspaceId).orderBy("number");
const jobs = (db: Builder, p: Of) =>
  db.selectFrom("issueJobs").selectAll().where("workspaceId", "=", p.workspaceId).orderBy("seq");

const byNumber = statement<{ workspaceId: string; number: number }, { id: string }>((db, p) =>
  db.selectFrom("issues").select("id").where("workspaceId", "=", p.workspaceId).where("number", "=", p.number),
);
const family = statement<Params, IssueRow>((db, p) => issues(db, p).where("rootId", "=", p.id));
const assigned = statement<Params, IssueRow>((db, p) => issues(db, p).where("assigneeId", "=", p.id));
const onBranch = statement<Params, IssueRow>((db, p) => issues(db, p).where("branch", "=", p.id));
const dependencies = statement<Params, IssueRow>((db, p) =>
  issues(db, p).innerJoin("issueDependencies", "onId", "issues.id").where("issueId", "=", p.id),
);
const dependents = statement<Params, IssueRow>((db, p) =>
  issues(db, p).innerJoin("issueDependencies", "issueId", "issues.id").where("onId", "=", p.id),
);
const issueJobs = statement<Params, IssueJobRow>((db, p) => jobs(db, p).where("issueId", "=", p.id));
const openJobs = statement<Params, IssueJobRow>((db, p) =>
  jobs(db, p).where("issueId", "=", p.id).where("endedAt", "is", null),
);
const familyJobs = statement<Params, IssueJobRow>((db, p) => jobs(db, p).where("rootId", "=", p.id));
const agentJobs = statement<Params, IssueJobRow>((db, p) =>
  jobs(db, p).where("agentId", "=", p.id).where("endedAt", "is", null),
);
const timeline = statement<Params & { after: number }, TimelineRow>((db, p) =>
  db
    .selectFrom("timeline")
    .selectAll()
    .where("workspaceId", "=", p.workspaceId)
    .where("issueId", "=", p.id)
    .where("seq", ">", p.after)
    .orderBy("seq"),
);

/** An issue by its id or its number. */
export async function issueNamed(view: View, given: string): Promise<IssueRow> {
  const number = Number(/^#?(\d{1,9})$/.exec(given)?.[1]);
  const [numbered] = number ? await view.session.run(byNumber, { workspaceId: view.workspaceId, number }) : [];
  const issue = await find(view, "issues", numbered?.id ?? given);
  if (issue) return issue;
  throw new Refusal("not_found", `There is no issue "${given.slice(0, 40)}". Give an issue's id or its number.`);
}

// Each list is oldest first.

export const familyOf = (view: View, { rootId }: IssueRow): Promise<IssueRow[]> => select(view, family, { id: rootId });
export const assignedTo = (view: View, id: string): Promise<IssueRow[]> => select(view, assigned, { id });
export const issuesOnBranch = (view: View, id: string): Promise<IssueRow[]> => select(view, onBranch, { id });
export const dependenciesOf = (view: View, id: string): Promise<IssueRow[]> => select(view, dependencies, { id });
export const dependentsOf = (view: View, id: string): Promise<IssueRow[]> => select(view, dependents, { id });
export const jobsOn = (view: View, id: string): Promise<IssueJobRow[]> => select(view, issueJobs, { id });
export const openJobsOn = (view: View, id: string): Promise<IssueJobRow[]> => select(view, openJobs, { id });
export const jobsOfFamily = (view: View, id: string): Promise<IssueJobRow[]> => select(view, familyJobs, { id });
export const openJobsOfAgent = (view: View, id: string): Promise<IssueJobRow[]> => select(view, agentJobs, { id });
export const timelineOf = (view: View, id: string, after = 0): Promise<TimelineRow[]> =>
  select(view, timeline, { id, after });

export async function childrenOf(view: View, issue: IssueRow): Promise<IssueRow[]> {
  return (await familyOf(view, issue)).filter(({ parentId }) => parentId === issue.id);
}

export function assigneeOf({ assigneeType, assigneeId }: Pick<IssueRow, "assigneeType" | "assigneeId">): Party | null {
  return assigneeType && assigneeId ? { type: assigneeType, id: assigneeId } : null;
}

/** Whom a squad's work goes to: the squad, or once that is archived, its leader. */
export function heirOf({ id, leaderId, archived }: SquadRow): Party {
  return archived ? { type: "agent", id: leaderId } : { type: "squad", id };
}

/** The ids of the comments that a job is given. */
export function commentsOf({ causes }: IssueJobRow): string[] {
  return causes.flatMap((cause) => {
    if (cause.type === "assignment") return cause.commentIds ?? [];
    return cause.type === "comment" ? cause.commentId : [];
  });
}

/** What people call an issue. */
export function labelOf({ number, title }: IssueRow): string {
  return `#${number} ${title}`;
}

/** These agents and squads, and the squads' leaders. */
export async function directoryOf(view: View, parties: (Party | null)[]): Promise<Directory> {
  const agents = new Map<string, AgentRow>();
  const squads = new Map<string, SquadRow>();
  for (const party of parties) {
    if (!party || party.type === "user") continue;
    const squad = party.type === "squad" ? await find(view, "squads", party.id) : undefined;
    const agent = await find(view, "agents", squad?.leaderId ?? party.id);
    if (squad) squads.set(squad.id, squad);
    if (agent) agents.set(agent.id, agent);
  }
  return { agents, squads };
}

/** A person with the role that they have now. One who is disabled lends no authority, and takes no issue. */
export async function personOf(view: View, userId: string): Promise<Person | null> {
  const user = await findUser(view.session, view.workspaceId, userId);
  return user?.disabledAt === null ? { userId, role: user.role } : null;
}

/** Until a job has started, it can still be given more, or less. */
export async function hasStarted(view: View, job: IssueJobRow): Promise<boolean> {
  if (job.status === "deferred") return false;
  const jobTx = await view.job(job.id);
  return jobTx.job.counts.runs > 0 || isFinished((await jobTx.root()).status);
}

/** For those who read a comment: its words may not be its author's. */
export async function editNote(view: View, author: Author, { edited }: CommentBody): Promise<string> {
  return edited && !isSame(edited.by, author) ? `, as edited by ${await nameOf(view, edited.by)}` : "";
}

export async function nameOf(view: View, { type, id }: Party | Author): Promise<string> {
  if (type === "github") return "GitHub";
  if (type === "forge") return "The forge";
  // A timeline names the same few again and again.
  const key = `${type} ${id}`;
  if (!view.seen.has(key)) {
    view.seen.set(
      key,
      await (type === "user" ? findUser(view.session, view.workspaceId, id) : find(view, `${type}s`, id)),
    );
  }
  return (view.seen.get(key) as { name: string } | undefined)?.name ?? "unknown";
}
