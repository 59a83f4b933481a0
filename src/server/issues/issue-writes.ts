import { z } from "zod";
import { closedObject } from "../../config/issues.js";
import { recordDecision } from "../../issues/decision.js";
import {
  bodyField,
  commentField,
  dependenciesField,
  idField,
  partyField,
  reasonField,
  titleField,
} from "../../issues/fields.js";
import { changeIssue, createIssue } from "../../issues/issues.js";
import { issueNamed } from "../../issues/queries.js";
import { createAsAgent, quickCreate } from "../../issues/quick-create.js";
import { checkActsOn, principalOf } from "../../issues/speaker.js";
import { moveAsAgent } from "../../issues/status.js";
import { dismiss } from "../../issues/timeline.js";
import { stopRun } from "../../kernel/commands/finish.js";
import { DECISIONS } from "../../store/squad-schema.js";
import { Refusal } from "../../types/refusal.js";
import { doneSchema, projectField } from "../fields.js";
import { route } from "../route.js";
import { withTransaction } from "./call.js";
import { toChanged } from "./issue-records.js";
import { budgetFields, changedIssueSchema } from "./issue-schema.js";
import { statusSchema } from "./timeline-schema.js";

const issueFields = {
  title: titleField.optional(),
  body: bodyField.optional(),
  status: statusSchema.optional(),
  assignee: partyField.nullable().optional(),
  dependsOn: dependenciesField.optional(),
  budget: closedObject(budgetFields).optional(),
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
  body: closedObject(issueFields),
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

export const issueWrites = [addIssue, addQuickly, editIssue, dismissIssue, addDecision];
