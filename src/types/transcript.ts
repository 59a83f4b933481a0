import type { Json, JsonObject } from "./json.js";

export interface Usage {
  /** Cached tokens included. */
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** The part of a step's input that was written to the provider's cache. */
  cacheWriteTokens?: number;
  /** `null` where no price is known. */
  costUsd: number | null;
}

/** What a model is shown of a tool. */
export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

/** The part of a request that comes before the history. */
export interface Prompt {
  instructions: string;
  tools: ToolSpec[];
}

export interface ToolCall {
  /** The model's own id. It need not be unique beyond its reply. */
  id: string;
  name: string;
  /** The parsed arguments, or their raw text if that was not JSON. */
  args: Json;
}

/** `provider` holds what the provider needs to see again, such as a reasoning signature. */
export type ReplyPart = ({ type: "text" | "reasoning"; text: string } | ({ type: "call" } & ToolCall)) & {
  provider?: JsonObject;
};

export interface Reply {
  parts: ReplyPart[];
  usage?: Usage;
  /** The model that wrote it, as `provider/id`. */
  model?: string;
  /** It stopped at an output limit or a content filter. */
  cut?: boolean;
}

export interface ToolResult {
  text: string;
  isError: boolean;
}

/** Something that an outside agent did with a tool of its own. */
export interface Activity {
  title: string;
  input?: Json;
  output: string;
  isError: boolean;
}

/** Stands in for every entry before `keepFrom`, which remain in the store. */
export interface Summary {
  text: string;
  keepFrom: number;
  usage?: Usage;
}

/** A member's transcript is these events of the job's log. */
export type EntryBody =
  | { type: "step.input"; text: string; images?: ImageRef[] }
  | ({ type: "step.reply" } & Reply)
  /** Answers call number `index` of the reply at `reply`. Results of one reply may be stored in any order. */
  | ({ type: "step.result"; reply: number; index: number; tool: string; images?: ImageRef[] } & ToolResult)
  | ({ type: "step.activity" } & Activity)
  | ({ type: "step.summary" } & Summary);

/** `data` is in base64. */
export interface Image {
  mediaType: string;
  data: string;
}

/** Names an image that its job has stored. */
export interface ImageRef {
  id: string;
  mediaType: string;
}

/** What an input or a result holds, as a runner gets it. */
export interface Content {
  text: string;
  /** The images that it names, in that order. */
  loaded?: Image[];
}

export type Entry = EntryBody & Pick<Content, "loaded"> & { seq: number };

export function callsOf(reply: Reply): ToolCall[] {
  return reply.parts.filter((part) => part.type === "call");
}

export function wordsOf(reply: Reply): string {
  return reply.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, costUsd: null };

export function addUsage(left: Usage, right: Usage): Usage {
  return {
    inputTokens: left.inputTokens + right.inputTokens,
    outputTokens: left.outputTokens + right.outputTokens,
    cachedTokens: left.cachedTokens + right.cachedTokens,
    costUsd: right.costUsd === null ? left.costUsd : (left.costUsd ?? 0) + right.costUsd,
  };
}

export function totalOf(usage: Usage): TotalUsage {
  return { tokens: usage.inputTokens + usage.outputTokens, ...usage };
}

export interface TotalUsage extends Usage {
  tokens: number;
}
