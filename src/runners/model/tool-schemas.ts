import type { ToolSpec } from "../../tools/tool.js";
import { isObject, type Json, type JsonObject } from "../../types/json.js";
import { messageOf } from "../../types/refusal.js";
import type { Dialect } from "./dialects.js";
import { SCHEMA_NOTES } from "./prompts.js";

/** The part of JSON Schema that is left once references and `allOf` are worked in. */
interface Schema {
  type?: string;
  description?: string;
  enum?: Json[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
}

const TYPES = ["object", "array", "string", "integer", "number", "boolean", "null"];
/** The keywords that pass unchanged, if their value is of the kind that the standard names. */
const PLAIN = /^(description|format|default|m(in|ax)(imum|Length|Items)|exclusiveM(in|ax)imum)$/;
/** Within what Google's package converts. References can make a small schema grow without bound. */
const MOST_NODES = 1000;
const MOST_DEPTH = 30;

/** Tools as the provider takes them, and those that it cannot be given. */
export function adaptTools(
  specs: ToolSpec[],
  { schemas, maxTools }: Pick<Dialect, "schemas" | "maxTools">,
): { tools: ToolSpec[]; leftOut: { names: string[]; reason: string }[] } {
  const tools: ToolSpec[] = [];
  const leftOut = [];
  for (const { name, description, inputSchema } of specs) {
    try {
      tools.push({ name, description, inputSchema: adapt(inputSchema, schemas) as JsonObject });
    } catch (error) {
      leftOut.push({ names: [name], reason: messageOf(error) });
    }
  }
  const extra = tools.splice(maxTools).map(({ name }) => name);
  if (extra.length > 0) leftOut.push({ names: extra, reason: `it takes at most ${maxTools} tools` });
  return { tools, leftOut };
}

function adapt(root: JsonObject, dialect: Dialect["schemas"]): Schema {
  const whole = simplify(root);
  const objects = choicesOf(whole).filter(({ type = "object" }) => type === "object");
  if (objects.length === 0) throw new Error("its arguments are not an object");
  // No provider takes a choice at the top.
  const { enum: _, properties = {}, ...rest } = either(objects, whole.description);
  const top = { type: "object", properties, ...rest };

  const odd = dialect === "anthropic" && Object.keys(properties).find((key) => !/^[\w.-]{1,64}$/.test(key));
  if (typeof odd === "string") throw new Error(`it does not take ${JSON.stringify(odd)} as the name of an argument`);
  return dialect === "google" ? googleObject(top) : top;
}

/** Works in references and `allOf`, turns every kind of choice into `anyOf`, and drops what some provider refuses. */
function simplify(root: JsonObject): Schema {
  let nodes = 0;

  function visit(node: Json | undefined, above: Json[]): Schema {
    if (!isObject(node)) return {};
    if (++nodes > MOST_NODES || above.length > MOST_DEPTH) throw new Error("its schema is too large");
    // A schema that holds itself ends in a value of its type.
    if (above.includes(node)) return node.type === "array" ? { type: "array", items: {} } : typed(node);
    const inner = (child: Json | undefined): Schema => visit(child, [...above, node]);

    if (Array.isArray(node.type)) {
      const { description, ...rest } = node;
      return anyOf(
        node.type.map((type) => inner(type === "null" ? { type } : { ...rest, type })),
        typeof description === "string" ? description : undefined,
      );
    }
    const parts = [
      ...(typeof node.$ref === "string" ? [inner(resolve(root, node.$ref))] : []),
      ...listOf(node.allOf).map(inner),
      ...[node.anyOf, node.oneOf].flatMap((list) => (listOf(list).length > 0 ? [anyOf(listOf(list).map(inner))] : [])),
    ];
    return finish(parts.reduce(both, own(node, inner)));
  }
  return visit(root, []);
}

/** What a node says by itself. */
function own(node: JsonObject, inner: (child: Json | undefined) => Schema): Schema {
  const plain = Object.entries(node).filter(
    ([key, value]) =>
      PLAIN.test(key) && (key === "default" || typeof value === (/^[df]/.test(key) ? "string" : "number")),
  );
  const schema: Schema = { ...typed(node), ...Object.fromEntries(plain) };
  const { type } = schema;
  const values = node.const === undefined ? listOf(node.enum) : [node.const];
  const allowed = values.filter((value) => value !== null || !type);
  if (allowed.length > 0) schema.enum = allowed;
  // Each provider has its own idea of a valid expression.
  if (typeof node.pattern === "string") schema.description = noted(schema, SCHEMA_NOTES.pattern + node.pattern);

  if (type === "array") {
    const items = [node.prefixItems, node.items].flat().filter(isObject);
    if (items.length > 0) schema.items = anyOf(items.map(inner));
  } else if (type === "object" || !type) {
    const { properties, required, additionalProperties: more } = node;
    if (isObject(properties)) schema.properties = mapValues(properties, inner);
    if (Array.isArray(required)) schema.required = required.filter((key) => typeof key === "string");
    if (more !== undefined) schema.additionalProperties = typeof more === "boolean" ? more : inner(more);
  }
  return schema;
}

/** The type that a node names or implies. */
function typed(node: JsonObject): Schema {
  const values = node.const === undefined ? listOf(node.enum) : [node.const];
  const implied = node.properties ? "object" : (node.items ?? node.prefixItems) ? "array" : undefined;
  const shared = TYPES.find(
    (type) => values.length > 0 && values.every((value) => typeof value === type && value !== null),
  );
  const type = TYPES.find((each) => each === String(node.type).toLowerCase()) ?? implied ?? shared;
  return type ? { type } : {};
}

function finish(schema: Schema): Schema {
  if (schema.type === "array") schema.items ??= {};
  if (schema.required) schema.required = [...new Set(schema.required)];
  return schema;
}

function resolve(root: JsonObject, reference: string): Json {
  const [start, ...keys] = reference.split("/");
  let found: Json | undefined = start === "#" ? root : undefined;
  for (const key of keys) {
    found = (found as JsonObject | undefined)?.[decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~")];
  }
  if (found === undefined) throw new Error(`its schema refers to ${JSON.stringify(reference)}, which it does not hold`);
  return found;
}

function anyOf(schemas: Schema[], description?: string): Schema {
  const choices = [...new Map(schemas.flatMap(choicesOf).map((each) => [JSON.stringify(each), each])).values()];
  return { ...(choices.length > 1 ? { anyOf: choices } : choices[0]), ...(description && { description }) };
}

function choicesOf(schema: Schema): Schema[] {
  return schema.anyOf ?? [schema];
}

/** What satisfies two schemas. Where they disagree, the first is right. */
function both(first: Schema, second: Schema): Schema {
  if (first.anyOf || second.anyOf) {
    const [{ description, ...left }, { description: other, ...right }] = [first, second];
    const pairs = choicesOf(left).flatMap((one) => choicesOf(right).map((two) => finish(both(one, two))));
    if (pairs.length > MOST_NODES) throw new Error("its schema is too large");
    return anyOf(pairs, description ?? other);
  }
  const schema = { ...second, ...first };
  if (first.properties && second.properties) {
    const { properties } = second;
    schema.properties = mapValues({ ...properties, ...first.properties }, (value, key) =>
      Object.hasOwn(properties, key) ? both(value, properties[key] ?? {}) : value,
    );
  }
  if (first.required && second.required) schema.required = [...first.required, ...second.required];
  return schema;
}

/** One schema that allows all that any of these, which share a type, allows. */
function either(choices: Schema[], description: string | undefined): Schema {
  const [first = {}, ...others] = choices;
  if (others.length === 0) return { ...first, ...(description && { description }) };
  const schema: Schema = { ...(first.type && { type: first.type }), ...(description && { description }) };
  if (choices.every((choice) => choice.enum)) schema.enum = [...new Set(choices.flatMap((each) => each.enum ?? []))];
  if (first.type === "array") schema.items = anyOf(choices.map(({ items = {} }) => items));

  const entries = choices.flatMap(({ properties = {} }) => Object.entries(properties));
  if (entries.length === 0) return schema;
  schema.properties = mapValues(Object.fromEntries(entries), (_, name) =>
    anyOf(entries.flatMap(([key, value]) => (key === name ? [value] : []))),
  );
  schema.required = (first.required ?? []).filter((key) => others.every(({ required }) => required?.includes(key)));
  return schema;
}

/** Google wants one type for every value, properties for every object, and enums of strings alone. */
function forGoogle(whole: Schema): Schema {
  const choices = choicesOf(whole).filter(({ type }) => type !== "null");
  const alike = choices.filter(({ type }) => type === choices[0]?.type);
  const schema = either(alike, whole.description ?? alike[0]?.description);
  const { type, description, enum: values } = schema;

  if (type === "object" && Object.keys(schema.properties ?? {}).length > 0) return googleObject(schema);
  if (type === "object") return { type: "string", description: noted(schema, SCHEMA_NOTES.object) };
  if (type === "array") return { type, description, items: forGoogle(schema.items ?? {}) };
  if (!values) return { type: type ?? "string", description };
  if (type === "string" && values.every((value) => value && typeof value === type)) {
    return { type, description, enum: values };
  }
  return { type: type ?? "string", description: noted(schema, SCHEMA_NOTES.values + JSON.stringify(values)) };
}

function googleObject({ description, properties = {}, required }: Schema): Schema {
  const known = required?.filter((key) => Object.hasOwn(properties, key));
  return { type: "object", description, properties: mapValues(properties, forGoogle), required: known };
}

function noted({ description }: Schema, note: string): string {
  return description ? `${description} ${note}` : note;
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function mapValues<Value>(
  table: Record<string, Value>,
  map: (value: Value, key: string) => Schema,
): Record<string, Schema> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, map(value, key)]));
}
