import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { checkActsOn, principalOf } from "../../issues/access.js";
import {
  bodyField,
  commentField,
  dependenciesField,
  forField,
  idField,
  partyField,
  reasonField,
  titleField,
} from "../../issues/fields.js";
import { changeIssue, createAsAgent, createIssue, quickCreate } from "../../issues/issues.js";
import { recordDecision } from "../../issues/jobs/ending.js";
import { issueNamed } from "../../issues/queries.js";
import { findIssues } from "../../issues/search.js";
import { moveAsAgent } from "../../issues/status.js";
import { dismiss } from "../../issues/timeline.js";
import { find } from "../../issues/transaction.js";
import { stopRun } from "../../kernel/commands/tasks.js";
import { projectNamed } from "../../people/projects.js";
import { DECISIONS } from "../../store/squad-schema.js";
import { Refusal } from "../../types/refusal.js";
import { pageFields, pageOf, pageSchema, rowAtCursor } from "../paging.js";
import { doneSchema, lineSchema, projectField, route } from "../route.js";
import { mapPage, toChanged, toIssue, toIssueJob, toListing, withTransaction, withView } from "./records.js";
import {
  budgetFields,
  changedIssueSchema,
  EXPECTED,
  issueJobSchema,
  issueListingSchema,
  issueSchema,
  statusSchema,
} from "./schema.js";

const listIssues = route({
  name: "listIssues",
  method: "get",
  path: "/issues",
  summary: "List issues, newest first",
  query: z.object({
    ...pageFields,
    status: statusSchema.optional(),
    assigneeId: idField.optional(),
    parentId: idField.optional(),
    project: lineSchema.optional(),
    q: z
      .string()
      .max(200)
      .optional()
      .describe("Words that are all in its title, body or comments, in any letter case."),
    attention: z.stringbool().optional().describe("true: only those that were put before the caller."),
  }),
  reply: pageSchema(issueListingSchema),
  handle: ({ query, ...call }) =>
    withView(call, async (view) => {
      const { status = "", assigneeId = "", parentId: parent, project } = query;
      const parentId = parent === undefined ? "" : (await forField(["parentId"], issueNamed(view, parent))).id;
      const projectId = project === undefined ? "" : (await projectNamed(view.session, view.workspaceId, project)).id;
      const attentionOf = query.attention ? call.actor.userId : "";
      // Issues of one millisecond keep their order only by number.
      const before = (await rowAtCursor(query, (id) => find(view, "issues", id)))?.number ?? 2 ** 31 - 1;
      const filters = { status, assigneeId, parentId, projectId, attentionOf, words: query.q ?? "" };
      return mapPage(
        pageOf(await findIssues(view, call.actor, { ...filters, before, limit: query.limit + 1 }), query),
        (issue) => toListing(view, call.actor, issue),
      );
    }),
});

const getIssue = route({
  name: "getIssue",
  method: "get",
  path: "/issues/{id}",
  summary: "Get an issue, by id or number, with its timeline and its jobs",
  runs: true,
  reply: issueSchema,
  handle: (call) =>
    withView(call, async (view) => {
      const { job } = await principalOf(view, call.actor);
      const issue = await issueNamed(view, call.params.id);
      if (!job || job.rootId === issue.rootId) return toIssue(view, call.actor, issue);
      throw new Refusal("forbidden", "A run may read only its own issue, and that issue's family.");
    }),
});

const getIssueJob = route({
  name: "getIssueJob",
  method: "get",
  path: "/issue-jobs/{id}",
  summary: "Get a job's issue, its lineage and its leader's decision",
  runs: true,
  reply: issueJobSchema,
  handle: ({ params, ...call }) =>
    withView(call, async (view) => {
      const isOwn = !call.actor.run || call.actor.run.jobId === params.id;
      const row = isOwn ? await find(view, "issueJobs", params.id) : undefined;
      const job = row && (await toIssueJob(view, call.actor, row));
      if (job) return job;
      throw new Refusal("not_found", "There is no such job on an issue. An issue lists its jobs.");
    }),
});

const issueFields = {
  title: titleField.optional(),
  body: bodyField.optional(),
  status: statusSchema.optional(),
  assignee: partyField.nullable().optional(),
  dependsOn: dependenciesField.optional(),
  budget: closedObject({ maxTokens: budgetFields.maxTokens.nullable(), maxCostUsd: budgetFields.maxCostUsd.nullable() })
    .optional()
    .describe("null removes a limit."),
};

function refuseFromRun(fields: object): void {
  const [name] = Object.entries(fields).find(([, value]) => value !== undefined) ?? [];
  if (name) throw new Refusal("forbidden", `A run's token cannot set an issue's ${name}. Leave it out.`, [name]);
}

const addIssue = route({
  name: "createIssue",
  method: "post",
  path: "/issues",
  summary: "Create an issue, and wake its assignee",
  runs: true,
  body: closedObject({ ...issueFields, title: titleField, parentId: idField.optional(), project: projectField }),
  reply: changedIssueSchema,
  status: 201,
  handle: ({ body, ...call }) =>
    withTransaction(call, async (tx) => {
      const principal = await principalOf(tx, call.actor);
      if (!principal.job) return toChanged(tx, call.actor, await createIssue(tx, principal, body));
      refuseFromRun({ status: body.status, budget: body.budget });
      return toChanged(tx, call.actor, await createAsAgent(tx, principal.job, body));
    }),
});

const addQuickly = route({
  name: "quickCreateIssue",
  method: "post",
  path: "/issues/quick",
  summary: "Have a squad's leader write an issue from one sentence",
  body: closedObject({ text: commentField, squadId: idField, project: projectField }),
  reply: z.object({ jobId: z.string().describe("/issue-jobs/{id} names the issue once it is written.") }),
  status: 202,
  handle: (call) =>
    withTransaction(call, async (tx) => ({ jobId: (await quickCreate(tx, call.actor.userId, call.body)).id })),
});

const editIssue = route({
  name: "updateIssue",
  method: "patch",
  path: "/issues/{id}",
  summary: "Move, assign or edit an issue",
  runs: true,
  body: closedObject({ ...issueFields, expected: closedObject(issueFields).optional().describe(EXPECTED) }),
  reply: changedIssueSchema,
  handle: ({ body, ...call }) =>
    withTransaction(call, async (tx) => {
      const principal = await principalOf(tx, call.actor);
      const issue = await issueNamed(tx, call.params.id);
      if (!principal.job) return toChanged(tx, call.actor, await changeIssue(tx, issue, call.actor, body));
      const { status, ...others } = body;
      checkActsOn(principal, issue);
      refuseFromRun(others);
      if (status) await moveAsAgent(tx, issue, principal, status);
      return toChanged(tx, call.actor, { issue, triggers: [] });
    }),
});

const dismissIssue = route({
  name: "dismissIssue",
  method: "post",
  path: "/issues/{id}/dismiss",
  summary: "Take an issue off the list of those that were put before the caller",
  reply: doneSchema,
  handle: (call) =>
    withTransaction(call, async (tx) => {
      await dismiss(tx, await issueNamed(tx, call.params.id), call.actor.userId);
      return {};
    }),
});

const addDecision = route({
  name: "recordDecision",
  method: "post",
  path: "/issue-jobs/{id}/decision",
  summary: "Record a leader's decision with its run's token, which ends its job",
  runs: true,
  body: closedObject({ outcome: z.enum(DECISIONS), reason: reasonField }),
  reply: doneSchema,
  handle: ({ body, ...call }) =>
    withTransaction(call, async (tx) => {
      const { job } = await principalOf(tx, call.actor);
      if (job?.id !== call.params.id) throw new Refusal("forbidden", "Only that job's own run records its decision.");
      await recordDecision(tx, job, body.outcome, body.reason);
      // The run made no call that it could return from, so it is told to end.
      const jobTx = await tx.job(job.id);
      await stopRun(jobTx, await jobTx.lead(), "completed");
      return {};
    }),
});

export const issueRoutes = [
  listIssues,
  getIssue,
  getIssueJob,
  addIssue,
  addQuickly,
  editIssue,
  dismissIssue,
  addDecision,
];
