import type { z } from "zod";
import { type Place, Refusal } from "../types/refusal.js";
import { listProblems, problemsOf } from "./validation.js";
import { parseYaml } from "./yaml.js";
import { yamlLocator } from "./yaml-locator.js";

/** A YAML or JSON file's value, with the way back to its lines. */
export interface Document {
  value: unknown;
  /** `file:line:col` of a place, or of the nearest thing around it that exists. */
  locate(place?: Place): string;
}

export function toDocument(text: string, file: string): Document {
  let locator: ((place: Place) => string) | undefined;
  return {
    value: parsePlainJson(text) ?? parseYaml(text, file),
    locate(place = []) {
      if (place.length === 0) return file;
      locator ??= yamlLocator(text);
      return `${file}:${locator(place)}`;
    },
  };
}

/** The document's value as `schema` reads it. A key with nothing after it counts as left out. */
export function validate<Value>(document: Document, schema: z.ZodType<Value>, code: string): Value {
  const value = document.value ?? {};
  let result = schema.safeParse(value);
  if (result.error?.issues.filter((issue) => dropIfEmpty(value, issue.path)).length) result = schema.safeParse(value);
  if (result.success) return result.data;
  const lines = listProblems(problemsOf(result.error), ({ place, line }) => `${document.locate(place)}: ${line}`);
  throw new Refusal(code, lines.join("\n"));
}

function dropIfEmpty(value: unknown, path: PropertyKey[]): boolean {
  type Holder = Record<PropertyKey, unknown> | undefined;
  const key = path.at(-1);
  const holder = path.slice(0, -1).reduce((each, step) => each?.[step] as Holder, value as Holder);
  return typeof key === "string" && holder?.[key] === null && delete holder[key];
}

/** Large plans are generated as JSON, which this reads far faster. Anything doubtful is left to the YAML parser. */
function parsePlainJson(text: string): unknown {
  const countStrings = (json: string): number => json.replace(/\\./g, "").split('"').length;
  try {
    const value: unknown = JSON.parse(text);
    // JSON.parse drops all but the last of a repeated key.
    return countStrings(JSON.stringify(value)) === countStrings(text) ? value : undefined;
  } catch {
    return undefined;
  }
}
