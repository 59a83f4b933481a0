import { type Actor, isAdmin } from "../people/actor.js";
import type { AgentRow, Party, SquadRow } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";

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
