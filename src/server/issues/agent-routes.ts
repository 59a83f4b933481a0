import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { mayManage } from "../../issues/access.js";
import { writeMention } from "../../issues/comments/mentions.js";
import { checkUnchanged, descriptionField } from "../../issues/fields.js";
import {
  AGENT_STATUSES,
  agentStatusOf,
  changeAgent,
  createAgent,
  visibleAgent,
  visibleAgents,
} from "../../issues/squads.js";
import type { View } from "../../issues/transaction.js";
import { projectsOf } from "../../people/projects.js";
import type { Actor } from "../../people/users.js";
import type { AgentRow } from "../../store/squad-schema.js";
import { pageFields, pageSchema, sliceOf } from "../paging.js";
import { type Call, lineSchema, route, timeSchema } from "../route.js";
import { mapPage, withTransaction, withView } from "./records.js";
import { EXPECTED } from "./schema.js";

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
        return mapPage(sliceOf(agents, query), (agent) => toAgent(view, call.actor, agent));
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
    body: closedObject({
      ...agentFields,
      archived: z.boolean().optional(),
      expected: closedObject(agentFields).optional().describe(EXPECTED),
    }),
    reply: agentSchema,
    async handle({ params, body: { expected, ...change }, ...call }) {
      await checkProfile(call, change.profile);
      return withTransaction(call, async (tx) => {
        checkUnchanged("agent", await visibleAgent(tx, call.actor, params.id), expected);
        return toAgent(tx, call.actor, await changeAgent(tx, call.actor, params.id, change));
      });
    },
  }),
];

/** Refuses a profile that none of the workspace's projects has, since no job of its agent could start. */
async function checkProfile(
  { host, actor, read }: Pick<Call, "host" | "actor" | "read">,
  name: string | null | undefined,
): Promise<void> {
  if (!name) return;
  const { profileNamed } = await import("../../protocols/delegate.js");
  const { projectOf } = await import("../../runtime/project.js");
  const dirs = (await read((session) => projectsOf(session, actor.workspaceId))).map(({ dir }) => dir);
  const looks = [...new Set([...dirs, host.dir])].map(async (dir) =>
    profileNamed(await projectOf(host, dir, null), name, ["profile"]),
  );
  await Promise.any(looks).catch((all: AggregateError) => Promise.reject(all.errors[0]));
}
