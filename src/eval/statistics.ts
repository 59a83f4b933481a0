// The case is the unit of every figure here. Repeats of one case are not independent, so they only refine its share.

/** The normal distribution's 97.5th percentile. */
const Z = 1.959963984540054;
/** Every count of repeats up to ten divides it. Shares that have no common denominator up to it are rounded to it. */
const FINEST = 2520;

/** How often one case was solved. */
export interface Tally {
  solved: number;
  runs: number;
}

/**
 * The mean of the cases' shares, with Wilson's 95% interval. A share varies no more than a coin with the same mean, so
 * counting each case once holds however alike its repeats are.
 */
export function successOf(cases: readonly Tally[]): { rate: number; interval: [low: number, high: number] } {
  const n = cases.length;
  const rate = cases.reduce((sum, { solved, runs }) => sum + solved / runs, 0) / n;
  const weight = Z ** 2 / n;
  const centre = (rate + weight / 2) / (1 + weight);
  const reach = Math.sqrt(weight * rate * (1 - rate) + weight ** 2 / 4) / (1 + weight);
  return { rate, interval: [rate === 0 ? 0 : centre - reach, rate === 1 ? 1 : centre + reach] };
}

/**
 * The exact two-sided p-value of the sign-flip permutation test: how often the sum of the differences would be as far
 * from zero if each case had favoured either side by the toss of a coin. With one run a case it is McNemar's exact test.
 */
export function pairedPValue(pairs: readonly (readonly [Tally, Tally])[]): number {
  // Rounding would part sums that are equal.
  const counts = [...new Set(pairs.flat().map(({ runs }) => runs))];
  let scale = 1;
  while (scale < FINEST && counts.some((runs) => scale % runs !== 0)) scale++;
  const steps = pairs
    .map(([a, b]) => Math.round(scale * (a.solved / a.runs - b.solved / b.runs)))
    .filter((step) => step !== 0);
  let chances = new Map([[0, 1]]);
  for (const step of steps) {
    const next = new Map<number, number>();
    for (const [sum, chance] of chances) {
      for (const reached of [sum - step, sum + step]) next.set(reached, (next.get(reached) ?? 0) + chance / 2);
    }
    chances = next;
  }
  const seen = Math.abs(steps.reduce((sum, step) => sum + step, 0));
  const total = [...chances].reduce((p, [sum, chance]) => (Math.abs(sum) >= seen ? p + chance : p), 0);
  return Math.min(1, total);
}

/** Holm's correction. Among many comparisons, some p-value would otherwise be small by luck. */
export function correctPValues(values: readonly number[]): number[] {
  const corrected = [...values];
  let floor = 0;
  for (const [rank, [index, value]] of [...values.entries()].sort((a, b) => a[1] - b[1]).entries()) {
    floor = Math.max(floor, Math.min(1, value * (values.length - rank)));
    corrected[index] = floor;
  }
  return corrected;
}
