import { z } from "zod";
import type { JsonObject } from "../types/json.js";
import { messageOf, type Place, Refusal } from "../types/refusal.js";
import { listProblems, problemsOf } from "./validation.js";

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
