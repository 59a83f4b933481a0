import { checkName } from "../kernel/commands/create.js";
import { liveRuns } from "../kernel/queries/members.js";
import { whyUnserved } from "../kernel/queries/nodes.js";
import { userById } from "../people/users.js";
import type { AgentRow, IssueJobRow, SquadMember, SquadRow } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { LEAD, nameKey } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { checkManages, mayInvoke, type Person, userPrincipal } from "./access.js";
import { autopilotsOf } from "./autopilots.js";
import { isSame } from "./comments/mentions.js";
import { delegatorOfChild } from "./delegation.js";
import { checkUnchanged, forField } from "./fields.js";
import { assignedTo, childrenOf, openJobsOfAgent } from "./queries.js";
import { record } from "./timeline.js";
import { add, find, get, type IssueTransaction, notFound, save, select, type View } from "./transaction.js";

type AgentChange = Partial<Pick<AgentRow, "name" | "description" | "profile" | "visibility" | "archived">>;

const allAgents = statement<{ workspaceId: string }, AgentRow>((db, p) =>
  db.selectFrom("agents").selectAll().where("workspaceId", "=", p.workspaceId),
);

export async function visibleAgents(view: View, person: Person): Promise<AgentRow[]> {
  return (await select(view, allAgents, {})).filter((agent) => mayInvoke(person, agent));
}

/** To those who may not invoke it, a private agent does not exist. */
export async function visibleAgent(view: View, person: Person, id: string): Promise<AgentRow> {
  const agent = await find(view, "agents", id);
  if (agent && mayInvoke(person, agent)) return agent;
  throw notFound("agent");
}

/** It becomes the name of the lead in each of the agent's jobs, so of the reserved names that one is free. */
function checkAgentName(name: string): string {
  return nameKey(name) === LEAD ? name : checkName(name, ["name"]);
}

function checkNameIsFree(rivals: { name: string; archived: boolean }[], name: string): void {
  if (!rivals.some((rival) => !rival.archived && nameKey(rival.name) === nameKey(name))) return;
  throw new Refusal("conflict", `The name "${name}" is taken. Choose another.`, ["name"]);
}

export async function createAgent(
  tx: IssueTransaction,
  person: Person,
  fields: AgentChange & { name: string },
): Promise<AgentRow> {
  const { description = "", profile = null, visibility = "workspace" } = fields;
  const name = checkAgentName(fields.name);
  checkNameIsFree(await visibleAgents(tx, person), name);
  return add(tx, "agents", { name, description, profile, visibility, ownerId: person.userId, archived: false });
}

export async function changeAgent(
  tx: IssueTransaction,
  person: Person,
  id: string,
  change: AgentChange,
): Promise<AgentRow> {
  const agent = await visibleAgent(tx, person, id);
  checkManages(person, agent.ownerId, "agent");
  const name = checkAgentName(change.name ?? agent.name);
  const { archived = agent.archived, visibility = agent.visibility } = change;
  // Its name may have been taken while it was out of sight.
  const appears = (agent.archived && !archived) || (agent.visibility === "private" && visibility !== "private");
  if (name !== agent.name || appears) {
    const rivals = (await visibleAgents(tx, person)).filter((each) => each !== agent);
    checkNameIsFree(rivals, name);
  }
  await save(tx, "agents", agent, { ...change, name });
  return agent;
}

/** Of an agent's jobs, the one that comes first here gives its status. */
export const AGENT_STATUSES = ["archived", "working", "offline", "waiting", "idle"] as const;
type AgentStatus = (typeof AGENT_STATUSES)[number];

/** What an agent is doing. It is derived, never stored. */
export async function agentStatusOf(view: View, agent: AgentRow): Promise<AgentStatus> {
  const found = new Set<AgentStatus>(agent.archived ? ["archived"] : []);
  for (const job of await openJobsOfAgent(view, agent.id)) found.add(await statusInJob(view, job));
  return AGENT_STATUSES.find((each) => found.has(each)) ?? "idle";
}

async function statusInJob(view: View, job: IssueJobRow): Promise<AgentStatus> {
  if (job.status === "deferred") return "waiting";
  const jobTx = await view.job(job.id);
  if (jobTx.job.paused || jobTx.job.heldUpBy) return "waiting";
  const runs = await liveRuns(jobTx);
  if (runs.length > 0) return runs.some(({ leaseUntil }) => (leaseUntil ?? 0) > jobTx.now) ? "working" : "offline";
  return (await whyUnserved(jobTx))(await jobTx.lead()) ? "offline" : "waiting";
}

type NewMember = Pick<SquadMember, "type" | "id"> & { role?: string };

interface SquadChange extends Partial<Pick<SquadRow, "name" | "description" | "instructions" | "avatar" | "leaderId">> {
  members?: NewMember[];
}

const MOST_MEMBERS = 100;

const allSquads = statement<{ workspaceId: string }, SquadRow>((db, p) =>
  db.selectFrom("squads").selectAll().where("workspaceId", "=", p.workspaceId),
);

export function squadsOf(view: View): Promise<SquadRow[]> {
  return select(view, allSquads, {});
}

/** Nobody puts an agent in a squad who could not invoke it. */
async function eligibleAgent(view: View, person: Person, id: string): Promise<AgentRow> {
  const agent = await visibleAgent(view, person, id);
  if (agent.archived) throw new Refusal("archived", `${agent.name} is archived. Restore it, or choose another agent.`);
  return agent;
}

/** Whoever is listed twice has the role that was given last. Those who stay keep their join time, and with none given, their role. */
async function rosterOf(
  tx: IssueTransaction,
  person: Person,
  before: SquadMember[],
  members: NewMember[],
): Promise<SquadMember[]> {
  const roster = new Map<string, SquadMember>();
  for (const [at, { type, id, role }] of members.entries()) {
    const known = before.find((each) => isSame(each, { type, id }));
    if (!known) {
      const found = type === "user" ? userById(tx.session, tx.workspaceId, id) : eligibleAgent(tx, person, id);
      await forField<unknown>(["members", at, "id"], found);
    }
    roster.set(id, { type, id, role: role ?? known?.role ?? "", joinedAt: known?.joinedAt ?? tx.session.now });
  }
  if (roster.size <= MOST_MEMBERS) return [...roster.values()];
  throw new Refusal("over_limit", `A squad may have ${MOST_MEMBERS} members. Split it in two.`, ["members"]);
}

export async function createSquad(
  tx: IssueTransaction,
  person: Person,
  fields: SquadChange & Pick<SquadRow, "name" | "leaderId">,
): Promise<SquadRow> {
  const { name, leaderId, description = "", instructions = "", avatar = null, members = [] } = fields;
  checkNameIsFree(await squadsOf(tx), name);
  await forField(["leaderId"], eligibleAgent(tx, person, leaderId));
  const roster = await rosterOf(tx, person, [], members);
  const creatorId = person.userId;
  return add(tx, "squads", { name, description, instructions, avatar, creatorId, leaderId, roster, archived: false });
}

export async function changeSquad(
  tx: IssueTransaction,
  person: Person,
  squad: SquadRow,
  { expected, ...change }: SquadChange & { expected?: Omit<SquadChange, "members"> },
): Promise<void> {
  checkManages(person, squad.creatorId, "squad");
  if (squad.archived) throw new Refusal("archived", `${squad.name} is archived. Create a new squad instead.`);
  checkUnchanged("squad", squad, expected);
  const { members, ...fields } = change;
  const rivals = (await squadsOf(tx)).filter((each) => each !== squad);
  if (fields.name) checkNameIsFree(rivals, fields.name);
  const { leaderId = squad.leaderId } = fields;
  if (leaderId !== squad.leaderId) await forField(["leaderId"], eligibleAgent(tx, person, leaderId));
  const roster = members ? await rosterOf(tx, person, squad.roster, members) : [...squad.roster];
  if (leaderId !== squad.leaderId && !roster.some(({ id }) => id === squad.leaderId)) {
    const known = squad.roster.find(({ id }) => id === squad.leaderId);
    roster.push(known ?? { type: "agent", id: squad.leaderId, role: "", joinedAt: squad.createdAt });
  }
  await save(tx, "squads", squad, { ...fields, roster });
}

/** Hands the squad's issues and autopilots to its leader, and wakes nobody. */
export async function archiveSquad(tx: IssueTransaction, person: Person, id: string): Promise<SquadRow> {
  const squad = await get(tx, "squads", id);
  checkManages(person, squad.creatorId, "squad");
  await save(tx, "squads", squad, { archived: true });
  const heir = { assigneeType: "agent", assigneeId: squad.leaderId } as const;
  for (const issue of await assignedTo(tx, id)) {
    // Once the parent is no longer the squad's, nothing else would say whom its children are reported to.
    for (const child of await childrenOf(tx, issue))
      await save(tx, "issues", child, { delegator: await delegatorOfChild(tx, child) });
    await save(tx, "issues", issue, heir);
    const assignee = { type: "agent", id: squad.leaderId } as const;
    await record(tx, issue, userPrincipal(person.userId), { type: "assigned", assignee });
  }
  for (const rule of await autopilotsOf(tx)) if (rule.assigneeId === id) await save(tx, "autopilots", rule, heir);
  return squad;
}
