import { z } from "zod";
import { closedObject } from "../../config/issues.js";
import { changeAgent, createAgent, visibleAgent, visibleAgents } from "../../issues/agents.js";
import { descriptionField } from "../../issues/fields.js";
import { writeMention } from "../../issues/mentions.js";
import { AGENT_STATUSES, agentStatusOf } from "../../issues/presence.js";
import { mayManage } from "../../issues/rights.js";
import type { View } from "../../issues/transaction.js";
import type { Actor } from "../../people/actor.js";
import type { AgentRow } from "../../store/squad-schema.js";
import { lineSchema, timeSchema } from "../fields.js";
import { pageFields, pageSchema, sliceOf } from "../paging.js";
import { route } from "../route.js";
import { mapInTurn, withTransaction, withView } from "./call.js";
import { checkProfile } from "./profile.js";

const visibilitySchema = z.enum(["workspace", "private"]);

export const agentStatusSchema = z
  .enum(AGENT_STATUSES)
  .describe("waiting: its job is queued, or needs a person. offline: it has a job that no node is running.")
  .meta({ id: "Presence" });

export const archivedQuery = z.object({
  ...pageFields,
  archived: z.stringbool().optional().describe("true: include those that are archived."),
});

const agentSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    description: z.string(),
    profile: z.string().nullable(),
    ownerId: z.string(),
    visibility: visibilitySchema,
    archived: z.boolean(),
    status: agentStatusSchema,
    mention: z.string(),
    canManage: z.boolean(),
    createdAt: timeSchema,
  })
  .meta({ id: "Agent" });

export type Agent = z.infer<typeof agentSchema>;

const agentFields = {
  name: lineSchema.optional(),
  description: descriptionField.optional(),
  profile: lineSchema.nullable().optional().describe("Looked up in the project of each issue that it works on."),
  visibility: visibilitySchema.optional(),
};

async function toAgent(view: View, actor: Actor, row: AgentRow): Promise<Agent> {
  const { workspaceId: _, ...agent } = row;
  const mention = writeMention({ type: "agent", id: agent.id }, agent.name);
  return { ...agent, status: await agentStatusOf(view, row), mention, canManage: mayManage(actor, agent.ownerId) };
}

export const agentRoutes = [
  route({
    name: "listAgents",
    method: "get",
    path: "/agents",
    summary: "List the agents that the caller may invoke, oldest first",
    query: archivedQuery,
    reply: pageSchema(agentSchema),
    handle: ({ query, ...call }) =>
      withView(call, async (view) => {
        const agents = (await visibleAgents(view, call.actor)).filter(({ archived }) => query.archived || !archived);
        const page = sliceOf(agents, query);
        return { ...page, items: await mapInTurn(page.items, (agent) => toAgent(view, call.actor, agent)) };
      }),
  }),
  route({
    name: "createAgent",
    method: "post",
    path: "/agents",
    summary: "Create an agent",
    body: closedObject({ ...agentFields, name: lineSchema }),
    reply: agentSchema,
    status: 201,
    async handle(call) {
      await checkProfile(call, call.body.profile);
      return withTransaction(call, async (tx) => toAgent(tx, call.actor, await createAgent(tx, call.actor, call.body)));
    },
  }),
  route({
    name: "getAgent",
    method: "get",
    path: "/agents/{id}",
    summary: "Get an agent",
    reply: agentSchema,
    handle: (call) =>
      withView(call, async (view) => toAgent(view, call.actor, await visibleAgent(view, call.actor, call.params.id))),
  }),
  route({
    name: "updateAgent",
    method: "patch",
    path: "/agents/{id}",
    summary: "Change, archive or restore an agent",
    body: closedObject({ ...agentFields, archived: z.boolean().optional() }),
    reply: agentSchema,
    async handle({ params, body, ...call }) {
      await checkProfile(call, body.profile);
      return withTransaction(call, async (tx) =>
        toAgent(tx, call.actor, await changeAgent(tx, call.actor, params.id, body)),
      );
    },
  }),
];
