import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { foldName, nearest } from "../config/near-miss.js";
import { checkOutput } from "../config/validation.js";
import { isObject, type Json, type JsonObject } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { head } from "../types/text.js";
import type { ToolSpec, Tool as WholeTool } from "./tool.js";

type Tool = Pick<WholeTool, "name" | "description" | "schema" | "inputSchema" | "origin" | "translate">;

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
  if (tool.translate) value = tool.translate(withOwnKeys(value, root, [], pass));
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

/** An output as its task's schema wants it. Models send JSON in a string, or wrap what is no object in one. */
export function outputFor(given: Json | undefined, schema: JsonObject | undefined): Json | undefined {
  if (!schema || given === undefined) return given;
  const readings = [given];
  try {
    if (typeof given === "string") readings.push(JSON.parse(given));
  } catch {}
  const last = readings.at(-1);
  const [only, ...more] = last && typeof last === "object" && !Array.isArray(last) ? Object.values(last) : [];
  if (only !== undefined && more.length === 0 && schema.type !== "object") readings.push(only);
  const fitting = readings.findIndex((each) => checkOutput(schema, each).length === 0);
  return fitting < 0 ? last : readings[fitting];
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

/** As much of a JSON Schema as tells what a value should be. */
interface Schema {
  type?: string | string[];
  nullable?: boolean;
  enum?: Json[];
  const?: Json;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  $ref?: string;
}

type Path = (string | number)[];

/** One pass over a call's arguments, and what it found. */
interface Coercion {
  root: Schema;
  /** The tool was defined elsewhere, so a key that its schema does not name may mean something to it. */
  isForeign: boolean;
  /** The keys that were taken out, each with those that are known in its place. */
  unknown: { path: Path; known: string[] }[];
  faults: string[];
}

/** A schema may refer to itself. */
const MAX_DEPTH = 8;

/** Gives a value the form that its schema wants, where that is plain. The rest is left for validation to refuse. */
function coerce(given: Json, schema: Schema | undefined, path: Path, pass: Coercion): Json {
  const choices = choicesOf(schema, pass.root);
  if (!choices) return given;
  const fitting = (value: Json): Schema[] => choices.filter((choice) => takes(choice, value));
  const value = [given, ...readingsOf(given)].find((each) => fitting(each).length > 0) ?? null;
  const [choice, ...others] = fitting(value);
  // Only `null` fits, or nothing does.
  if (value === null) return [given, ...readingsOf(given)].includes(null) ? null : given;

  if (typeof value === "string") {
    const names = fitting(value).map((each) => each.enum ?? (each.const === undefined ? [value] : [each.const]));
    return respelled(value, names.flat().map(String)) ?? value;
  }
  if (!choice || others.length > 0) return value;
  if (Array.isArray(value)) return value.map((item, index) => coerce(item, choice.items, [...path, index], pass));
  return isObject(value) ? coerceObject(value, choice, path, pass) : value;
}

function coerceObject(given: JsonObject, schema: Schema, path: Path, pass: Coercion): JsonObject {
  const { properties, additionalProperties: rest } = schema;
  const entries = Object.entries(withOwnKeys(given, schema, path, pass)).flatMap(([key, raw = null]) => {
    const isKnown = Object.hasOwn(properties ?? {}, key);
    if (!isKnown && properties && !rest) {
      if (pass.isForeign && (raw !== null || rest !== false)) return [[key, raw]];
      if (raw === null) return [];
      pass.unknown.push({ path: [...path, key], known: Object.keys(properties) });
      return [];
    }
    const inner = isKnown ? properties?.[key] : (rest as Schema | undefined);
    const value = coerce(raw, inner, [...path, key], pass);
    // Models send `null` for what they mean to leave out. A `null` that the schema takes is kept.
    return value === null && choicesOf(inner, pass.root)?.every((each) => !takes(each, null)) ? [] : [[key, value]];
  });
  return Object.fromEntries(entries);
}

/** The object with its keys named as the schema names them. */
function withOwnKeys(given: JsonObject, schema: Schema, path: Path, pass: Coercion): JsonObject {
  const keys = Object.keys(schema.properties ?? {});
  const open = pass.isForeign ? keys.filter((key) => (given[key] ?? null) === null) : keys;
  const needed = pass.isForeign ? open.filter((key) => schema.required?.includes(key)) : open;
  const named = new Map<string, { key: string; value: Json }>();
  for (const [key, value = null] of Object.entries(given)) {
    const meant = respelled(key, schema.additionalProperties ? needed : open) ?? keyMeant(key, needed);
    const name = keys.includes(key) ? key : (meant ?? key);
    const earlier = named.get(name);
    if (!earlier || earlier.value === null) named.set(name, { key, value });
    else if (value !== null && !isDeepStrictEqual(earlier.value, value)) {
      const fault = `it is given twice, as ${earlier.key} and ${key}, and they differ. Give only ${name}.`;
      pass.faults.push(`${z.core.toDotPath([...path, name])}: ${fault}`);
    }
  }
  return Object.fromEntries([...named].map(([name, { value }]) => [name, value]));
}

/** What else a value may stand for, the likeliest first. */
function readingsOf(value: Json): Json[] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.length === 1 && typeof value[0] === "string" ? value : [];
  if (typeof value === "object") return [[value]];
  if (typeof value === "boolean") return [`${value}`];
  // The digits of any other number may have been lost on the way.
  if (typeof value === "number") return Number.isSafeInteger(value) ? [`${value}`, [value]] : [[value]];
  const text = value.trim();
  if (text === "") return [[], null];
  try {
    const parsed: Json = JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
    if (typeof parsed === "object") return [parsed, ...readingsOf(parsed)];
    if (typeof parsed === "string") return /^\s*[[{]/.test(parsed) ? readingsOf(parsed) : [[value]];
    return Math.abs(Number(parsed)) <= Number.MAX_SAFE_INTEGER ? [parsed, [value]] : [[value]];
  } catch {
    // A list that is written badly is not one item. `[ "$a" = b ]` is a command.
    return /^\[(\n\s*)?["'{]/.test(text) ? [] : [[value]];
  }
}

/** The typed schemas of which a value must fit one, or nothing if any value may do. */
function choicesOf(schema: Schema | undefined, root: Schema, depth = 0): Schema[] | undefined {
  if (typeof schema !== "object" || schema === null || depth > MAX_DEPTH) return undefined;
  if (schema.type) return [schema];
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (Array.isArray(values)) return [{ ...schema, type: values.map(typeOf) }];
  const target = typeof schema.$ref === "string" && [valueAt(root, schema.$ref.split("/").slice(1)) as Schema];
  const branches = target || (schema.anyOf ?? schema.oneOf ?? (schema.allOf?.length === 1 && schema.allOf));
  if (!Array.isArray(branches)) return undefined;
  const choices = branches.map((branch) => choicesOf(branch, root, depth + 1));
  return choices.every((each) => each !== undefined) ? choices.flat() : undefined;
}

function takes({ type, nullable }: Schema, value: Json): boolean {
  const types = [type, nullable && "null"].flat();
  return types.includes(typeOf(value)) || (typeof value === "number" && types.includes("integer"));
}

function typeOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

function valueAt(value: unknown, path: PropertyKey[]): unknown {
  return path.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | null | undefined)?.[key], value);
}

// Models use the names of the agents that they were trained with. All names here are as `foldName` gives them.

const TOOLS = aliases({
  read: "readfile viewfile view cat ls list listdir listdirectory",
  write: "writefile writetofile createfile",
  edit: "editfile multiedit strreplace replace",
  bash: "shell sh exec execcommand executecommand executebash runcommand runshellcommand shellcommand",
  grep: "rg ripgrep grepsearch searchfilecontent",
  find: "glob findfiles",
  fetch: "webfetch fetchurl",
  task: "agent",
});

const KEYS = aliases({
  path: "filepath file filename absolutepath targetfile dirpath directory dir folder",
  content: "contents filetext text",
  old_text: "oldstring oldstr old",
  new_text: "newstring newstr new",
  replace_all: "allowmultiple",
  offset: "startline linestart",
  command: "cmd",
  pattern: "query regex",
  glob: "include includepattern filepattern",
  context: "contextlines",
  goal: "prompt",
  profile: "subagenttype",
  background: "runinbackground isbackground",
  text: "message",
  to: "recipient",
});

function aliases(table: Record<string, string>): Map<string, string> {
  return new Map(Object.entries(table).flatMap(([name, others]) => others.split(" ").map((other) => [other, name])));
}

/** The one of `names` that is `given` in another spelling. */
function respelled(given: string, names: readonly string[]): string | undefined {
  const same = names.includes(given) ? [given] : names.filter((name) => foldName(name) === foldName(given));
  return same.length === 1 ? same[0] : undefined;
}

/** Which of these tools a call means. */
export function toolMeant(given: string, names: readonly string[]): string | undefined {
  if (names.includes(given)) return given;
  // Some chat templates leave their namespace or a control token on the name.
  const bare = given.replace(/^(functions|default_api)[.:]|^mcp__muster__|<\|.*/gs, "");
  return respelled(bare, names) ?? names.find((name) => name === TOOLS.get(foldName(bare)));
}

/** Which of these keys another agent calls `given`. */
function keyMeant(given: string, keys: readonly string[]): string | undefined {
  return keys.find((key) => key === KEYS.get(foldName(given)));
}
