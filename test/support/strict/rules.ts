import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

// biome-ignore lint/suspicious/noExplicitAny: a body is whatever a client sent.
export type Body = any;

/** The unit that a provider caches: the tools, the instructions, or one part of a message. */
export interface Block {
  /** Without its cache mark. */
  value: unknown;
  marked?: boolean;
}

export interface Answer {
  /** Unique to the request. */
  serial: number;
  text?: string;
  calls: { name: string; args: object | string }[];
  /** For the request's model and all that the request held. */
  signature: string;
  tokens: { input: number; read: number; written: number; output: number };
}

/** One provider, as its documentation and other clients' bug reports describe it. */
export interface Rules {
  /** Its name in the settings, and what else they need to reach it. */
  provider: string;
  settings?: object;
  model: string;
  path: RegExp;
  keyHeader: string;
  /**
   * `lookback`: it writes at marks, and reads within 20 blocks before one. `breakpoints`: it writes and reads at marks
   * and at the end, and nowhere else. `prefix`: it reads any start that it has seen.
   */
  cache: "lookback" | "breakpoints" | "prefix";
  /** TypeScript that declares `Request`, the type of a body. */
  types: string;
  /** Fields that it adds to those types. */
  extensions?: string[];
  /** The request in the order in which the model reads it. Throws `Refused` where the provider would refuse. */
  read(body: Body, request: { model: string; headers: IncomingHttpHeaders; dropped(): void }): Block[];
  stream(answer: Answer, body: Body): object[];
  error(refused: Refused): object;
}

export class Refused extends Error {
  constructor(
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

export function demand(condition: unknown, message: string, status?: number): asserts condition {
  if (!condition) throw new Refused(message, status);
}

export const THOUGHT = "Let me think.";

const hash = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

/** Its first half names the model, and its second what came before. */
export const sign = (model: string, before: Block[]) => `${hash(model)}.${hash(before.map(({ value }) => value))}`;
export const isSignedBy = (model: string, signature: unknown) => String(signature).startsWith(`${hash(model)}.`);

/** Every schema inside a tool's, that one included. */
export function schemasIn(schema: Body): Body[] {
  if (typeof schema !== "object" || !schema) return [];
  const { properties = {}, $defs = {}, items = [], anyOf = [], oneOf = [], allOf = [] } = schema;
  const inner = [Object.values(properties), Object.values($defs), items, anyOf, oneOf, allOf].flat();
  return [schema, ...inner.flatMap(schemasIn)];
}

/** What Anthropic and OpenAI both demand of a tool. */
export function checkTool(name: string, schema: Body) {
  demand(/^[\w-]{1,64}$/.test(name), `Invalid tool name '${name}'.`);
  demand(schema?.type === "object", `Invalid schema for '${name}': it must be of type 'object'.`);
  demand(
    !(schema.anyOf || schema.oneOf || schema.allOf),
    `Invalid schema for '${name}': oneOf, allOf and anyOf are not supported at the top level.`,
  );
  for (const { required = [] } of schemasIn(schema)) {
    demand(Array.isArray(required), `Invalid schema for '${name}': 'required' is not an array.`);
  }
}

/** Each call has one result, which comes before anything else is said. `calls` and `answers` are ids. */
export function checkPairs(items: { calls?: string[]; answers?: string }[]) {
  const seen = new Set<string>();
  const open = new Set<string>();
  for (const { calls = [], answers } of [...items, {}]) {
    if (answers !== undefined) demand(open.delete(answers), `The result for '${answers}' follows no call.`);
    else if (calls.length === 0) demand(open.size === 0, `No result was found for the call '${[...open]}'.`);
    for (const id of calls) {
      demand(!seen.has(id), `Call ids must be unique, and '${id}' is not.`);
      seen.add(id);
      open.add(id);
    }
  }
}

export const argumentsOf = ({ args }: Answer["calls"][number]) =>
  typeof args === "string" ? args : JSON.stringify(args);
