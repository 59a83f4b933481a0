import type { TotalUsage } from "./status.js";
import type { Usage } from "./transcript.js";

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
