import type { z } from "zod";
import { isObject, type Json } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { type Document, toDocument, validate } from "./document.js";
import type { Findings } from "./findings.js";

const FRONT_MATTER = /^(\s*)---[ \t]*(\n(?:.*?\n)??)---[ \t]*(?:\n|$)/s;

export interface Markdown {
  head: Document;
  body: string;
}

/** Splits Markdown into its YAML front matter and its body. `keys` are those that end a run-on description. */
export function parseFrontMatter(text: string, file: string, keys: string[]): Markdown {
  const { yaml, body } = split(text, file);
  try {
    return { head: toDocument(quoteDescription(yaml, /^[\w-]+:/), file), body };
  } catch {
    // Generated descriptions run on over unindented lines such as `user: "…"`.
    return { head: toDocument(quoteDescription(yaml, new RegExp(`^(${keys.join("|")}):`)), file), body };
  }
}

/** The same for another tool's file, in which a value that is no YAML, such as `[a] [b]`, is taken as text. */
export function parseLooseFrontMatter(text: string, file: string, keys: string[]): Markdown {
  const { yaml, body } = split(text, file);
  try {
    const parsed = parseFrontMatter(text, file, keys);
    if (isObject((parsed.head.value ?? {}) as Json)) return parsed;
  } catch {
    // Each key is read by itself below.
  }
  const entries = yaml.split(/^(?=[\w-]+:)/m).flatMap((entry) => {
    const [, key, rest = ""] = /^([\w-]+):(.*)/s.exec(entry) ?? [];
    return key ? [[key, valueOrText(key, rest, file)]] : [];
  });
  const locate: Document["locate"] = ([key] = []) => {
    const line = yaml.split("\n").findIndex((each) => each.startsWith(`${String(key)}:`));
    return `${file}:${Math.max(line, 0) + 1}:1`;
  };
  return { head: { value: Object.fromEntries(entries), locate }, body };
}

/** The same for a file that need not have any. */
export function parseOptionalFrontMatter(text: string, file: string, keys: string[]): Markdown {
  if (FRONT_MATTER.test(text)) return parseLooseFrontMatter(text, file, keys);
  return { head: { value: {}, locate: () => file }, body: text.trim() };
}

/** The fields that fit `schema`, all of which are optional. One that does not fit costs only itself, and a notice. */
export function usableFields<Schema extends z.ZodObject>(
  head: Document,
  schema: Schema,
  findings: Findings,
): { fields: z.infer<Schema>; unfit: string[]; unknown: string[] } {
  const [fields, unfit, unknown] = [{}, [] as string[], [] as string[]];
  for (const [key, value] of Object.entries(head.value ?? {})) {
    try {
      if (!Object.hasOwn(schema.shape, key)) unknown.push(key);
      else Object.assign(fields, validate({ ...head, value: { [key]: value } }, schema, "bad_field"));
    } catch (error) {
      unfit.push(key);
      findings.notice(`Left out ${messageOf(error)}`);
    }
  }
  return { fields: fields as z.infer<Schema>, unfit, unknown };
}

function split(text: string, file: string): { yaml: string; body: string } {
  const match = FRONT_MATTER.exec(text);
  if (!match) {
    const advice = 'Start the file with a line "---", then name and description, then another line "---".';
    throw new Refusal("bad_front_matter", `${file}:1:1: no front matter. ${advice}`);
  }
  // The blank lines stay, so that line numbers are the file's own.
  return { yaml: `${match[1]}${match[2]}`, body: text.slice(match[0].length).trim() };
}

function valueOrText(key: string, text: string, file: string): unknown {
  try {
    return (toDocument(quoteDescription(`${key}:${text}`, /^[\w-]+:/), file).value as Record<string, unknown>)[key];
  } catch {
    return text.trim().replace(/\s*\n\s*/g, " ");
  }
}

/** People write descriptions as prose, with colons and `#` that YAML would refuse or cut off. */
function quoteDescription(yaml: string, nextKey: RegExp): string {
  const lines = yaml.split("\n");
  const start = lines.findIndex((line) => /^description:[ \t]+(?![|>][+\d-]*\s*(#|$))\S/.test(line));
  if (start < 0) return yaml;

  const next = lines.findIndex((line, at) => at > start && (nextKey.test(line) || line.startsWith("#")));
  const span = lines.slice(start, next < 0 ? undefined : next);
  const prose = span.join("\n").slice("description:".length).trim();
  if (/^(["']).*\1(\s+#.*)?$/s.test(prose)) return yaml;

  const quoted = `description: ${JSON.stringify(prose.replace(/\s*\n\s*/g, " "))}`;
  return lines.toSpliced(start, span.length, quoted, ...span.slice(1).fill("")).join("\n");
}
