import { z } from "zod";
import { BLOCK_REASONS, DECISIONS, ISSUE_STATUSES } from "../../store/squad-schema.js";
import { timeSchema } from "../fields.js";

export const statusSchema = z.enum(ISSUE_STATUSES).meta({ id: "IssueStatus" });

export const partySchema = z
  .object({ type: z.enum(["user", "agent", "squad"]), id: z.string(), name: z.string() })
  .meta({ id: "Party" });

export const authorSchema = z
  .object({ type: z.enum(["user", "agent", "autopilot", "github"]), id: z.string(), name: z.string() })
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

export const decisionSchema = z.object({ outcome: z.enum(DECISIONS), reason: z.string() });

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
