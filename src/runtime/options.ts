import { z } from "zod";
import type { MusterOptions, StartOptions } from "../api.js";
import { attemptsSchema, escalateSchema, pickSchema } from "../config/contenders.js";
import { closedObject, describeIssues } from "../config/validation.js";
import { workspaceTools } from "../tools/workspace-tools.js";
import type { JsonObject } from "../types/json.js";
import { Refusal } from "../types/refusal.js";

// No compiler stands behind a JavaScript caller, and a slip such as `check` would give a job that nothing checks.

const text = z.string().optional();
const judgedLater = z.unknown().optional();
const callable = z.custom((value) => typeof value === "function", "expected a function");

const startSchema = closedObject({
  goal: text,
  plan: judgedLater,
  checks: z.array(z.string()).optional(),
  outputSchema: z.looseObject({}).optional(),
  solo: z.boolean().optional(),
  readOnly: z.boolean().optional(),
  planFirst: z.boolean().optional(),
  conversation: z.boolean().optional(),
  attempts: attemptsSchema.optional(),
  pick: pickSchema.optional(),
  escalate: escalateSchema.optional(),
  attach: z.array(z.union([z.string(), closedObject({ name: z.string(), data: z.base64() })])).optional(),
  profile: text,
  runner: z.enum(["claude", "codex", "opencode", "gemini"]).optional(),
  isolation: z.enum(["shared", "worktree"]).optional(),
  backend: z.enum(["auto", "in-process", "tmux", "iterm2"]).optional(),
  pullRequest: z.boolean().optional(),
  watch: z.boolean().optional(),
  issue: z.union([z.number(), z.string()]).optional(),
  key: text,
  maxTokens: judgedLater,
  maxCostUsd: judgedLater,
  maxTimeMs: judgedLater,
  maxRuns: judgedLater,
  concurrency: judgedLater,
} satisfies Record<keyof StartOptions, z.ZodType>);

const toolSchema = z.looseObject({
  description: z.string(),
  inputSchema: z.looseObject({}),
  effect: z.enum(["read", "idempotent", "write"]),
  execute: callable,
});

const ownSchema = z.object({
  model: z
    .custom((value) => ["string", "object"].includes(typeof value), "expected provider/id, or a language model")
    .optional(),
  tools: z.record(z.string(), toolSchema).optional(),
  runners: z.record(z.string(), callable).optional(),
  approve: z.enum(["ask", "all", "none"]).optional(),
});

/** What every provider takes as a tool's name. */
const TOOL_NAME = /^[\w-]{1,64}$/;
const TAKEN = [...workspaceTools.map(({ name }) => name), "complete", "fail", "task"];

/** Checks what `openMuster` and `start` were given. A zod schema for the output becomes one that can be stored. */
export function checkOptions(own: MusterOptions, given: StartOptions): StartOptions & { outputSchema?: JsonObject } {
  check("openMuster", ownSchema, own);
  const unfit = Object.keys(own.tools ?? {}).find((name) => !TOOL_NAME.test(name) || TAKEN.includes(name));
  if (unfit !== undefined) {
    const advice = `Use up to 64 letters, digits, _ and -, and none of ${TAKEN.join(", ")}.`;
    throw new Refusal("bad_options", `openMuster(): a tool cannot be named ${JSON.stringify(unfit)}. ${advice}`);
  }
  check("start", startSchema, given);
  const schema: unknown = given.outputSchema;
  const json = schema instanceof z.ZodType ? z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) : schema;
  return { ...given, outputSchema: json as JsonObject | undefined };
}

function check(method: string, schema: z.ZodType, value: unknown): void {
  const { error } = schema.safeParse(value);
  if (error) throw new Refusal("bad_options", `${method}(): ${describeIssues(error)}`);
}
