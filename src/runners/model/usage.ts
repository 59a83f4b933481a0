import type { Usage } from "../../types/transcript.js";
import type { Tariff, Tokens } from "./catalog.js";

/** Counting bytes rather than characters comes closer for scripts that spend a token on every character. */
export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;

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
