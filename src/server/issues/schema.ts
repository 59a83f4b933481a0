import { z } from "zod";
import { BLOCK_REASONS, DECISIONS, ISSUE_STATUSES, PULL_ENTRIES } from "../../store/squad-schema.js";
import { publishingSchema, pullRequestSchema, totalUsageSchema, waitingForSchema } from "../jobs/schema.js";
import { timeSchema } from "../route.js";

export const statusSchema = z.enum(ISSUE_STATUSES).meta({ id: "IssueStatus" });

export const partySchema = z
  .object({ type: z.enum(["user", "agent", "squad"]), id: z.string(), name: z.string() })
  .meta({ id: "Party" });

const authorSchema = z
  .object({ type: z.enum(["user", "agent", "autopilot", "github", "forge"]), id: z.string(), name: z.string() })
  .meta({ id: "Author" });

const triggerSchema = z
  .object({
    target: partySchema.describe('Whom it was meant for. The name is "unknown" where the reason is not_allowed.'),
    agentId: z.string().nullable().describe("For a squad, its leader; null if that is not the caller's to know."),
    outcome: z.enum(["queued", "coalesced", "deferred", "blocked"]),
    reason: z.enum(BLOCK_REASONS).optional(),
    message: z.string().optional().describe("The reason, in words."),
    jobId: z.string().optional().describe("Under /issue-jobs at once, and under /jobs once it is no longer deferred."),
    fallback: z.boolean().optional().describe("The assignee gets the comment if this agent does not answer it."),
  })
  .meta({ id: "TriggerOutcome" });

export const triggersSchema = z.array(triggerSchema);

const decisionSchema = z.object({ outcome: z.enum(DECISIONS), reason: z.string() });

const entry = z.object({
  id: z.string(),
  author: authorSchema,
  originator: z
    .union([partySchema, z.null()])
    .describe("On whose authority. null for GitHub, and after someone else's edit."),
  jobId: z.string().nullable().describe("The job that wrote it, or that it is about."),
  createdAt: timeSchema,
});

export const entrySchema = z
  .discriminatedUnion("type", [
    entry.extend({
      type: z.literal("comment"),
      body: z.string(),
      replyTo: z.string().nullable(),
      triggers: triggersSchema,
      edited: z.object({ by: authorSchema, at: timeSchema }).nullable(),
      canManage: z.boolean(),
    }),
    entry.extend({ type: z.literal("decision"), ...decisionSchema.shape }),
    entry.extend({ type: z.literal("created") }),
    entry.extend({ type: z.literal("edited"), fields: z.array(z.string()) }),
    entry.extend({ type: z.literal("assigned"), assignee: z.union([partySchema, z.null()]) }),
    entry.extend({ type: z.literal("status"), from: statusSchema, to: statusSchema }),
    entry.extend({
      type: z.literal("trigger"),
      cause: z.enum(["assignment", "report", "fallback"]).describe("report: work that a leader delegated has ended."),
      triggers: triggersSchema,
    }),
    entry.extend({ type: z.literal("applied"), files: z.number() }),
    entry.extend({
      type: z.literal("pull"),
      action: z.enum(PULL_ENTRIES),
      pullRequest: z.union([pullRequestSchema, z.null()]),
      detail: z.string().nullable(),
    }),
    entry.extend({ type: z.literal("failure"), reason: z.string() }),
    entry.extend({
      type: z.literal("dropped"),
      agent: partySchema,
      reason: z.enum([...BLOCK_REASONS, "edited", "cancelled"]),
      message: z.string(),
    }),
    entry.extend({ type: z.literal("notice"), code: z.literal("hop_limit"), message: z.string() }),
  ])
  .meta({ id: "TimelineEntry" });

export type NamedTrigger = z.infer<typeof triggerSchema>;
export type TimelineEntry = z.infer<typeof entrySchema>;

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
    projectName: z.string(),
    title: z.string(),
    status: statusSchema,
    assignee: z.union([partySchema, z.null()]),
    parentId: z.string().nullable(),
    openJobs: z.number().describe("How many of its jobs have not ended."),
    trouble: z
      .object({ kind: z.enum(["asks", "paused", "failed"]), jobId: z.string(), agentName: z.string() })
      .nullable()
      .describe("A job that waits for a person's answer, is paused, or has failed with nothing done since."),
    held: z.boolean().describe("Its assignee starts once its dependencies are in review or done."),
    attention: z
      .enum(["mention", "hop_limit", "failure", "pull_request"])
      .nullable()
      .describe("Why it was put before the caller."),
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
    pullRequest: z.union([pullRequestSchema, z.null()]),
    publishing: publishingSchema.optional(),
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

export const EXPECTED = "Fields as the caller last read them. If one has changed since, the answer is 409 conflict.";

export const changedIssueSchema = issueListingSchema.extend({ triggers: triggersSchema }).meta({ id: "ChangedIssue" });

export const postedSchema = z.object({ id: z.string(), triggers: triggersSchema }).meta({ id: "PostedComment" });

export type IssueJob = z.infer<typeof issueJobSchema>;
export type IssueListing = z.infer<typeof issueListingSchema>;
export type Issue = z.infer<typeof issueSchema>;
export type ChangedIssue = z.infer<typeof changedIssueSchema>;
