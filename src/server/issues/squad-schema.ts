import { z } from "zod";
import { writeMention } from "../../issues/mentions.js";
import { agentStatusOf } from "../../issues/presence.js";
import { mayInvoke, mayManage } from "../../issues/rights.js";
import { nameOf } from "../../issues/scene.js";
import { get, type View } from "../../issues/transaction.js";
import type { Actor } from "../../people/actor.js";
import type { SquadMember, SquadRow } from "../../store/squad-schema.js";
import { timeSchema } from "../fields.js";
import { agentStatusSchema } from "./agent-routes.js";
import { mapInTurn } from "./call.js";

const memberSchema = z
  .object({
    type: z.enum(["user", "agent"]),
    id: z.string(),
    name: z.string(),
    role: z.string(),
    joinedAt: timeSchema,
    status: z
      .union([agentStatusSchema, z.null()])
      .describe("null for a person, and for an agent that the caller may not invoke."),
  })
  .meta({ id: "SquadMember" });

export const squadSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    description: z.string(),
    instructions: z.string(),
    avatar: z.string().nullable(),
    creatorId: z.string(),
    leaderId: z.string(),
    leader: memberSchema,
    members: z.array(memberSchema),
    archived: z.boolean(),
    mention: z.string(),
    canManage: z.boolean(),
    canInvoke: z.boolean().describe("Whether the caller may give it work."),
    createdAt: timeSchema,
  })
  .meta({ id: "Squad" });

export type Squad = z.infer<typeof squadSchema>;

async function toMember(view: View, actor: Actor, member: SquadMember): Promise<Squad["leader"]> {
  const agent = member.type === "agent" ? await get(view, "agents", member.id) : undefined;
  const status = agent && mayInvoke(actor, agent) ? await agentStatusOf(view, agent) : null;
  return { ...member, name: await nameOf(view, member), status };
}

export async function toSquad(
  view: View,
  actor: Actor,
  { workspaceId: _, roster, ...squad }: SquadRow,
): Promise<Squad> {
  const leader = await toMember(view, actor, {
    type: "agent",
    id: squad.leaderId,
    role: "leader",
    joinedAt: squad.createdAt,
  });
  return {
    ...squad,
    leader,
    members: await mapInTurn(roster, (member) => toMember(view, actor, member)),
    mention: writeMention({ type: "squad", id: squad.id }, squad.name),
    canManage: mayManage(actor, squad.creatorId),
    canInvoke: !squad.archived && leader.status !== null && leader.status !== "archived",
  };
}
