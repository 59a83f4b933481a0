import type { IssueJobRow, IssueRow, Party, TimelineRow } from "../store/squad-schema.js";
import { type Builder, statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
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

/** What people call an issue. */
export function labelOf({ number, title }: IssueRow): string {
  return `#${number} ${title}`;
}
