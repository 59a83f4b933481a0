/// <reference lib="es2024.string" />
import { isObject, type Json } from "../../types/json.js";
import type { Content, Reply, ReplyPart, ToolResult } from "../../types/transcript.js";
import { EMPTY, NO_RESULT } from "./prompts.js";
import type { Message, ProviderOptions } from "./sdk.js";

type AssistantPart = Extract<Message, { role: "assistant" }>["content"][number];
export type ResultPart = Extract<AssistantPart, { type: "tool-result" }>;

export function userMessage(...contents: Content[]): Message {
  const content = contents.flatMap(({ text, loaded = [] }) => [
    { type: "text" as const, text: sendable(text) },
    ...loaded.map((image) => ({ ...image, type: "file" as const })),
  ]);
  return { role: "user", content };
}

export function outputOf({ text, loaded, isError }: ToolResult & Content): ResultPart["output"] {
  if (!loaded?.length || isError) return { type: isError ? "error-text" : "text", value: sendable(text) };
  const images = loaded.map((image) => ({ ...image, type: "image-data" as const }));
  return { type: "content", value: [{ type: "text", text: sendable(text) }, ...images] };
}

interface Replaying {
  /** Whether the reply's reasoning and signatures go back. */
  withReasoning: boolean;
  signedCalls: boolean;
  idFor(id: string, index: number): string;
}

/** What Google documents for a call that its model did not make. */
const UNSIGNED = { google: { thoughtSignature: "skip_thought_signature_validator" } };

/** One assistant message, and a stand-in result for each of its calls. */
export function replay(
  reply: Reply,
  { withReasoning, signedCalls, idFor }: Replaying,
): { message: Message; results: ResultPart[] } {
  const content: AssistantPart[] = [];
  const results: ResultPart[] = [];
  let forMessage: ProviderOptions | undefined;
  for (const part of reply.parts) {
    const providerOptions = withReasoning ? (part.provider as ProviderOptions | undefined) : undefined;
    if (part.type === "call") {
      const toolName = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
      const names = { toolCallId: idFor(part.id, results.length), toolName };
      const signature = signedCalls && !withReasoning && results.length === 0 ? UNSIGNED : providerOptions;
      content.push({ type: "tool-call", ...names, input: inputOf(part.args), providerOptions: signature });
      results.push({ type: "tool-result", ...names, output: outputOf({ text: NO_RESULT, isError: true }) });
    } else if (part.type === "reasoning") {
      if (withReasoning) content.push({ type: "reasoning", text: part.text, providerOptions });
      if (providerOptions?.openaiCompatible) forMessage = providerOptions;
    } else if (isSaid(part)) {
      content.push({ type: "text", text: part.text.toWellFormed(), providerOptions });
    }
  }
  if (!reply.parts.some(isSaid)) content.push({ type: "text", text: EMPTY });
  return { message: { role: "assistant", content, providerOptions: forMessage }, results };
}

function isSaid(part: ReplyPart): boolean {
  return part.type === "call" || (part.type === "text" && /\S/.test(part.text));
}

/** Providers take only an object as a call's arguments, whatever their model wrote. */
function inputOf(args: Json): Json {
  return isObject(args) ? args : { invalid_arguments: args };
}

/** Providers refuse blank text, and half a surrogate pair, which cutting long output can leave. */
function sendable(text: string): string {
  return /\S/.test(text) ? text.toWellFormed() : EMPTY;
}
