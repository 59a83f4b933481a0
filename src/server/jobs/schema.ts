import { z } from "zod";
import type { Delivery } from "../../types/delivery.js";
import type { Json } from "../../types/json.js";
import type { ApprovalRecord, Diff, JobStatus, MemberRecord, RunRecord, TaskRecord } from "../../types/status.js";
import type { WaitingFor } from "../../types/task.js";
import { timeSchema } from "../route.js";

export const texts = z.array(z.string());
export const jsonSchema = z.unknown() as z.ZodType<Json>;
export const riskSchema = z.enum(["D1", "D2", "D3"]);
export const verdictSchema = z.enum(["accepted", "revise", "rejected"]);
export const taskKindSchema = z.enum(["root", "team", "subagent", "review"]);
export const failureSchema = z.object({ code: z.string(), message: z.string() });

export const taskStatusSchema = z
  .enum(["pending", "blocked", "claimable", "in_progress", "completed", "stale", "failed", "cancelled"])
  .meta({ id: "TaskStatus" });

export const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number(),
  costUsd: z.number().nullable().describe("null: no price is known."),
});
export const totalUsageSchema = usageSchema.extend({ tokens: z.number() }).meta({ id: "Usage" });

export const waitingForSchema: z.ZodType<WaitingFor> = z
  .union([
    z.object({ kind: z.literal("dependency"), tasks: texts }),
    z.object({ kind: z.literal("reply"), from: z.string() }),
    z.object({ kind: z.literal("approval"), id: z.string() }),
    z.object({ kind: z.literal("person"), reason: z.string(), id: z.string().optional() }),
    z.object({ kind: z.literal("budget"), reason: z.string() }),
    z.object({ kind: z.literal("retry"), at: timeSchema, reason: z.string() }),
    z.object({
      kind: z.literal("lock"),
      holder: z.string(),
      paused: z.literal(true).optional().describe("Set if the holder is a job that waits for a person."),
    }),
    z.object({ kind: z.literal("children"), tasks: texts }),
    z.object({ kind: z.literal("worker"), reason: z.string() }),
  ])
  .meta({ id: "WaitingFor" });

export const filesSchema = z.enum(["applied", "undone"]).nullable();

export const checkSchema = z.object({
  command: z.string(),
  setBy: z.enum(["person", "delegator", "author"]),
  passed: z.boolean(),
  exitCode: z.number().nullable(),
  output: z.string(),
  durationMs: z.number(),
  failedBefore: z.boolean().optional().describe("It already failed on the person's files before the job."),
});

const deliverySchema: z.ZodType<Delivery> = z
  .object({
    version: z.number(),
    turn: z.number().optional().describe("In a job's own delivery: its turn, if that differs from its version."),
    summary: z.string(),
    title: z.string().optional().describe("One line, for a commit or a pull request."),
    paths: texts,
    output: jsonSchema.optional(),
    skipped: texts,
    inputs: z.record(z.string(), z.number()).describe("The version of each dependency that it was built on."),
    verdict: verdictSchema,
    findings: texts,
    risk: riskSchema,
    riskReasons: texts,
    checked: z.boolean().describe("A check that someone other than the author set has passed."),
    checks: z.array(checkSchema),
    rechecks: z
      .array(checkSchema.extend({ task: z.string() }))
      .optional()
      .describe("In a job's own delivery: the checks of its team's tasks that were run again on the final files."),
    review: z.object({ accept: z.boolean(), reason: z.string() }).nullable(),
    commit: z.string().optional().describe("In an accepted attempt: the commit that holds its work."),
    picked: z
      .object({ task: z.string(), reason: z.string() })
      .optional()
      .describe("In the delivery of a job with attempts: the one that became its result."),
    changedPaths: texts.describe("What the host saw change, whatever `paths` claims."),
    at: timeSchema,
  })
  .meta({ id: "Delivery" });

const taskSchema: z.ZodType<TaskRecord> = z
  .object({
    name: z.string(),
    kind: taskKindSchema,
    parent: z.string().nullable(),
    status: taskStatusSchema,
    version: z.number(),
    owner: z.string().nullable(),
    dependsOn: texts,
    goal: z.string(),
    roots: texts,
    criteria: texts,
    checks: texts,
    risk: riskSchema.nullable(),
    apart: z
      .literal(true)
      .optional()
      .describe("Set for an attempt: its work stays on its own branch unless it is picked."),
    failure: failureSchema.nullable(),
    cancelReason: z.string().nullable(),
    waitingFor: z.union([waitingForSchema, z.null()]),
    deliveries: z.array(deliverySchema),
    usage: totalUsageSchema,
    steps: z.number(),
    contextTokens: z.number(),
    conflicts: z.number(),
    createdAt: timeSchema,
    startedAt: timeSchema.nullable(),
    firstActivityAt: timeSchema.nullable(),
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: "Task" });

export const jobIssueSchema = z.object({
  number: z.number(),
  rootNumber: z.number().describe("The issue at the top of its family, which holds the budget."),
  agentName: z.string(),
});

export type JobIssue = z.infer<typeof jobIssueSchema>;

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
    choices: texts.optional().describe("Set if it asks for one of these attempts to be picked."),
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
  files: filesSchema.describe("Whether its changes have been applied or undone since it ended."),
  conversation: z.literal(true).optional().describe("Set if a person talks with it turn by turn."),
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

export const pullRequestSchema = z
  .object({ number: z.number(), url: z.string(), state: z.enum(["open", "merged", "closed"]), draft: z.boolean() })
  .meta({ id: "PullRequest" });

export const publishingSchema = z
  .object({
    state: z
      .enum(["pending", "watching", "stopped"])
      .describe("`pending`: work is to be pushed. `stopped`: it needs a person."),
    reason: z.string().nullable().describe("Why it has stopped, or waits for the forge."),
  })
  .meta({ id: "Publishing" });

export const jobListingSchema = z
  .object({
    ...jobFields,
    failure: failureSchema.nullable(),
    heldUpBy: z.string().nullable().describe("The job that has the folder which this one needs."),
    publishing: publishingSchema.optional(),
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
    pullRequest: z.union([pullRequestSchema, z.null()]),
    publishing: publishingSchema.optional(),
    folder: z.string(),
    planning: z.literal(true).optional().describe("Set while nothing may be written until a plan is approved."),
    background: z
      .array(
        z.object({ name: z.string(), member: z.string(), command: z.string(), log: z.string(), startedAt: z.number() }),
      )
      .optional()
      .describe("The commands that are running in the background, if there are any."),
    seq: z.number().describe("The last event that this record reflects."),
    tasks: z.array(taskSchema),
    members: z.array(memberSchema),
    runs: z.array(runSchema),
    approvals: z.array(approvalSchema),
  })
  .meta({ id: "Job" }) satisfies z.ZodType<JobStatus>;

export const diffSchema: z.ZodType<Diff> = z
  .object({
    paths: texts,
    patch: z.string(),
    turn: z.number().optional().describe("The turn whose changes these are, if one was asked for."),
    unaccepted: z
      .array(z.object({ task: z.string(), status: taskStatusSchema, paths: texts }))
      .optional()
      .describe("The tasks whose work in the patch has not been accepted."),
    ignored: texts.optional().describe("The person's ignored files that it changed or deleted."),
  })
  .meta({ id: "Diff" });

export const uploadsSchema = z
  .array(z.object({ name: z.string().min(1).max(1000), data: z.base64().describe("Its content, in base64.") }))
  .optional()
  .describe("Images or text files for the member to see.");

export const turnSchema = z
  .union([z.literal("last"), z.coerce.number<number>().int().positive()])
  .optional()
  .describe("Only this turn's changes. `last` is the newest turn whose changes are in place.");
