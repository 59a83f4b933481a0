import { z } from "zod";
import { timeSchema } from "../fields.js";
import { totalUsageSchema, waitingForSchema } from "../jobs/task-schema.js";
import {
  authorSchema,
  decisionSchema,
  entrySchema,
  partySchema,
  statusSchema,
  triggersSchema,
} from "./timeline-schema.js";

export const issueJobSchema = z
  .object({
    id: z.string().describe("Also its id under /jobs, which answers 404 job_deferred while it is deferred."),
    issueId: z.string().nullable().describe("null until a quick create has written its issue."),
    agentId: z.string(),
    agentName: z.string(),
    squadId: z.string().nullable(),
    isLeader: z.boolean(),
    originatorId: z.string(),
    autopilotId: z.string().nullable(),
    status: z.enum(["deferred", "queued", "in_progress", "completed", "failed", "cancelled"]),
    paused: z.union([waitingForSchema, z.null()]).describe("Set while it needs a person."),
    commentIds: z.array(z.string()).describe("The comments that it was given."),
    decision: decisionSchema.nullable(),
    createdAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: "IssueJob" });

export const issueListingSchema = z
  .object({
    id: z.string(),
    number: z.number(),
    projectId: z.string(),
    title: z.string(),
    status: statusSchema,
    assignee: z.union([partySchema, z.null()]),
    parentId: z.string().nullable(),
    openJobs: z.number().describe("How many of its jobs have not ended."),
    held: z.boolean().describe("Its assignee starts once its dependencies are in review or done."),
    attention: z.enum(["mention", "hop_limit", "failure"]).nullable().describe("Why it was put before the caller."),
    canManage: z.boolean().describe("Whether the caller may change its text, dependencies and budget."),
    createdAt: timeSchema,
    updatedAt: timeSchema,
  })
  .meta({ id: "IssueListing" });

export const budgetFields = {
  maxTokens: z.number().int().positive().optional(),
  maxCostUsd: z.number().positive().optional(),
};

export const issueSchema = issueListingSchema
  .extend({
    body: z.string(),
    author: authorSchema,
    originatorId: z.string(),
    branch: z.string().nullable().describe("Shared with its parent and children, as are the budget and the usage."),
    budget: z.object(budgetFields),
    usage: totalUsageSchema,
    parent: z.union([issueListingSchema, z.null()]),
    children: z.array(issueListingSchema),
    dependsOn: z.array(z.string()),
    dependencies: z.array(issueListingSchema),
    timeline: z.array(entrySchema),
    jobs: z.array(issueJobSchema),
  })
  .meta({ id: "Issue" });

export const changedIssueSchema = issueListingSchema.extend({ triggers: triggersSchema }).meta({ id: "ChangedIssue" });

export const postedSchema = z.object({ id: z.string(), triggers: triggersSchema }).meta({ id: "PostedComment" });

export type IssueJob = z.infer<typeof issueJobSchema>;
export type IssueListing = z.infer<typeof issueListingSchema>;
export type Issue = z.infer<typeof issueSchema>;
export type ChangedIssue = z.infer<typeof changedIssueSchema>;
