import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { mayManage } from "../../issues/access.js";
import { runAutopilot, visibleRuns } from "../../issues/autopilot-runs.js";
import {
  assigneeOfRule,
  changeAutopilot,
  checkRuleUnchanged,
  createAutopilot,
  deleteAutopilot,
  isStopped,
  takeOverAutopilot,
  visibleAutopilot,
  visibleAutopilots,
} from "../../issues/autopilots.js";
import { bodyField, idField, titleField } from "../../issues/fields.js";
import { find, newUuid, type View } from "../../issues/transaction.js";
import { projectNamed } from "../../people/projects.js";
import type { Actor } from "../../people/users.js";
import type { AutopilotRow, FiringRow } from "../../store/squad-schema.js";
import { pageFields, pageOf, pageSchema, rowAtCursor, sliceOf } from "../paging.js";
import { doneSchema, lineSchema, projectField, route, timeSchema } from "../route.js";
import { mapPage, named, withTransaction, withView } from "./records.js";
import { EXPECTED, partySchema } from "./schema.js";

export const autopilotSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    projectId: z.string(),
    projectName: z.string(),
    ownerId: z.string(),
    ownerName: z.string(),
    assignee: partySchema,
    title: z.string(),
    body: z.string(),
    cron: z.string().nullable(),
    timeZone: z.string(),
    label: z.string().nullable(),
    trouble: z.string().nullable().describe("Why its last look for that label failed. It goes on trying."),
    enabled: z.boolean(),
    stopped: z.boolean().describe("Its owner is disabled, so it does not fire until someone takes it over."),
    nextAt: timeSchema.nullable(),
    hasWebhook: z.boolean(),
    canManage: z.boolean(),
    createdAt: timeSchema,
  })
  .meta({ id: "Autopilot" });

export const autopilotRunSchema = z
  .object({
    id: z.string(),
    source: z.enum(["schedule", "webhook", "click", "label"]),
    key: z.string().describe("The slot's time, the delivery's id, or the forge's issue as `#12`."),
    clickedBy: z.string().nullable(),
    squadId: z.string().nullable(),
    outcome: z.enum(["fired", "skipped", "blocked"]),
    reason: z.string().nullable(),
    issueId: z.string().nullable(),
    createdAt: timeSchema,
  })
  .meta({ id: "AutopilotRun" });

export type Autopilot = z.infer<typeof autopilotSchema>;
export type AutopilotRun = z.infer<typeof autopilotRunSchema>;

async function toAutopilot(view: View, actor: Actor, rule: AutopilotRow): Promise<Autopilot> {
  const { id, name, projectId, ownerId, title, body, cron, timeZone, enabled, createdAt } = rule;
  const stopped = await isStopped(view, rule);
  return {
    ...{ id, name, projectId, ownerId, title, body, cron, timeZone, enabled, stopped, createdAt },
    projectName: (await projectNamed(view.session, view.workspaceId, projectId)).name,
    ownerName: (await named(view, { type: "user", id: ownerId })).name,
    assignee: await named(view, assigneeOfRule(rule)),
    nextAt: stopped ? null : rule.dueAt,
    label: rule.label,
    trouble: rule.explanation,
    hasWebhook: rule.secret !== null,
    canManage: mayManage(actor, ownerId),
  };
}

export function toAutopilotRun(run: FiringRow): AutopilotRun {
  const { id, source, key, clickedBy, squadId, outcome, explanation, issueId, createdAt } = run;
  return { id, source, key, clickedBy, squadId, outcome, reason: explanation, issueId, createdAt };
}

const assigneeField = closedObject({ type: z.enum(["agent", "squad"]), id: idField });

const ruleFields = {
  name: lineSchema.optional(),
  assignee: assigneeField.optional(),
  title: titleField.optional().describe("Of each issue that it creates. Default: its name."),
  body: bodyField.optional(),
  cron: lineSchema.nullable().optional().describe("Five fields, or six with seconds first."),
  timeZone: lineSchema.optional().describe("Default: UTC."),
  label: titleField
    .nullable()
    .optional()
    .describe("It takes in the forge's issues to which a writer gives this label."),
  enabled: z.boolean().optional(),
};

const expectedField = closedObject(ruleFields).optional().describe(EXPECTED);

export const autopilotRoutes = [
  route({
    name: "listAutopilots",
    method: "get",
    path: "/autopilots",
    summary: "List autopilots, oldest first",
    query: z.object({ ...pageFields, project: lineSchema.optional().describe("Only this project's, by id or name.") }),
    reply: pageSchema(autopilotSchema),
    handle: ({ query, ...call }) =>
      withView(call, async (view) => {
        const project = query.project && (await projectNamed(view.session, view.workspaceId, query.project));
        const rules = (await visibleAutopilots(view, call.actor)).filter(
          (rule) => !project || rule.projectId === project.id,
        );
        return mapPage(sliceOf(rules, query), (rule) => toAutopilot(view, call.actor, rule));
      }),
  }),
  route({
    name: "createAutopilot",
    method: "post",
    path: "/autopilots",
    summary: "Create a rule that gives an agent or a squad an issue each time it fires",
    body: closedObject({ ...ruleFields, name: lineSchema, assignee: assigneeField, project: projectField }),
    reply: autopilotSchema,
    status: 201,
    handle: (call) =>
      withTransaction(call, async (tx) =>
        toAutopilot(tx, call.actor, await createAutopilot(tx, call.actor, call.body)),
      ),
  }),
  route({
    name: "getAutopilot",
    method: "get",
    path: "/autopilots/{id}",
    summary: "Get an autopilot",
    reply: autopilotSchema,
    handle: (call) =>
      withView(call, async (view) =>
        toAutopilot(view, call.actor, await visibleAutopilot(view, call.actor, call.params.id)),
      ),
  }),
  route({
    name: "updateAutopilot",
    method: "patch",
    path: "/autopilots/{id}",
    summary: "Change an autopilot, or turn it on or off",
    body: closedObject({ ...ruleFields, expected: expectedField }),
    reply: autopilotSchema,
    handle: ({ params, body, ...call }) =>
      withTransaction(call, async (tx) =>
        toAutopilot(tx, call.actor, await changeAutopilot(tx, call.actor, params.id, body)),
      ),
  }),
  route({
    name: "deleteAutopilot",
    method: "delete",
    path: "/autopilots/{id}",
    summary: "Delete an autopilot. The issues that it created stay",
    reply: doneSchema,
    handle: (call) => withTransaction(call, (tx) => deleteAutopilot(tx, call.actor, call.params.id).then(() => ({}))),
  }),
  route({
    name: "takeOverAutopilot",
    method: "post",
    path: "/autopilots/{id}/take-over",
    summary: "Become an autopilot's owner, so that it runs on the caller's authority",
    body: closedObject({ expected: expectedField }),
    reply: autopilotSchema,
    handle: ({ actor, params, body, ...call }) =>
      withTransaction({ actor, ...call }, async (tx) => {
        const rule = await visibleAutopilot(tx, actor, params.id);
        checkRuleUnchanged(rule, body.expected);
        await takeOverAutopilot(tx, actor, rule);
        return toAutopilot(tx, actor, rule);
      }),
  }),
  route({
    name: "runAutopilot",
    method: "post",
    path: "/autopilots/{id}/runs",
    summary: "Fire an autopilot now, on the caller's authority",
    body: closedObject({ expected: expectedField }),
    reply: autopilotRunSchema,
    status: 201,
    handle: (call) =>
      withTransaction(call, async (tx) => {
        const rule = await visibleAutopilot(tx, call.actor, call.params.id);
        checkRuleUnchanged(rule, call.body.expected);
        return toAutopilotRun(
          await runAutopilot(tx, rule, { source: "click", key: newUuid(tx), clickedBy: call.actor.userId }),
        );
      }),
  }),
  route({
    name: "listAutopilotRuns",
    method: "get",
    path: "/autopilots/{id}/runs",
    summary: "List the times that an autopilot fired, was skipped or was blocked, newest first",
    query: z.object(pageFields),
    reply: pageSchema(autopilotRunSchema),
    handle: ({ query, ...call }) =>
      withView(call, async (view) => {
        const { id, seq } = await visibleAutopilot(view, call.actor, call.params.id);
        const before = (await rowAtCursor(query, (last) => find(view, "firings", last)))?.seq ?? seq + 1;
        const runs = await visibleRuns(view, call.actor, { id, before, limit: query.limit + 1 });
        return pageOf(runs.map(toAutopilotRun), query);
      }),
  }),
];
