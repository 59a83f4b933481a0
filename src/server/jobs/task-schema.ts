import { z } from "zod";
import type { Delivery } from "../../types/delivery.js";
import type { Json } from "../../types/json.js";
import type { TaskRecord } from "../../types/status.js";
import type { WaitingFor } from "../../types/task.js";
import { timeSchema } from "../fields.js";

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
    z.object({ kind: z.literal("lock"), holder: z.string() }),
    z.object({ kind: z.literal("children"), tasks: texts }),
    z.object({ kind: z.literal("worker"), reason: z.string() }),
  ])
  .meta({ id: "WaitingFor" });

const checkSchema = z.object({
  command: z.string(),
  setBy: z.enum(["person", "delegator", "author"]),
  passed: z.boolean(),
  exitCode: z.number().nullable(),
  output: z.string(),
  durationMs: z.number(),
});

const deliverySchema: z.ZodType<Delivery> = z
  .object({
    version: z.number(),
    summary: z.string(),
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
    review: z.object({ accept: z.boolean(), reason: z.string() }).nullable(),
    changedPaths: texts.describe("What the host saw change, whatever `paths` claims."),
    at: timeSchema,
  })
  .meta({ id: "Delivery" });

export const taskSchema: z.ZodType<TaskRecord> = z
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
