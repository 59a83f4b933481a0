import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { mayInvoke, mayManage } from "../../issues/access.js";
import { writeMention } from "../../issues/comments/mentions.js";
import { descriptionField, forField, idField, instructionsField } from "../../issues/fields.js";
import { nameOf } from "../../issues/queries.js";
import { agentStatusOf, archiveSquad, changeSquad, createSquad, squadsOf } from "../../issues/squads.js";
import { get, type View } from "../../issues/transaction.js";
import type { Actor } from "../../people/users.js";
import type { SquadMember, SquadRow } from "../../store/squad-schema.js";
import { pageSchema, sliceOf } from "../paging.js";
import { type Call, lineSchema, route, timeSchema } from "../route.js";
import { agentStatusSchema, archivedQuery } from "./agent-routes.js";
import { mapInTurn, mapPage, withTransaction, withView } from "./records.js";
import { EXPECTED } from "./schema.js";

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

async function toSquad(view: View, actor: Actor, { workspaceId: _, roster, ...squad }: SquadRow): Promise<Squad> {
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

const memberFields = {
  type: z.enum(["user", "agent"]),
  role: z
    .union([z.literal(""), lineSchema])
    .optional()
    .describe("If it is left out, a member keeps its role."),
};

const ownFields = {
  name: lineSchema.optional(),
  leaderId: idField.optional(),
  description: descriptionField.optional(),
  instructions: instructionsField.optional(),
  avatar: lineSchema.nullable().optional().describe("An emoji or a few letters."),
};

const squadFields = {
  ...ownFields,
  members: z
    .array(closedObject({ ...memberFields, id: idField }))
    .max(1000)
    .optional(),
};

function update(call: Call<"{id}">, changeOf: (squad: SquadRow) => Parameters<typeof changeSquad>[3]): Promise<Squad> {
  return withTransaction(call, async (tx) => {
    const squad = await get(tx, "squads", call.params.id);
    await changeSquad(tx, call.actor, squad, changeOf(squad));
    return toSquad(tx, call.actor, squad);
  });
}

export const squadRoutes = [
  route({
    name: "listSquads",
    method: "get",
    path: "/squads",
    summary: "List squads, oldest first",
    query: archivedQuery,
    reply: pageSchema(squadSchema),
    handle: ({ query, ...call }) =>
      withView(call, async (view) => {
        const squads = (await squadsOf(view)).filter(({ archived }) => query.archived || !archived);
        return mapPage(sliceOf(squads, query), (squad) => toSquad(view, call.actor, squad));
      }),
  }),
  route({
    name: "createSquad",
    method: "post",
    path: "/squads",
    summary: "Create a squad",
    body: closedObject({ ...squadFields, name: lineSchema, leaderId: idField }),
    reply: squadSchema,
    status: 201,
    handle: (call) =>
      withTransaction(call, async (tx) => toSquad(tx, call.actor, await createSquad(tx, call.actor, call.body))),
  }),
  route({
    name: "getSquad",
    method: "get",
    path: "/squads/{id}",
    summary: "Get a squad, with what each member is doing",
    reply: squadSchema,
    handle: (call) =>
      withView(call, async (view) => toSquad(view, call.actor, await get(view, "squads", call.params.id))),
  }),
  route({
    name: "updateSquad",
    method: "patch",
    path: "/squads/{id}",
    summary: "Change a squad; members replaces its roster",
    body: closedObject({ ...squadFields, expected: closedObject(ownFields).optional().describe(EXPECTED) }),
    reply: squadSchema,
    handle: (call) => update(call, () => call.body),
  }),
  route({
    name: "setSquadMember",
    method: "put",
    path: "/squads/{id}/members/{memberId}",
    summary: "Add a member, or change its role",
    body: closedObject(memberFields),
    reply: squadSchema,
    handle: (call) =>
      // The request has no list of members to point into.
      forField(
        undefined,
        update(call, ({ roster }) => ({ members: [...roster, { ...call.body, id: call.params.memberId }] })),
      ),
  }),
  route({
    name: "removeSquadMember",
    method: "delete",
    path: "/squads/{id}/members/{memberId}",
    summary: "Take a member out",
    reply: squadSchema,
    handle: (call) =>
      update(call, ({ roster }) => ({ members: roster.filter(({ id }) => id !== call.params.memberId) })),
  }),
  route({
    name: "archiveSquad",
    method: "post",
    path: "/squads/{id}/archive",
    summary: "Archive a squad, and hand its issues and autopilots to its leader",
    reply: squadSchema,
    handle: (call) =>
      withTransaction(call, async (tx) => toSquad(tx, call.actor, await archiveSquad(tx, call.actor, call.params.id))),
  }),
];
