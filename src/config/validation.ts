import { z } from "zod";
import type { JsonObject } from "../types/json.js";
import { messageOf, type Place, Refusal } from "../types/refusal.js";
import { nearest } from "./near-miss.js";

export interface Problem {
  place: Place;
  line: string;
}

/** One slip in a generated file can repeat thousands of times. */
const SHOWN = 10;

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object with keys",
  record: "an object with keys",
  null: "nothing",
};

/** An object that refuses unknown keys, and says which key was probably meant. */
export function closedObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? describeUnknown(issue.keys, known) : undefined),
  }) as z.ZodObject<Shape, z.core.$strict>;
}

function describeUnknown(keys: string[], known: string[]): string {
  const guesses = keys.map((key) => nearest(key, known));
  const named = keys.map((key, at) => JSON.stringify(key) + (guesses[at] ? ` (did you mean "${guesses[at]}"?)` : ""));
  const choices = guesses.includes(undefined) ? ` The keys here are ${known.join(", ")}.` : "";
  return `unknown key${keys.length > 1 ? "s" : ""} ${named.join(", ")}.${choices}`;
}

/** One line for each problem, such as `members[1].roots: expected a list, but got text.` */
export function describeIssues(error: z.ZodError): string {
  return listProblems(problemsOf(error), (problem) => problem.line).join("\n");
}

export function listProblems(problems: Problem[], show: (problem: Problem) => string): string[] {
  const lines = problems.slice(0, SHOWN).map(show);
  return problems.length > SHOWN ? [...lines, `…and ${problems.length - SHOWN} more.`] : lines;
}

/** Unknown keys come first, since a mistyped key is also what makes the right one missing. */
export function problemsOf(error: z.ZodError): Problem[] {
  const isUnknown = (issue: z.core.$ZodIssue): number => Number(issue.code === "unrecognized_keys");
  return error.issues
    .toSorted((left, right) => isUnknown(right) - isUnknown(left))
    .map((issue) => {
      const path = issue.path.map((step) => (typeof step === "number" ? step : String(step)));
      const place = issue.code === "unrecognized_keys" ? [...path, ...issue.keys.slice(0, 1)] : path;
      return { place, line: path.length > 0 ? `${z.core.toDotPath(path)}: ${explain(issue)}` : explain(issue) };
    });
}

function explain(issue: z.core.$ZodIssue): string {
  const message = issue.message.replace(/^Invalid (input|option): /, "");
  const got = issue.code === "invalid_type" ? /received (\w+)$/.exec(message)?.[1] : undefined;
  if (issue.code !== "invalid_type" || got === undefined) return /[.?]$/.test(message) ? message : `${message}.`;

  const wanted = KINDS[issue.expected] ?? issue.expected;
  if (got === "undefined") return `missing. Give ${wanted}.`;
  const mismatch = `expected ${wanted}, but got ${KINDS[got] ?? got}.`;
  if (issue.expected === "array" && got !== "null") return `${mismatch} Put it in [square brackets].`;
  if (issue.expected === "string" && got !== "null" && got !== "array") return `${mismatch} Put it in quotes.`;
  return mismatch;
}

/** What is wrong with a task's `output`; empty if it fits the schema. */
export function checkOutput(schema: JsonObject, value: unknown): string[] {
  const result = compileOutputSchema(schema).safeParse(value);
  return result.success ? [] : listProblems(problemsOf(result.error), (problem) => problem.line);
}

export function compileOutputSchema(schema: JsonObject, place?: Place): z.ZodType {
  const unusable = (reason: string): Refusal =>
    new Refusal(
      "bad_output_schema",
      `output_schema is not a usable JSON Schema: ${reason}. Write one like {"type": "object", "properties": {"count": {"type": "number"}}, "required": ["count"]}.`,
      place,
    );

  // A sample such as {"count": "number"} is a valid schema that accepts anything.
  if (!["type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"].some((keyword) => keyword in schema)) {
    throw unusable('it has no "type"');
  }
  try {
    // A registry of its own, or zod's global one would keep every schema that has an id.
    return z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema, { registry: z.registry() });
  } catch (error) {
    throw unusable(messageOf(error));
  }
}
