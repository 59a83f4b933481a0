import { createHash } from "node:crypto";
import type { Run } from "../runner.js";
import type { CallOptions, ProviderOptions } from "./sdk.js";
import type { Target } from "./target.js";

type Options = ProviderOptions[string];

/** What each effort means to a model that takes a thinking budget in tokens. 24,576 is the most that Gemini Flash takes. */
const BUDGETS = { none: 0, minimal: 1024, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };
type Effort = keyof typeof BUDGETS;

/** The parts of a request that are the same at every step of a run. */
export function optionsFor(target: Target, run: Run): Omit<CallOptions, "prompt"> {
  const word = run.profile.effort?.trim().toLowerCase() ?? "";
  const effort = Object.hasOwn(BUDGETS, word) ? (word as Effort) : undefined;
  const tools = run.tools.map(({ name, description, inputSchema }) => ({
    type: "function" as const,
    name,
    description,
    inputSchema,
    // Left unset, the Responses API makes every optional argument a required one.
    ...(target.api === "openai-responses" && { strict: false }),
  }));
  // Anthropic demands a limit, and counts it against the window.
  const usualLimit = target.api === "anthropic" ? Math.min(64_000, Math.round(target.window * 0.16)) : undefined;
  return {
    tools: tools.length > 0 ? tools : undefined,
    maxOutputTokens: target.maxOutputTokens ?? usualLimit,
    headers: { "x-muster-job": run.jobId, "x-muster-member": encodeURIComponent(run.member) },
    providerOptions: providerOptions(target, effort, run),
  };
}

function providerOptions({ api, id }: Target, effort: Effort | undefined, run: Run): ProviderOptions {
  switch (api) {
    case "anthropic":
      return { anthropic: anthropic(id, effort) };
    case "google":
      return effort ? { google: { thinkingConfig: { includeThoughts: true, ...gemini(id, effort) } } } : {};
    case "openai-responses": {
      const promptCacheKey = createHash("sha256").update(`${run.jobId}/${run.member}`).digest("base64url");
      // The package sends an effort only to the reasoning models that it knows by name.
      const force = effort && !id.startsWith("gpt-") && { forceReasoning: true };
      return { openai: { store: false, promptCacheKey, ...openai(id, effort), ...force } };
    }
    case "openai-chat":
      return effort ? { openaiCompatible: openai(id, effort), openai: openai(id, effort) } : {};
    default:
      return {};
  }
}

function anthropic(id: string, effort: Effort | undefined): Options {
  // These models tie each thinking block to the exact request before it, and refuse it after any change. The situation
  // message is replaced at every step, so they are told to drop such blocks instead.
  const binding = /claude-(fable-5-[1-9]|(opus|sonnet)-5-[5-9])(?!\d)/.test(id) && {
    blockBinding: { prefixMismatchBehavior: "drop_block" },
  };
  if (!effort || effort === "none") return binding ? { thinking: binding } : {};
  if (!/claude-[a-z]+-([5-9]|4-[6-9])/.test(id))
    return { thinking: { type: "enabled", budgetTokens: BUDGETS[effort] } };
  const level = effort === "minimal" ? "low" : effort === "xhigh" && id.includes("-4-6") ? "high" : effort;
  return { thinking: { type: "adaptive", ...binding }, effort: level };
}

function gemini(id: string, effort: Effort): Options {
  // Pro models cannot stop thinking, and not every later model has a level below "low".
  if (id.includes("gemini-2")) return { thinkingBudget: Math.max(BUDGETS[effort], id.includes("pro") ? 128 : 0) };
  const isMedium = effort === "medium" && !id.includes("gemini-3-pro");
  return { thinkingLevel: BUDGETS[effort] <= BUDGETS.low ? "low" : isMedium ? "medium" : "high" };
}

function openai(id: string, effort: Effort | undefined): Options {
  if (!effort || /^gpt-[34]/.test(id)) return {};
  // Only the first GPT-5 takes "minimal". Neither it nor a model that always reasons takes "none".
  if (/^gpt-5($|-)/.test(id) && !id.includes("codex") && BUDGETS[effort] < BUDGETS.low) {
    return { reasoningEffort: "minimal" };
  }
  if (effort === "minimal" && /^(gpt-[5-9]|o\d)/.test(id)) return { reasoningEffort: "low" };
  if (effort === "none" && /^o\d|^gpt-.*codex/.test(id)) return { reasoningEffort: "low" };
  const highest = /gpt-([6-9]|5\.[6-9])/.test(id) ? "max" : /gpt-5\.[2-9]/.test(id) ? "xhigh" : "high";
  const tooHigh = effort === "max" || (effort === "xhigh" && highest === "high");
  return { reasoningEffort: tooHigh ? highest : effort };
}
