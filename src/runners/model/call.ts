import type { Json, JsonObject } from "../../types/json.js";
import type { ReplyPart, Usage } from "../../types/transcript.js";
import type { RunHandle } from "../runner.js";
import type { Tariff, Tokens } from "./catalog.js";
import { faultOf, modelFault, windowFault } from "./faults.js";
import { CUT_ARGUMENTS, CUT_SHORT } from "./prompts.js";
import type { CallOptions, ProviderOptions, StreamPart } from "./sdk.js";
import type { Target } from "./target.js";

/** One run's way to its model. */
export interface Connection {
  run: RunHandle;
  target: Target;
  options: Omit<CallOptions, "prompt">;
  /** How long a provider may send nothing. */
  silenceMs: number;
}

/** A reply was stopped and charged, and the job's budget is now spent. */
export class BudgetSpent extends Error {}

/** A reply is measured after this much text, and at this interval for one that sends only keep-alives. */
const CHECK = { bytes: 1000, ms: 250 };
/** No model writes more in one reply. */
const LONGEST_REPLY = 128_000;
/** What Anthropic's package may add to the output limit for thinking. */
const THINKING = 32_000;
/** A reply may last this many times as long as a silence. */
const SILENCES = 12;

/** Counting bytes rather than characters comes closer for scripts that spend a token on every character. */
export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;

/** A request that is under way, or has ended in any manner. */
interface Attempt {
  draft: Draft;
  /** Of the reply so far. */
  bytes: number;
  /** What the request has used by Muster's own count. */
  estimated(): Usage;
}

/** Makes one request. It gives a reply that has ended, or throws. */
export async function callModel(
  connection: Connection,
  request: CallOptions,
  onDelta?: RunHandle["stream"],
): Promise<{ draft: Draft; usage: Usage }> {
  const { run, target } = connection;
  let input: number | undefined;
  const attempt: Attempt = {
    draft: new Draft(),
    bytes: 0,
    estimated() {
      input ??= estimate(JSON.stringify([request.prompt, request.tools]));
      const output = Math.ceil(attempt.bytes / BYTES_PER_TOKEN);
      return usageOf({ input, output, cached: 0, cacheWrite: 0 }, target.tariff);
    },
  };
  const { draft } = attempt;
  const isCounted = (): boolean => draft.tokens.input + draft.tokens.output > 0;
  // Some servers count nothing, and a budget must still run out.
  const used = (): Usage => (isCounted() ? usageOf(draft.tokens, target.tariff) : attempt.estimated());
  try {
    await stream(connection, request, attempt, onDelta);
    if (target.local && wasCut(draft.tokens.input, request)) {
      const sent = attempt.estimated().inputTokens;
      const what = `${target.name} read only ${draft.tokens.input} of about ${sent} tokens, so its server cut the prompt`;
      throw windowFault(what, target);
    }
    return { draft, usage: used() };
  } catch (error) {
    run.signal.throwIfAborted();
    if (error instanceof BudgetSpent) await run.report({ usage: attempt.estimated() });
    else if (isCounted() || attempt.bytes > 0) await run.report({ usage: used() });
    throw error;
  }
}

/**
 * A low count alone proves nothing, since a server may leave out what it had cached. A cut leaves a count that is also
 * the size of a window, and unlike that of the newest messages.
 */
function wasCut(count: number, { prompt, tools }: CallOptions): boolean {
  if (count < 1016 || Math.abs(count - 2 ** Math.round(Math.log2(count))) > 8) return false;
  const lastReply = prompt.findLastIndex(({ role }) => role === "assistant");
  const news = lastReply < 0 ? 0 : estimate(JSON.stringify(prompt.slice(lastReply)));
  return count < 0.7 * estimate(JSON.stringify([prompt, tools])) && (count > 2 * news || count < news / 2);
}

async function stream(
  { run, target, silenceMs }: Connection,
  request: CallOptions,
  attempt: Attempt,
  onDelta?: RunHandle["stream"],
): Promise<void> {
  const client = await target.client();
  run.signal.throwIfAborted();
  const { draft } = attempt;
  const controller = new AbortController();
  const { signal } = controller;
  const abort = (): void => controller.abort();
  const stall = (message: string): void => controller.abort(faultOf({ message }, target, true));
  const outputLimit = (request.maxOutputTokens ?? LONGEST_REPLY) + (target.api === "anthropic" ? THINKING : 0);
  const limit = Math.min(target.window, outputLimit);
  let [streaming, inPieces, checked] = [false, false, 0];
  let reported: unknown;

  function check(): void {
    checked = attempt.bytes;
    const usage = attempt.estimated();
    if (run.overBudget(usage)) controller.abort(new BudgetSpent());
    // Twice, because the count is an estimate.
    else if (usage.outputTokens > 2 * limit) {
      const what = `${target.name} was stopped after about ${usage.outputTokens} tokens of a reply that would not end`;
      controller.abort(modelFault(what, "Check the model and its chat template"));
    }
  }

  async function read(): Promise<void> {
    // Raw chunks include keep-alives, which are all that a model sends while it thinks in private.
    const { stream } = await client.doStream({ ...request, abortSignal: signal, includeRawChunks: true });
    streaming = true;
    for await (const part of stream) {
      if (attempt.bytes - checked > CHECK.bytes && "delta" in part) check();
      if (signal.aborted) return;
      silence.refresh();
      draft.add(part);
      if (part.type === "text-delta" || part.type === "reasoning-delta")
        onDelta?.(part.type === "text-delta" ? "text" : "reasoning", part.delta);
      if (part.type === "tool-input-delta") inPieces = true;
      if ("delta" in part) attempt.bytes += Buffer.byteLength(part.delta);
      if (part.type === "tool-call" && !inPieces) attempt.bytes += Buffer.byteLength(part.input);
      if (part.type === "raw") reported ??= errorIn(part.rawValue);
    }
  }

  const silence = setTimeout(stall, silenceMs, `nothing came for ${silenceMs / 1000} seconds`);
  const deadline = setTimeout(stall, silenceMs * SILENCES, "the reply never ended");
  const checks = setInterval(check, CHECK.ms);
  run.signal.addEventListener("abort", abort);
  try {
    // A caller's own model need not honour the signal.
    await new Promise((resolve, reject) => {
      signal.addEventListener("abort", reject);
      read().then(resolve, reject);
    });
  } catch (error) {
    if (signal.aborted) throw signal.reason;
    abort();
    throw faultOf(reported ?? error, target, streaming);
  } finally {
    for (const timer of [silence, deadline, checks]) clearTimeout(timer);
    run.signal.removeEventListener("abort", abort);
  }
  const error = reported ?? draft.error;
  if (error !== undefined || !draft.ending) throw faultOf(error ?? { message: "the reply was cut off" }, target, true);
}

/** The packages pass over some errors in mid-stream, and drop the details of others. */
function errorIn(chunk: unknown): unknown {
  const { error, object, response, choices } = (chunk ?? {}) as {
    error?: unknown;
    object?: string;
    response?: { error?: unknown };
    choices?: { error?: unknown }[];
  };
  return (object === "error" ? chunk : error || response?.error || choices?.[0]?.error) || undefined;
}

interface Block {
  type: ReplyPart["type"];
  id: string;
  name: string;
  /** For a call, its arguments as they came. */
  text: string;
  provider?: ProviderOptions;
}

/** What servers of the chat protocol add to their usage, and the SDK passes over. */
interface ChatUsage {
  prompt_tokens_details?: { cache_write_tokens?: unknown };
  prompt_cache_hit_tokens?: unknown;
  cost?: unknown;
  /** OpenRouter then charges only its fee, and the user's own key pays the rest. */
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: unknown };
}

/** A reply while it streams in. */
class Draft {
  /** Unset until the provider has said why the reply ended. */
  ending: "whole" | keyof typeof CUT_SHORT | undefined;
  tokens: Tokens = { input: 0, output: 0, cached: 0, cacheWrite: 0 };
  error: unknown;

  private readonly blocks: Block[] = [];
  private readonly open = new Map<string, Block>();
  private readonly details: JsonObject[] = [];

  add(part: StreamPart): void {
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const block = this.block(part.type.startsWith("text") ? "text" : "reasoning", part);
        if ("delta" in part) block.text += part.delta;
        if (part.type.endsWith("-end")) this.open.delete(`${block.type} ${part.id}`);
        break;
      }
      case "tool-input-start":
        this.open.delete(`call ${part.id}`);
        this.block("call", part).name = part.toolName;
        break;
      case "tool-input-delta":
        this.block("call", part).text += part.delta;
        break;
      case "tool-call":
        Object.assign(this.block("call", { ...part, id: part.toolCallId }), { name: part.toolName, text: part.input });
        this.open.delete(`call ${part.toolCallId}`);
        break;
      case "raw":
        this.addDetails(part.rawValue);
        break;
      case "error":
        this.error ??= part.error;
        break;
      case "finish":
        this.finish(part);
    }
  }

  /** What the model said, apart from its reasoning and its calls. */
  text(): string {
    return this.blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
  }

  parts(): ReplyPart[] {
    const cut = this.ending === "whole" ? undefined : this.ending;
    const parts: ReplyPart[] = [];
    if (this.details.length > 0) {
      parts.push({ type: "reasoning", text: "", provider: { openaiCompatible: { reasoning_details: this.details } } });
    }
    for (const { type, id, name, text, provider } of this.blocks) {
      const kept = provider && { provider: provider as JsonObject };
      if (type === "call") parts.push({ type, id, name, args: cut ? text + CUT_ARGUMENTS : parsed(text), ...kept });
      else if (text || (kept && type === "reasoning")) parts.push({ type, text, ...kept });
    }
    if (cut) {
      // Some providers want nothing between a call and its result.
      const firstCall = parts.findIndex((part) => part.type === "call");
      parts.splice(firstCall < 0 ? parts.length : firstCall, 0, { type: "text", text: `\n\n${CUT_SHORT[cut]}` });
    }
    return parts;
  }

  private block(
    type: Block["type"],
    { id, providerMetadata }: { id: string; providerMetadata?: ProviderOptions },
  ): Block {
    let block = this.open.get(`${type} ${id}`);
    if (!block) {
      block = { type, id, name: "", text: "" };
      this.open.set(`${type} ${id}`, block);
      this.blocks.push(block);
    }
    for (const [name, fields] of Object.entries(providerMetadata ?? {})) {
      block.provider = { ...block.provider, [name]: { ...block.provider?.[name], ...fields } };
    }
    return block;
  }

  /** OpenRouter streams signatures in a field that the SDK passes over, with the text of one block in many pieces. */
  private addDetails(chunk: unknown): void {
    const pieces = (chunk as { choices?: { delta?: { reasoning_details?: JsonObject[] } }[] } | undefined)?.choices?.[0]
      ?.delta?.reasoning_details;
    for (const piece of Array.isArray(pieces) ? pieces : []) {
      const last = this.details.at(-1);
      const field = piece.type === "reasoning.summary" ? "summary" : "text";
      if (last && last.type === piece.type && last.index === piece.index && piece.type !== "reasoning.encrypted") {
        Object.assign(last, piece, { [field]: `${last[field] ?? ""}${piece[field] ?? ""}` });
      } else this.details.push({ ...piece });
    }
  }

  private finish({ finishReason, usage }: Extract<StreamPart, { type: "finish" }>): void {
    const { unified, raw } =
      typeof finishReason === "string" ? { unified: finishReason, raw: finishReason } : finishReason;
    if (unified === "length" || unified === "content-filter") this.ending = unified;
    // The packages know neither Mistral's word for a full window nor DeepSeek's for giving up.
    else if (raw === "model_length") this.ending = "length";
    else if (unified === "error" || raw === "insufficient_system_resource")
      this.error ??= { message: `the reply ended with ${raw ?? "an error"}` };
    // The packages make up an "other" for a stream that just stopped.
    else if (unified !== "unknown" && (unified !== "other" || raw)) this.ending = "whole";

    const { inputTokens: input, outputTokens: output } = usage;
    const reading = typeof input === "object" ? input : { total: input, cacheRead: undefined, cacheWrite: undefined };
    const more: ChatUsage = ("raw" in usage && (usage.raw as ChatUsage | undefined)) || {};
    const charged = amount(more.cost);
    const upstream = (more.is_byok && amount(more.cost_details?.upstream_inference_cost)) || 0;
    const cached = "cachedInputTokens" in usage ? usage.cachedInputTokens : reading.cacheRead;
    this.tokens = {
      input: reading.total ?? 0,
      output: (typeof output === "object" ? output.total : output) ?? 0,
      cached: cached || (amount(more.prompt_cache_hit_tokens) ?? 0),
      cacheWrite: reading.cacheWrite ?? amount(more.prompt_tokens_details?.cache_write_tokens) ?? 0,
      charged: charged === undefined ? undefined : charged + upstream,
    };
  }
}

function amount(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 ? value : undefined;
}

function parsed(text: string): Json {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    return text;
  }
}

export function usageOf(tokens: Tokens, tariff: Tariff | undefined): Usage {
  const { input, output, cached, cacheWrite, charged } = tokens;
  return {
    inputTokens: input,
    outputTokens: output,
    cachedTokens: cached,
    ...(cacheWrite > 0 && { cacheWriteTokens: cacheWrite }),
    costUsd: charged ?? (tariff ? cost(tokens, tariff) : null),
  };
}

function cost({ input, output, cached, cacheWrite }: Tokens, tariff: Tariff): number {
  const factor = tariff.long && input > tariff.long.above ? tariff.long : { input: 1, output: 1 };
  const reading =
    Math.max(0, input - cached - cacheWrite) * tariff.input +
    cached * (tariff.cachedInput ?? tariff.input) +
    cacheWrite * (tariff.cacheWrite ?? tariff.input);
  return (reading * factor.input + output * tariff.output * factor.output) / 1e6;
}

export function estimate(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN) + TOKENS_PER_MESSAGE;
}
