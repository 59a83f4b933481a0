import { createHash } from "node:crypto";
import type { Effort } from "../../config/settings.js";
import type { RunHandle } from "../runner.js";
import { type Dialect, dialectOf } from "./dialects.js";
import type { CallOptions, ProviderOptions } from "./sdk.js";
import type { Target } from "./target.js";
import { adaptTools } from "./tool-schemas.js";

/** In rising order, each as a thinking budget in tokens. 24,576 is the most that Gemini Flash takes. */
const BUDGETS: Record<Effort, number> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 24_576,
};
const EFFORTS = Object.keys(BUDGETS) as Effort[];

/** The parts of a request that are the same at every step of a run. */
export function optionsFor(target: Target, run: RunHandle): Omit<CallOptions, "prompt"> {
  const dialect = dialectOf(target);
  const { tools, leftOut } = adaptTools(run.tools, dialect);
  for (const { names, reason } of leftOut) {
    // A notice fails only when the run is lost, which its next step finds out.
    run.notice(`${target.provider}/${target.id} is not offered ${names.join(", ")}: ${reason}.`).catch(() => {});
  }
  // Left unset, the Responses API makes every optional argument a required one.
  const strict = target.api === "openai-responses" && { strict: false };
  // The limit counts against the window.
  const usualLimit = dialect.needsMaxTokens ? Math.min(64_000, Math.round(target.window * 0.16)) : undefined;
  return {
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", ...tool, ...strict })) : undefined,
    maxOutputTokens: target.maxOutputTokens ?? usualLimit,
    headers: { "x-muster-job": run.jobId, "x-muster-member": encodeURIComponent(run.member) },
    providerOptions: providerOptions(target, dialect, run),
  };
}

function providerOptions({ api }: Target, dialect: Dialect, run: RunHandle): ProviderOptions {
  const effort = nearestEffort(run.profile.effort, dialect.efforts);
  const budget = effort && dialect.effortAs === "budget" ? Math.max(BUDGETS[effort], dialect.leastBudget) : undefined;
  const promptCacheKey = dialect.cacheKey
    ? createHash("sha256").update(`${run.jobId}/${run.member}`).digest("base64url")
    : undefined;
  const openai = { promptCacheKey, reasoningEffort: effort };

  switch (api) {
    case "anthropic": {
      if (budget) return { anthropic: { thinking: { type: "enabled", budgetTokens: budget } } };
      const level = effort === "none" ? undefined : effort;
      // A block that no longer matches, as after a change of tools, then costs itself and not the request.
      const binding = dialect.boundThinking && { blockBinding: { prefixMismatchBehavior: "drop_block" } };
      return level || binding ? { anthropic: { thinking: { type: "adaptive", ...binding }, effort: level } } : {};
    }
    case "google": {
      const amount = budget === undefined ? { thinkingLevel: effort } : { thinkingBudget: budget };
      return effort ? { google: { thinkingConfig: { includeThoughts: true, ...amount } } } : {};
    }
    case "openai-responses":
      // The package sends an effort only to the reasoning models that it knows by name.
      return { openai: { store: false, ...openai, ...(effort && { forceReasoning: true }) } };
    case "openai-chat":
      // The compatible package copies into the body what it finds under its own name: see `clientFor`.
      return { openai, openaiCompatible: { reasoningEffort: effort }, google: { prompt_cache_key: promptCacheKey } };
    default:
      return {};
  }
}

/** The least effort that the model takes and that is no less than the one asked for. Only "max" asks for "max". */
function nearestEffort(word: string | undefined, taken: Effort[]): Effort | undefined {
  const asked = EFFORTS.indexOf(word?.trim().toLowerCase() as Effort);
  if (asked < 0) return undefined;
  const usable = EFFORTS.filter((effort, rank) => taken.includes(effort) && (effort !== "max" || rank === asked));
  return usable.find((effort) => EFFORTS.indexOf(effort) >= asked) ?? usable.at(-1);
}
