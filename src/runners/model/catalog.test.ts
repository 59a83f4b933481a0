import { expect, test } from "vitest";
import { tariffOf, windowOf } from "./catalog.js";
import { usageOf } from "./usage.js";

const costOf = (id: string, input: number, prices = {}) =>
  usageOf({ input, output: 1000, cached: 0, cacheWrite: 0 }, tariffOf("openai", id, prices)).costUsd;

test("the settings beat the table, the full name beats the id, and an unknown price is null", () => {
  const [free, dear] = [
    { input: 0, output: 0 },
    { input: 1000, output: 1000 },
  ];

  expect(costOf("gpt-5.4-2026-03-05", 1000)).toBe(0.0175);
  expect(costOf("gpt-5.4-2026-03-05", 1000, { "gpt-5.4": dear })).toBe(2);
  expect(costOf("gpt-5.4", 1000, { "gpt-5.4": dear, "openai/gpt-5.4": free })).toBe(0);
  expect([costOf("gpt-5.4-unheard-of", 1000), costOf("constructor", 1000)]).toEqual([null, null]);
});

test("a long request is priced at the higher tier as a whole", () => {
  expect([costOf("gpt-5.4", 272_000), costOf("gpt-5.4", 300_000)]).toEqual([0.695, 1.5225]);
});

test.each([
  ["claude-sonnet-5-5", 1_000_000],
  ["claude-haiku-4-5-20251001", 200_000],
  ["claude-3-5-haiku", 200_000],
  ["anthropic/claude-opus-4.6", 1_000_000],
  ["gpt-5.4-mini", 272_000],
  ["gpt-6.1-sol", 872_000],
  ["qwen3", 128_000],
])("%s takes %i tokens", (id, tokens) => {
  expect(windowOf(id)).toBe(tokens);
});
