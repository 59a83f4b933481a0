import { checkName } from "../kernel/rules/names.js";
import type { AgentRow } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { LEAD, nameKey } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { checkManages, mayInvoke, type Person } from "./rights.js";
import { add, find, type IssueTransaction, notFound, save, select, type View } from "./transaction.js";

type AgentChange = Partial<Pick<AgentRow, "name" | "description" | "profile" | "visibility" | "archived">>;

const all = statement<{ workspaceId: string }, AgentRow>((db, p) =>
  db.selectFrom("agents").selectAll().where("workspaceId", "=", p.workspaceId),
);

export async function visibleAgents(view: View, person: Person): Promise<AgentRow[]> {
  return (await select(view, all, {})).filter((agent) => mayInvoke(person, agent));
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

export function checkNameIsFree(rivals: { name: string; archived: boolean }[], name: string): void {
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
