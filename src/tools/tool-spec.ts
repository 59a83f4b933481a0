import { z } from "zod";
import { nearest } from "../config/near-miss.js";
import { isObject, type Json, type JsonObject } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { head } from "../types/text.js";
import { translate } from "./aliases.js";
import { type Coercion, coerce, type Schema, valueAt, withOwnKeys } from "./coerce.js";
import type { ToolSpec, Tool as WholeTool } from "./tool.js";

type Tool = Pick<WholeTool, "name" | "description" | "schema" | "inputSchema" | "origin">;

const MAX_FAULTS = 8;
const specs = new WeakMap<Tool, ToolSpec>();
const schemas = new WeakMap<z.ZodType, JsonObject>();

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
  const known = schemas.get(schema);
  if (known) return known;
  const made = z.toJSONSchema(schema, {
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
  schemas.set(schema, made);
  return made;
}

export interface Understood {
  /** The arguments in the tool's own terms. This is what a person approves. */
  args: JsonObject;
  /** The same, as the tool's schema gives them to `run`. */
  parsed: unknown;
  /** The keys that a workspace tool does not have. */
  ignored: string[];
}

/** A call's arguments, checked against the tool's schema. `args` is a string where the provider could not parse it. */
export function parseArgs(tool: Tool, args: Json): unknown {
  return understand(tool, args).parsed;
}

/** Reads arguments as plainly meant, or refuses them. A function's are taken as they are, less any extra keys. */
export function understand(tool: Tool, given: Json, isFromFunction = false): Understood {
  const isForeign = tool.origin === "foreign";
  const root = { type: "object", ...((isForeign && tool.inputSchema) || schemaOf(tool.schema)) } as Schema;
  const pass: Coercion = { root, isForeign, unknown: [], faults: [] };
  let value = objectOf(tool, given);
  // `complete` takes a `title`, though nothing may use it.
  const isDropped = (key: string): boolean =>
    !Object.hasOwn(root.properties ?? {}, key) && (isFromFunction || (tool.name === "complete" && key === "title"));
  value = Object.fromEntries(Object.entries(value).filter(([key]) => !isDropped(key)));
  if (tool.origin === "workspace") value = translate(tool.name, withOwnKeys(value, root, [], pass));
  const args = coerce(value, root, [], pass) as JsonObject;
  if (isFromFunction) for (const [key, exact] of Object.entries(value)) if (exact !== null) args[key] = exact;

  const result = tool.schema.safeParse(structuredClone(args));
  const nameOf = (path: PropertyKey[]): string => head(z.core.toDotPath(path), 80) || "the arguments";
  const refused = tool.origin === "workspace" && result.success ? [] : pass.unknown;
  const faults = [
    ...pass.faults,
    ...refused.map(({ path, known }) => {
      const near = nearest(`${path.at(-1)}`, known);
      return `${nameOf(path)}: there is no such key. ${near ? `Did you mean ${near}?` : `Known: ${known.join(", ") || "none"}.`}`;
    }),
    ...(result.error?.issues ?? []).map(
      ({ path, message }) => `${nameOf(path)}: ${valueAt(args, path) === undefined ? "it is missing" : message}`,
    ),
  ];
  if (faults.length === 0) return { args, parsed: result.data, ignored: pass.unknown.map(({ path }) => nameOf(path)) };
  const list = faults.slice(0, MAX_FAULTS).map((fault) => `- ${fault}`);
  throw new Refusal("bad_arguments", [`${tool.name} got bad arguments:`, ...list, advice(tool)].join("\n"));
}

function objectOf(tool: Tool, given: Json): JsonObject {
  const refusal = (fault: string): Refusal =>
    new Refusal("bad_arguments", `The arguments of ${tool.name} are ${fault}. ${advice(tool)}`);
  let value = given;
  try {
    while (typeof value === "string") value = JSON.parse(value.trim() || "{}");
  } catch (error) {
    throw refusal(`not valid JSON (${messageOf(error)})`);
  }
  if (value !== null && !isObject(value)) throw refusal("not an object");
  return value ?? {};
}

function advice(tool: Tool): string {
  const { properties, required } = specOf(tool).inputSchema as { properties: JsonObject; required?: string[] };
  const names = Object.keys(properties).map((name) => (required?.includes(name) ? name : `${name} (optional)`));
  return `Call it again with one JSON object that has ${names.join(", ") || "no keys"}.`;
}
