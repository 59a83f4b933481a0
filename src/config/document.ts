import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import type { z } from "zod";
import { type Place, Refusal } from "../nouns/refusal.js";
import { listProblems, problemsOf } from "./issues.js";

/** A YAML or JSON file's value, with the way back to its lines. */
export interface Document {
  value: unknown;
  /** `file:line:col` of a place, or of the nearest thing around it that exists. */
  locate(place?: Place): string;
}

/** Aliases may repeat a block for every task, but not multiply into more than a file could hold. */
const MAX_VALUES = 4_000_000;

const REMEDIES: Partial<Record<YAMLError["code"], string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around text that has ": " in it.',
  TAB_AS_INDENT: "Indent with spaces.",
  BAD_DQ_ESCAPE: "Use single quotes around text with backslashes.",
};

export function toDocument(text: string, file: string): Document {
  const json = parsePlainJson(text);
  let tree = json ? undefined : parseTree(text, file);
  return {
    value: tree ? toValue(tree) : json,
    locate(place = []) {
      if (place.length === 0) return file;
      tree ??= parseTree(text, file);
      return tree.at(offsetOf(tree.root, place));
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

interface Tree {
  root: unknown;
  at(offset: number): string;
}

function parseTree(text: string, file: string): Tree {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const { contents, errors, warnings } = parseDocument(text, { lineCounter, uniqueKeys: false, prettyErrors: false });

  const [error] = errors;
  if (error) {
    const message = error.code === "MULTIPLE_DOCS" ? 'A second document starts here; remove the "---"' : error.message;
    throw new Refusal("bad_syntax", `${at(error.pos[0])}: ${message}. ${REMEDIES[error.code] ?? ""}`.trimEnd());
  }
  const tag = warnings.find((warning) => warning.code === "TAG_RESOLVE_FAILED");
  if (tag) throw tagRefusal(at(tag.pos[0]));
  return { root: contents, at };
}

/** Read as YAML, the check `! grep TODO` would lose its `!` and mean the opposite. */
function tagRefusal(where: string): Refusal {
  return new Refusal("bad_syntax", `${where}: YAML takes a leading "!" for a tag. Put the text in quotes.`);
}

/** One pass in place of the library's, whose search for anchors and for repeated keys is quadratic. */
function toValue({ root, at }: Tree): unknown {
  const anchors = new Map<string, { value: unknown; size: number }>();
  let count = 0;
  const refusal = (node: unknown, text: string): Refusal => new Refusal("bad_syntax", `${at(startOf(node))}: ${text}`);

  function convert(node: unknown): unknown {
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor) throw refusal(node, `"*${node.source}" names no anchor above it. If it is text, put it in quotes.`);
      count += anchor.size;
      if (count > MAX_VALUES) throw refusal(node, `Aliases expand to over ${MAX_VALUES} values. Nest them less.`);
      return anchor.value;
    }
    if (!isNode(node)) return null;
    if (node.tag === "!") throw tagRefusal(at(startOf(node)));
    const before = count++;
    const value = isMap(node) ? convertMap(node) : isSeq(node) ? node.items.map(convert) : node.toJSON();
    if (node.anchor) anchors.set(node.anchor, { value, size: count - before });
    return value;
  }

  function convertMap(map: YAMLMap): unknown {
    const own = new Map<string, unknown>();
    for (const pair of map.items) {
      const key = String(convert(pair.key));
      if (own.has(key)) throw refusal(pair.key, `${JSON.stringify(key)} is given twice. Keep one.`);
      own.set(key, convert(pair.value));
    }
    const bases = own.has("<<") ? [own.get("<<")].flat().reverse() : [];
    own.delete("<<");
    return Object.fromEntries([...bases.flatMap((base) => Object.entries(base ?? {})), ...own]);
  }

  return convert(root);
}

function offsetOf(root: unknown, place: Place): number {
  let node = root;
  let offset = startOf(root);
  for (const step of place) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const item = isSeq(node) ? node.items[Number(step)] : undefined;
    if (!pair && !item) break;
    offset = startOf(pair ? pair.key : item);
    node = pair ? pair.value : item;
  }
  return offset;
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}
