import { fence, RunOver } from "../kernel/commands/runs.js";
import { type JobTransaction, LEAD_ID } from "../kernel/transaction.js";
import { type Actor, isAdmin } from "../people/users.js";
import type { JobRow } from "../store/schema.js";
import type { AgentRow, Author, Authority, IssueJobRow, IssueRow, Party, SquadRow } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { find, type View } from "./transaction.js";

export type Person = Pick<Actor, "userId" | "role">;

/** The agents and squads that a decision may need, by id. */
export interface Directory {
  agents: ReadonlyMap<string, AgentRow>;
  squads: ReadonlyMap<string, SquadRow>;
}

export type Admission = { agent: AgentRow; reason?: "archived" } | { agent?: undefined; reason: "not_allowed" };

/** Owners and admins manage everything, members what is their own. */
export function mayManage(person: Person, ownerId: string): boolean {
  return isAdmin(person) || person.userId === ownerId;
}

export function checkManages(person: Person, ownerId: string, what: string): void {
  if (mayManage(person, ownerId)) return;
  throw new Refusal(
    "forbidden",
    `Only whoever made this ${what}, an admin or an owner may change it. Ask one of them.`,
  );
}

/** Whoever may not invoke a private agent may not see what it is doing either. */
export function mayInvoke(person: Person | null, agent: AgentRow): boolean {
  return person !== null && (agent.visibility === "workspace" || mayManage(person, agent.ownerId));
}

/** The invoke gate, which every trigger passes. An unknown id and a private agent get the same answer. */
export function admit({ agents, squads }: Directory, person: Person | null, target: Party): Admission {
  const squad = target.type === "squad" ? squads.get(target.id) : undefined;
  const agent = agents.get(squad?.leaderId ?? (target.type === "agent" ? target.id : ""));
  if (!agent || !mayInvoke(person, agent)) return { reason: "not_allowed" };
  return agent.archived || squad?.archived ? { agent, reason: "archived" } : { agent };
}

export function userPrincipal(userId: string): Principal {
  return { author: { type: "user", id: userId }, originatorId: userId, autopilotId: null, squadId: null, job: null };
}

/** An agent acts with its job's lineage, and has no authority of its own. */
export function agentPrincipal(job: IssueJobRow): Principal {
  const { agentId, originatorId, autopilotId, squadId } = job;
  return { author: { type: "agent", id: agentId }, originatorId, autopilotId, squadId, job };
}

export async function activeJob(view: View, jobId: string): Promise<IssueJobRow> {
  const job = await find(view, "issueJobs", jobId);
  if (job?.status === "active") return job;
  throw new Refusal("forbidden", "This job has no turn on an issue. A comment on the issue starts one that has.");
}

/** A run's token stands only for the agent of a job on an issue, and only while the run lives. */
export async function principalOf(view: View, { userId, run }: Actor): Promise<Principal> {
  if (!run) return userPrincipal(userId);
  const job = await activeJob(view, run.jobId);
  const state = await fence(await view.job(job.id), run.runId).catch((error: unknown) => {
    throw error instanceof RunOver ? new Refusal("unauthorized", "This token's run has ended.") : error;
  });
  if (state.member.id === LEAD_ID) return agentPrincipal(job);
  throw new Refusal("forbidden", "Only the agent that was woken acts on the issue. Report to it instead.");
}

/** An agent acts on its own issue only. */
export function checkActsOn({ job }: Principal, issue: IssueRow): void {
  if (!job || job.issueId === issue.id) return;
  throw new Refusal("forbidden", "A run may act only on the issue that its job is for.");
}

/** Only the assignee does: not one that was mentioned, and in a squad only the leader. */
export function ownsStatus(job: IssueJobRow, issue: IssueRow): boolean {
  return issue.assigneeId === (job.isLeader ? job.squadId : job.agentId);
}

/** Who acts on an issue, and on whose authority. */
export interface Principal extends Authority {
  author: Author;
  /** The squad that its work is done for. */
  squadId: string | null;
  /** An agent's job, if it acts from one. */
  job: IssueJobRow | null;
}

// What a person may do to any other job, and not to one on an issue: the issue's own rules would be passed by.

const issueNumbers = statement<{ id: string }, { number: number | null; rootNumber: number | null }>((db, p) =>
  db
    .selectFrom("issueJobs")
    .leftJoin("issues", "issues.id", "issueJobs.issueId")
    .leftJoin("issues as root", "root.id", "issueJobs.rootId")
    .select(["issues.number", "root.number as rootNumber"])
    .where("issueJobs.id", "=", p.id),
);

/** An ended turn stays ended: its agent may have another job on the issue by now. */
export async function checkMayReopen({ session, job }: JobTransaction): Promise<void> {
  const [turn] = job.endedAt === null ? [] : await session.run(issueNumbers, { id: job.id });
  if (!turn) return;
  const next =
    turn.number === null
      ? "Ask again with `muster issue quick`."
      : `For more work, comment on the issue: \`muster issue comment ${turn.number} TEXT\`.`;
  throw new Refusal("job_on_issue", `This job was an agent's turn on an issue, and the turn is over. ${next}`);
}

export async function checkOwnsBudget({ session, job }: JobTransaction, limits: JobRow["budget"]): Promise<void> {
  if (limits.maxTokens === undefined && limits.maxCostUsd === undefined) return;
  const number = (await session.run(issueNumbers, { id: job.id }))[0]?.rootNumber;
  if (!number) return;
  throw new Refusal(
    "shared_budget",
    `This job shares the budget of issue #${number}. Raise that: \`muster issue edit ${number}\` takes --max-tokens and --max-cost.`,
  );
}
