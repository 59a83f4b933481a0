import { userById } from "../people/users.js";
import type { AgentRow, SquadMember, SquadRow } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { checkNameIsFree, visibleAgent } from "./agents.js";
import { autopilotsOf } from "./autopilots.js";
import { forField } from "./fields.js";
import { isSame } from "./mentions.js";
import { assignedTo } from "./queries.js";
import { checkManages, type Person } from "./rights.js";
import { userPrincipal } from "./speaker.js";
import { record } from "./timeline.js";
import { add, get, type IssueTransaction, save, select, type View } from "./transaction.js";

type NewMember = Omit<SquadMember, "joinedAt">;

interface SquadChange extends Partial<Pick<SquadRow, "name" | "description" | "instructions" | "avatar" | "leaderId">> {
  members?: NewMember[];
}

const MOST_MEMBERS = 100;

const all = statement<{ workspaceId: string }, SquadRow>((db, p) =>
  db.selectFrom("squads").selectAll().where("workspaceId", "=", p.workspaceId),
);

export function squadsOf(view: View): Promise<SquadRow[]> {
  return select(view, all, {});
}

/** Nobody puts an agent in a squad who could not invoke it. */
async function eligibleAgent(view: View, person: Person, id: string): Promise<AgentRow> {
  const agent = await visibleAgent(view, person, id);
  if (agent.archived) throw new Refusal("archived", `${agent.name} is archived. Restore it, or choose another agent.`);
  return agent;
}

/** Whoever is listed twice has the role that was given last. Those who stay keep their join time. */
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
    roster.set(id, { type, id, role, joinedAt: known?.joinedAt ?? tx.session.now });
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
  change: SquadChange,
): Promise<void> {
  checkManages(person, squad.creatorId, "squad");
  if (squad.archived) throw new Refusal("archived", `${squad.name} is archived. Create a new squad instead.`);
  const { members, ...fields } = change;
  const rivals = (await squadsOf(tx)).filter((each) => each !== squad);
  if (fields.name) checkNameIsFree(rivals, fields.name);
  const { leaderId = squad.leaderId } = fields;
  if (leaderId !== squad.leaderId) await forField(["leaderId"], eligibleAgent(tx, person, leaderId));
  const roster = members && (await rosterOf(tx, person, squad.roster, members));
  await save(tx, "squads", squad, { ...fields, roster });
}

/** Hands the squad's issues and autopilots to its leader, and wakes nobody. */
export async function archiveSquad(tx: IssueTransaction, person: Person, id: string): Promise<SquadRow> {
  const squad = await get(tx, "squads", id);
  checkManages(person, squad.creatorId, "squad");
  await save(tx, "squads", squad, { archived: true });
  const heir = { assigneeType: "agent", assigneeId: squad.leaderId } as const;
  for (const issue of await assignedTo(tx, id)) {
    await save(tx, "issues", issue, heir);
    const assignee = { type: "agent", id: squad.leaderId } as const;
    await record(tx, issue, userPrincipal(person.userId), { type: "assigned", assignee });
  }
  for (const rule of await autopilotsOf(tx)) if (rule.assigneeId === id) await save(tx, "autopilots", rule, heir);
  return squad;
}
