import type { Json, JsonObject } from "../../types/json.js";
import type { ReplyPart } from "../../types/transcript.js";
import type { Tokens } from "./catalog.js";
import { CUT_ARGUMENTS, CUT_SHORT } from "./prompts.js";
import type { ProviderOptions, StreamPart } from "./sdk.js";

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
export class Draft {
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
