import { posix } from "node:path";
import { z } from "zod";
import type { Assignment, Check } from "../types/assignment.js";
import type { JsonObject } from "../types/json.js";
import { type Place, Refusal } from "../types/refusal.js";
import { attemptsSchema, escalateSchema, pickSchema } from "./contenders.js";
import { toDocument, validate } from "./document.js";
import { readText } from "./files.js";
import type { Limits } from "./settings.js";
import { closedObject, compileOutputSchema, describeIssues, problemsOf } from "./validation.js";

const texts = z.array(z.string());

export const assignmentFields = {
  goal: z.string().describe("What to do, with all the context: the agent sees none of yours."),
  roots: texts.describe('Folders or files it may write; no globs. [] is read-only, ["."] all.'),
  criteria: texts.optional().describe("What must be true of the result. Give criteria, checks or both."),
  checks: texts.optional().describe("Shell commands that must pass on delivery."),
  risk: z.enum(["D1", "D2", "D3"]).optional().describe("D3 asks for an independent review."),
  isolation: z.enum(["shared", "worktree"]).optional(),
  output_schema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema for its output."),
};

const identity = {
  name: z.string().describe("A short name, unique in the job."),
  profile: z.string().optional().describe("The profile that does the work."),
  depends_on: texts.optional().describe("Names of the tasks that must be delivered first."),
};

export const memberSchema = closedObject({
  ...identity,
  ...assignmentFields,
  goal: assignmentFields.goal.optional().describe("Its own task, with all the context needed. Omit to serve the pool."),
  roots: assignmentFields.roots.optional().describe(`Required with a goal. ${assignmentFields.roots.description}`),
});

export const poolTaskSchema = closedObject({
  ...identity,
  owner: z.string().optional().describe("The member who does it. Omit to leave it to any that is free."),
  ...assignmentFields,
});

/** With its goal forgotten, a member would join the pool and its checks would never run. */
const plannedMember = memberSchema.refine(
  ({ goal, criteria, checks, output_schema }) =>
    goal !== undefined || !(criteria?.length || checks?.length || output_schema),
  { path: ["goal"], error: "missing. Give this member a goal, or remove its assignment so that it serves the pool." },
);

export const planSchema = closedObject({
  $schema: z.string().optional().describe("For editors; Muster ignores it."),
  goal: z.string().describe("What the whole job is for."),
  checks: texts.optional().describe("Shell commands that must pass before the job is done."),
  lead: z.boolean().optional().describe("false: no lead model runs, and the job is done when every task is."),
  attempts: attemptsSchema.optional(),
  pick: pickSchema.optional(),
  escalate: escalateSchema.optional(),
  members: z.array(plannedMember).optional().describe("The team. A member with a goal owns the task of its name."),
  tasks: z.array(poolTaskSchema).optional().describe("More tasks. Each goes to its owner, or else to any free member."),
});

export type Plan = z.infer<typeof planSchema>;
export type MemberSpec = z.infer<typeof memberSchema>;
export type TaskSpec = z.infer<typeof poolTaskSchema>;
export type AssignmentSpec = z.infer<z.ZodObject<typeof assignmentFields>>;

/** Checks a plan's shape. Its names, dependencies and cycles are the kernel's to judge. */
export function parsePlan(value: unknown): Plan {
  const result = planSchema.safeParse(value);
  if (result.success) return result.data;
  throw new Refusal("bad_plan", describeIssues(result.error), problemsOf(result.error)[0]?.place);
}

/** `place` is where the object that holds the assignment lies. */
export function toAssignment(spec: Partial<AssignmentSpec>, by: Check["by"], limits: Limits, place: Place): Assignment {
  const refusal = (code: string, key: string, text: string): Refusal => refusalAt(code, [...place, key], text);
  const { goal, roots, risk, isolation } = spec;

  if (!goal?.trim()) throw refusal("missing_goal", "goal", "missing. Say what is to be done.");
  const bytes = Buffer.byteLength(goal);
  if (bytes > limits.goalBytes) {
    const advice = "Put the detail in a file and name its path, or raise limits.goalBytes.";
    throw refusal("goal_too_long", "goal", `${bytes} bytes is over the limit of ${limits.goalBytes}. ${advice}`);
  }
  if (!roots) {
    throw refusal("missing_roots", "roots", "missing. List the folders or files it may write, or [] for read-only.");
  }

  const criteria = (spec.criteria ?? []).filter((text) => text.trim());
  const checks = (spec.checks ?? []).filter((text) => text.trim()).map((command) => ({ command, by }));
  if (criteria.length + checks.length === 0) {
    const advice = "Give criteria (what must be true), checks (commands that must pass), or both.";
    throw refusal("missing_criteria", "criteria", `nothing says how to judge the result. ${advice}`);
  }

  const outputSchema = spec.output_schema as JsonObject | undefined;
  if (outputSchema) compileOutputSchema(outputSchema, [...place, "output_schema"]);

  return {
    goal,
    roots: toRoots(roots, [...place, "roots"]),
    criteria,
    checks,
    ...(risk && { risk }),
    ...(risk && by === "person" && { leastRisk: risk }),
    ...(isolation && { isolation }),
    ...(outputSchema && { outputSchema }),
  };
}

/** Normalises roots, so that `./src/` is `src`. `place` is where the list lies. */
export function toRoots(roots: readonly string[], place: Place): string[] {
  const normalised = roots.map((typed, index) => {
    const path = typed.trim().replaceAll("\\", "/");
    const root = posix.normalize(path).replace(/\/$/, "");
    const fault = faultOf(path, root);
    if (fault) throw refusalAt("bad_root", [...place, index], `${JSON.stringify(typed)} ${fault}`);
    return root;
  });
  return [...new Set(normalised)];
}

function faultOf(path: string, root: string): string | undefined {
  if (path === "") return 'is empty. Write "." for the whole workspace, or give no roots for read-only.';
  if (/\p{Cc}/u.test(path)) return "has a control character in it. Write the path with forward slashes.";
  if (/^(\/|~(\/|$)|[a-z]:\/)/i.test(path)) return "is absolute. Give the path relative to the workspace.";
  if (root === ".." || root.startsWith("../")) return "leaves the workspace. Name a folder or file inside it.";
  // Square brackets are left alone: `app/[id]` is a real folder in many web projects.
  if (/[*?]|\{.*,.*\}/.test(path)) return "is a glob. Name the folder or file itself; a folder covers all under it.";
  return undefined;
}

function refusalAt(code: string, place: Place, text: string): Refusal {
  return new Refusal(code, `${z.core.toDotPath(place)}: ${text}`, place);
}

/** Reads a YAML or JSON plan. Its own refusals are placed already; `locate` places later ones as `file:line:col`. */
export async function readPlan(path: string, limits: Limits): Promise<{ plan: Plan; locate(place?: Place): string }> {
  const text = readText(path, limits.fileBytes);
  if (text === undefined) throw new Refusal("no_plan", `There is no plan file at ${path}. Check the path.`);
  const document = toDocument(text, path);
  return { plan: validate(document, planSchema, "bad_plan"), locate: document.locate };
}
