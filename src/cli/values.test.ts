import { expect, test } from "vitest";
import { parseCount, parseDollars, parseDuration, parseTokens } from "./values.js";

test("limits are read as people type them", () => {
  expect(["90s", "20M", "1h30m", "1h 30m", "1.5h", "250ms"].map(parseDuration)).toEqual([
    90_000, 1_200_000, 5_400_000, 5_400_000, 5_400_000, 250,
  ]);
  expect(["3000", "500k", "1.5M"].map(parseTokens)).toEqual([3000, 500_000, 1_500_000]);
  expect(["5", "$0.50", ".25"].map(parseDollars)).toEqual([5, 0.5, 0.25]);
});

test.each([
  [parseDuration, ["20", "", "0s", "-5m", "5 minutes", "1h30"]],
  [parseTokens, ["", "0", "-1", "1.500", "1,500", "1e3", "lots"]],
  [parseDollars, ["", "0", "-1", "1,50", "Infinity"]],
  [parseCount, ["", "0", "1.5", "0x10", "9".repeat(20)]],
])("%o refuses what it would have to guess", (parse, texts) => {
  for (const text of texts) expect(() => parse(text), text).toThrow(/^Give /);
});
