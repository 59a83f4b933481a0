import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isObject, type Json, type JsonObject } from "../types/json.js";
import { keyMeant, respelled } from "./aliases.js";

/** As much of a JSON Schema as tells what a value should be. */
export interface Schema {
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
export interface Coercion {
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
export function coerce(given: Json, schema: Schema | undefined, path: Path, pass: Coercion): Json {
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
export function withOwnKeys(given: JsonObject, schema: Schema, path: Path, pass: Coercion): JsonObject {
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

export function valueAt(value: unknown, path: PropertyKey[]): unknown {
  return path.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | null | undefined)?.[key], value);
}
