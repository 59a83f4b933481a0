import type { Price } from "../../config/settings.js";
import { dialectOf } from "./dialects.js";

/** A request with more input than `above` costs `input` times as much to read and `output` times as much to write. */
interface Surcharge {
  above: number;
  input: number;
  output: number;
}

export interface Tariff extends Price {
  long?: Surcharge;
}

export interface Tokens {
  /** Cached and cache-writing tokens included. */
  input: number;
  output: number;
  cached: number;
  cacheWrite: number;
  /** What the provider says that it charged, in US dollars. */
  charged?: number;
}

const PAST_100K: Surcharge = { above: 100_000, input: 5, output: 5 };
const PAST_200K: Surcharge = { above: 200_000, input: 2, output: 1.5 };
const PAST_272K: Surcharge = { above: 272_000, input: 2, output: 1.5 };

/** List prices of December 2026, as recorded by @pydantic/genai-prices 0.1.13. */
const TARIFFS = new Map<string, Tariff>([
  ["claude-fable-5", { input: 10, output: 50, cachedInput: 1, cacheWrite: 12.5 }],
  ["claude-fable-5-1", { input: 10, output: 50, cachedInput: 0.25, cacheWrite: 12.5 }],
  ["claude-haiku-4-5", { input: 1, output: 5, cachedInput: 0.1, cacheWrite: 1.25 }],
  ["claude-haiku-5-5", { input: 0.1, output: 0.5, cachedInput: 0.01, cacheWrite: 0.125, long: PAST_100K }],
  ["claude-opus-4-1", { input: 15, output: 75, cachedInput: 1.5, cacheWrite: 18.75 }],
  ["claude-opus-4-5", { input: 5, output: 25, cachedInput: 0.5, cacheWrite: 6.25 }],
  ["claude-opus-4-6", { input: 5, output: 25, cachedInput: 0.5, cacheWrite: 6.25 }],
  ["claude-opus-4-7", { input: 5, output: 25, cachedInput: 0.5, cacheWrite: 6.25 }],
  ["claude-opus-4-8", { input: 5, output: 25, cachedInput: 0.5, cacheWrite: 6.25 }],
  ["claude-opus-5", { input: 5, output: 25, cachedInput: 0.5, cacheWrite: 6.25 }],
  ["claude-opus-5-5", { input: 4, output: 20, cachedInput: 0.2, cacheWrite: 5 }],
  ["claude-sonnet-4-5", { input: 3, output: 15, cachedInput: 0.3, cacheWrite: 3.75, long: PAST_200K }],
  ["claude-sonnet-4-6", { input: 3, output: 15, cachedInput: 0.3, cacheWrite: 3.75 }],
  ["claude-sonnet-5", { input: 2, output: 10, cachedInput: 0.2, cacheWrite: 2.5 }],
  ["claude-sonnet-5-5", { input: 2, output: 10, cachedInput: 0.1, cacheWrite: 2.5 }],
  ["gemini-2.5-flash", { input: 0.3, output: 2.5, cachedInput: 0.03 }],
  ["gemini-2.5-flash-lite", { input: 0.1, output: 0.4, cachedInput: 0.01 }],
  ["gemini-2.5-pro", { input: 1.25, output: 10, cachedInput: 0.125, long: PAST_200K }],
  ["gemini-3-flash-preview", { input: 0.5, output: 3, cachedInput: 0.05 }],
  ["gemini-3-pro-preview", { input: 2, output: 12, cachedInput: 0.2, long: PAST_200K }],
  ["gemini-3.1-flash-lite", { input: 0.25, output: 1.5, cachedInput: 0.025 }],
  ["gemini-3.1-pro-preview", { input: 2, output: 12, cachedInput: 0.2, long: PAST_200K }],
  ["gemini-3.5-flash", { input: 1.5, output: 9, cachedInput: 0.15 }],
  ["gemini-3.5-flash-lite", { input: 0.3, output: 2.5, cachedInput: 0.03 }],
  ["gemini-4-argon", { input: 4, output: 20, cachedInput: 0.2 }],
  ["gpt-4.1", { input: 2, output: 8, cachedInput: 0.5 }],
  ["gpt-4.1-mini", { input: 0.4, output: 1.6, cachedInput: 0.1 }],
  ["gpt-4o", { input: 2.5, output: 10, cachedInput: 1.25 }],
  ["gpt-4o-2024-05-13", { input: 5, output: 15 }],
  ["gpt-4o-mini", { input: 0.15, output: 0.6, cachedInput: 0.075 }],
  ["gpt-5", { input: 1.25, output: 10, cachedInput: 0.125 }],
  ["gpt-5-mini", { input: 0.25, output: 2, cachedInput: 0.025 }],
  ["gpt-5-nano", { input: 0.05, output: 0.4, cachedInput: 0.005 }],
  ["gpt-5.1", { input: 1.25, output: 10, cachedInput: 0.125 }],
  ["gpt-5.2", { input: 1.75, output: 14, cachedInput: 0.175 }],
  ["gpt-5.3-codex", { input: 1.75, output: 14, cachedInput: 0.175 }],
  ["gpt-5.4", { input: 2.5, output: 15, cachedInput: 0.25, long: PAST_272K }],
  ["gpt-5.4-mini", { input: 0.75, output: 4.5, cachedInput: 0.075 }],
  ["gpt-5.4-nano", { input: 0.2, output: 1.25, cachedInput: 0.02 }],
  ["gpt-5.5", { input: 5, output: 30, cachedInput: 0.5, long: PAST_272K }],
  ["gpt-5.6-luna", { input: 0.2, output: 1.2, cachedInput: 0.02, cacheWrite: 0.25, long: PAST_272K }],
  ["gpt-5.6-sol", { input: 4, output: 20, cachedInput: 0.4, cacheWrite: 5, long: PAST_272K }],
  ["gpt-5.6-terra", { input: 2, output: 12, cachedInput: 0.2, cacheWrite: 2.5, long: PAST_272K }],
  ["gpt-6-astra", { input: 10, output: 50, cachedInput: 1, cacheWrite: 12.5, long: PAST_272K }],
  ["gpt-6-luna", { input: 0.1, output: 0.5, cachedInput: 0.01, cacheWrite: 0.125, long: PAST_272K }],
  ["gpt-6-sol", { input: 2, output: 10, cachedInput: 0.2, cacheWrite: 2.5, long: PAST_272K }],
  ["gpt-6.1-sol", { input: 2, output: 10, cachedInput: 0.1, cacheWrite: 2.5, long: PAST_272K }],
  ["o3", { input: 2, output: 8, cachedInput: 0.5 }],
  ["o4-mini", { input: 1.1, output: 4.4, cachedInput: 0.275 }],
]);

export function windowOf(id: string): number {
  return dialectOf({ provider: "", id }).window;
}

export function tariffOf(provider: string, id: string, prices: Record<string, Price>): Tariff | undefined {
  const ids = [id, id.replace(/-\d{4}-?\d\d-?\d\d$/, "")];
  const configured = ids.flatMap((each) => [`${provider}/${each}`, each]).find((key) => Object.hasOwn(prices, key));
  return configured ? prices[configured] : ids.map((each) => TARIFFS.get(each)).find(Boolean);
}
