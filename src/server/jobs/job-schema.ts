import { z } from "zod";
import type { ApprovalRecord, JobStatus, MemberRecord, RunRecord } from "../../types/status.js";
import { timeSchema } from "../fields.js";
import { jobIssueSchema } from "./job-issue.js";
import {
  failureSchema,
  jsonSchema,
  taskSchema,
  taskStatusSchema,
  texts,
  totalUsageSchema,
  waitingForSchema,
} from "./task-schema.js";

export const isolationSchema = z.enum(["shared", "worktree"]);
export const runnerSchema = z.enum(["model", "function", "claude", "codex", "opencode", "gemini", "acp", "command"]);
export const triggerSchema = z.enum(["task", "message", "answer", "retry", "resume"]);
export const finishReasonSchema = z.enum([
  "completed",
  "failed",
  "cancelled",
  "idle",
  "waiting",
  "interrupted",
  "parked",
  "lost",
]);

export const budgetSchema = z.object({
  maxTokens: z.int().positive().optional(),
  maxCostUsd: z.number().positive().optional(),
  maxTimeMs: z.int().positive().optional(),
  maxRuns: z.int().positive().optional(),
});

const memberSchema: z.ZodType<MemberRecord> = z
  .object({
    name: z.string(),
    role: z.enum(["lead", "teammate", "subagent", "reviewer"]),
    status: z.enum(["spawning", "working", "idle", "done", "failed", "cancelled"]),
    profile: z.string(),
    runner: runnerSchema,
    model: z.string().nullable(),
    backend: z.enum(["in-process", "tmux", "iterm2"]),
    permissionMode: z.enum(["read-only", "read-write"]),
    sandbox: z.enum(["off", "auto", "required"]),
  })
  .meta({ id: "Member" });

const runSchema: z.ZodType<RunRecord> = z
  .object({
    id: z.string(),
    member: z.string(),
    task: z.string().nullable(),
    trigger: triggerSchema,
    finishReason: finishReasonSchema.nullable(),
    steps: z.number(),
    tokens: z.number(),
    costUsd: z.number().nullable(),
    startedAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: "Run" });

export const approvalSchema: z.ZodType<ApprovalRecord> = z
  .object({
    id: z.string(),
    member: z.string(),
    task: z.string().nullable(),
    tool: z.string().describe("`ask_user` is a question, which a message to the member answers."),
    args: jsonSchema,
    reason: z.string(),
    like: texts.describe("The rules that approving with `always` would add for the rest of the job."),
    deniedBefore: z.string().nullable(),
    status: z.enum(["pending", "approved", "denied", "withdrawn"]),
    answer: z.string().nullable(),
    createdAt: timeSchema,
  })
  .meta({ id: "Approval" });

const jobFields = {
  id: z.string(),
  goal: z.string(),
  dir: z.string(),
  status: taskStatusSchema,
  checked: z.boolean().describe("It has completed, and a check that someone other than its lead set has passed."),
  paused: z.union([waitingForSchema, z.null()]).describe("Set while nothing can advance until a person acts."),
  usage: totalUsageSchema,
  budget: budgetSchema,
  createdAt: timeSchema,
  endedAt: timeSchema.nullable(),
  projectId: z.string().nullable(),
  originatorId: z.string().nullable().describe("null: it was started on the host, not through a server."),
  issue: jobIssueSchema.nullable().describe("Set if it is an agent's turn on an issue."),
  canManage: z.boolean().describe("Whether the caller may approve for it, steer it and stop it."),
};

export const jobListingSchema = z
  .object({
    ...jobFields,
    failure: failureSchema.nullable(),
    progress: z
      .object({ total: z.number(), completed: z.number(), failed: z.number(), cancelled: z.number() })
      .describe("Counts the tasks under the root, or the root if it has none."),
  })
  .meta({ id: "JobListing" });

export type JobListing = z.infer<typeof jobListingSchema>;

export const jobSchema = z
  .object({
    ...jobFields,
    summary: z.string().nullable(),
    output: jsonSchema.describe("The structured result of a completed job, if it gave one."),
    isolation: isolationSchema,
    branch: z.string().nullable(),
    folder: z.string(),
    seq: z.number().describe("The last event that this record reflects."),
    tasks: z.array(taskSchema),
    members: z.array(memberSchema),
    runs: z.array(runSchema),
    approvals: z.array(approvalSchema),
  })
  .meta({ id: "Job" }) satisfies z.ZodType<JobStatus>;
