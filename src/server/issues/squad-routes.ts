import { z } from "zod";
import { closedObject } from "../../config/issues.js";
import { descriptionField, forField, idField, instructionsField } from "../../issues/fields.js";
import { archiveSquad, changeSquad, createSquad, squadsOf } from "../../issues/squads.js";
import { get } from "../../issues/transaction.js";
import type { SquadRow } from "../../store/squad-schema.js";
import { lineSchema } from "../fields.js";
import { pageSchema, sliceOf } from "../paging.js";
import { type Call, route } from "../route.js";
import { archivedQuery } from "./agent-routes.js";
import { mapInTurn, withTransaction, withView } from "./call.js";
import { type Squad, squadSchema, toSquad } from "./squad-schema.js";

const memberFields = { type: z.enum(["user", "agent"]), role: z.union([z.literal(""), lineSchema]).default("") };

const squadFields = {
  name: lineSchema.optional(),
  leaderId: idField.optional(),
  description: descriptionField.optional(),
  instructions: instructionsField.optional(),
  avatar: lineSchema.nullable().optional().describe("An emoji or a few letters."),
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
        const page = sliceOf(squads, query);
        return { ...page, items: await mapInTurn(page.items, (squad) => toSquad(view, call.actor, squad)) };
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
    body: closedObject(squadFields),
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
