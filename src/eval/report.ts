import { addUsage, NO_USAGE, totalOf } from "../types/transcript.js";
import type { Config } from "./job.js";
import type { Outcome } from "./outcome.js";
import type { Results } from "./run.js";
import { correctPValues, pairedPValue, successOf, type Tally } from "./statistics.js";

const SIGNIFICANCE = 0.05;

/** A figure that cannot be known is `null`. */
export interface ConfigFigures extends Pick<Config, "name" | "flags"> {
  /** The cases that have a counted run, and those runs. */
  cases: number;
  runs: number;
  solved: number;
  /** The mean over cases of the share of runs that solved each, with its 95% interval. */
  rate: number | null;
  interval: [low: number, high: number] | null;
  /** The runs whose job completed while the hidden tests fail. */
  falseClaims: number;
  costUsd: number | null;
  tokens: number;
  timeMs: number;
  /** What all runs took, the failed ones too, divided by `solved`. */
  costPerSolvedUsd: number | null;
  timePerSolvedMs: number | null;
  /** The share of input tokens that were read from the provider's cache. */
  cacheShare: number | null;
  deniedCalls: number;
  unfinished: number;
}

/** Two configurations on the cases that both have run. */
export interface Comparison {
  first: string;
  second: string;
  cases: number;
  /** On how many cases each solved a larger share of its runs. */
  firstBetter: number;
  secondBetter: number;
  /** The first's rate minus the second's. */
  difference: number;
  pValue: number;
  /** By Holm's method, for the number of comparisons in the report. */
  correctedPValue: number;
  couldBeChance: boolean;
}

export interface Report extends Results {
  configs: ConfigFigures[];
  comparisons: Comparison[];
  /** `tallies` has one entry for each configuration, in their order. */
  cases: { name: string; tallies: Tally[] }[];
}

export function reportOf(results: Results, configs: Pick<Config, "name" | "flags">[]): Report {
  const { outcomes, unfinished } = results;
  const cases = [...new Set([...outcomes, ...unfinished].map((each) => each.case))].map((name) => {
    const own = outcomes.filter((each) => each.case === name);
    return { name, tallies: configs.map((config) => tallyOf(own.filter((each) => each.config === config.name))) };
  });
  const columns = configs.map(({ name }, at) => ({ name, tallies: cases.map(({ tallies }) => tallies[at] as Tally) }));
  const raw = columns.flatMap((first, at) => columns.slice(at + 1).flatMap((second) => compare(first, second) ?? []));
  const corrected = correctPValues(raw.map(({ pValue }) => pValue));
  return {
    configs: configs.map((config, at) => figuresOf(config, results, columns[at]?.tallies ?? [])),
    comparisons: raw.map((each, at) => {
      const correctedPValue = corrected[at] ?? 1;
      return { ...each, correctedPValue, couldBeChance: correctedPValue >= SIGNIFICANCE };
    }),
    cases,
    ...results,
  };
}

function tallyOf(outcomes: Outcome[]): Tally {
  return { runs: outcomes.length, solved: outcomes.filter(({ solved }) => solved).length };
}

function figuresOf({ name, flags }: Pick<Config, "name" | "flags">, results: Results, tallies: Tally[]): ConfigFigures {
  const own = results.outcomes.filter(({ config }) => config === name);
  const counted = tallies.filter(({ runs }) => runs > 0);
  const { runs, solved } = tallyOf(own);
  const usage = totalOf(own.reduce((sum, each) => addUsage(sum, each.usage), NO_USAGE));
  // A sum that lacks some of its parts would make the configuration look cheap.
  const isPartial = own.some((each) => each.unpriced || (each.usage.costUsd === null && each.usage.tokens > 0));
  const costUsd = isPartial ? null : usage.costUsd;
  const timeMs = own.reduce((sum, each) => sum + each.timeMs, 0);
  return {
    ...{ name, flags, cases: counted.length, runs, solved },
    ...(runs > 0 ? successOf(counted) : { rate: null, interval: null }),
    falseClaims: own.filter((each) => each.claimed && !each.solved).length,
    ...{ costUsd, tokens: usage.tokens, timeMs },
    costPerSolvedUsd: costUsd === null || solved === 0 ? null : costUsd / solved,
    timePerSolvedMs: solved === 0 ? null : timeMs / solved,
    cacheShare: usage.inputTokens === 0 ? null : usage.cachedTokens / usage.inputTokens,
    deniedCalls: own.reduce((sum, each) => sum + each.denied, 0),
    unfinished: results.unfinished.filter(({ config }) => config === name).length,
  };
}

interface Column {
  name: string;
  tallies: Tally[];
}

function compare(first: Column, second: Column): Omit<Comparison, "correctedPValue" | "couldBeChance"> | null {
  const pairs = first.tallies
    .map((tally, at) => [tally, second.tallies[at] as Tally] as const)
    .filter((pair) => pair.every(({ runs }) => runs > 0));
  if (pairs.length === 0) return null;
  const gaps = pairs.map(([a, b]) => a.solved / a.runs - b.solved / b.runs);
  return {
    ...{ first: first.name, second: second.name, cases: pairs.length },
    firstBetter: gaps.filter((gap) => gap > 0).length,
    secondBetter: gaps.filter((gap) => gap < 0).length,
    difference: gaps.reduce((sum, gap) => sum + gap, 0) / pairs.length,
    pValue: pairedPValue(pairs),
  };
}
