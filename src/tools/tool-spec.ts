import { z } from "zod";
import type { Json, JsonObject } from "../nouns/json.js";
import { messageOf, Refusal } from "../nouns/refusal.js";
import type { ToolSpec, Tool as WholeTool } from "./tool.js";

type Tool = Pick<WholeTool, "name" | "description" | "schema" | "inputSchema">;

const MAX_FAULTS = 8;
const specs = new WeakMap<Tool, ToolSpec>();

/** What a model is shown of a tool. */
export function specOf(tool: Tool): ToolSpec {
  let spec = specs.get(tool);
  if (!spec) {
    const { $schema: _, ...schema } = tool.inputSchema ?? schemaOf(tool.schema);
    // OpenAI wants `properties` even where there are none.
    spec = {
      name: tool.name,
      description: tool.description,
      inputSchema: { type: "object", properties: {}, ...schema },
    };
    specs.set(tool, spec);
  }
  return spec;
}

function schemaOf(schema: z.ZodType): JsonObject {
  return z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    // zod's own bounds and key types say nothing, and not every provider takes them.
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      delete jsonSchema.propertyNames;
    },
  }) as JsonObject;
}

/** A call's arguments, checked against the tool's schema. `args` is a string where the provider could not parse it. */
export function parseArgs(tool: Tool, args: Json): unknown {
  const value = structuredClone((typeof args === "string" ? parseText(tool, args) : args) ?? {});
  let result = tool.schema.safeParse(value);
  while (result.error && dropNulls(value, result.error.issues)) result = tool.schema.safeParse(value);
  if (result.success) return result.data;

  const faults = result.error.issues.slice(0, MAX_FAULTS).map((issue) => {
    const fault = at(value, issue.path) === undefined ? "it is missing" : issue.message;
    return `- ${z.core.toDotPath(issue.path) || "the arguments"}: ${fault}`;
  });
  throw new Refusal("bad_arguments", [`${tool.name} got bad arguments:`, ...faults, advice(tool)].join("\n"));
}

function parseText(tool: Tool, text: string): Json {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    const fault = `The arguments of ${tool.name} are not valid JSON (${messageOf(error)}).`;
    throw new Refusal("bad_arguments", `${fault} ${advice(tool)}`);
  }
}

function advice(tool: Tool): string {
  const { properties, required } = specOf(tool).inputSchema as { properties: JsonObject; required?: string[] };
  const names = Object.keys(properties).map((name) => (required?.includes(name) ? name : `${name} (optional)`));
  return `Call it again with one JSON object that has ${names.join(", ") || "no keys"}.`;
}

/** Models send `null` for an argument that they mean to leave out. A `null` that the schema takes is kept. */
function dropNulls(value: unknown, issues: z.core.$ZodIssue[]): boolean {
  const paths = issues.flatMap((issue) =>
    issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path],
  );
  const nulls = paths.filter((path) => typeof path.at(-1) === "string" && at(value, path) === null);
  for (const path of nulls) Reflect.deleteProperty(at(value, path.slice(0, -1)) as object, path.at(-1) as string);
  return nulls.length > 0;
}

function at(value: unknown, path: PropertyKey[]): unknown {
  return path.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | null | undefined)?.[key], value);
}
