import { expect, test } from "vitest";
import { correctPValues, pairedPValue, successOf, type Tally } from "./statistics.js";

// The expected values were computed with statsmodels 0.15.0 and SciPy 1.17.1, by the call above each test.

const [SOLVED, FAILED] = [
  { solved: 1, runs: 1 },
  { solved: 0, runs: 1 },
];
const times = <T>(count: number, value: T): T[] => Array(count).fill(value);
const near = (values: number[]) => values.map((value) => expect.closeTo(value, 12));
const ofThree = (...counts: number[]) => counts.map((solved) => ({ solved, runs: 3 }));
const zip = (a: Tally[], b: Tally[]) => a.map((each, at) => [each, b[at] as Tally] as const);

const FIRST = ofThree(3, 3, 2, 3, 1, 0, 2, 3, 3, 1, 2, 0);
const SECOND = ofThree(1, 3, 0, 2, 2, 0, 0, 1, 3, 0, 1, 1);

// statsmodels.stats.proportion.proportion_confint(solved, cases, method="wilson")
test.each([
  [0, 1, 0, 0.7934506856227627],
  [1, 1, 0.2065493143772374, 1],
  [0, 20, 0, 0.1611251580528194],
  [1, 29, 0.006113214292762667, 0.17175521879320294],
  [7, 10, 0.39677814746114537, 0.8922087325936989],
  [15, 148, 0.06238639953073628, 0.16048724172330803],
  [81, 263, 0.2552885198782742, 0.36620957698280004],
  [12, 12, 0.7575059933447589, 1],
])("%i of %i cases have Wilson's interval", (solved, cases, low, high) => {
  const tallies = [...times(solved, SOLVED), ...times(cases - solved, FAILED)];
  expect(successOf(tallies)).toEqual({ rate: solved / cases, interval: near([low, high]) });
});

// proportion_confint(23 / 3, 12, method="wilson")
test("with repeats, the interval is that of the cases' shares", () => {
  expect(successOf(FIRST).interval).toEqual(near([0.36629477503065877, 0.8441235564539965]));
});

test("repeats that only say the same again add no certainty", () => {
  const [always, never] = [
    { solved: 50, runs: 50 },
    { solved: 0, runs: 50 },
  ];
  expect(successOf([always, always, never])).toEqual(successOf([SOLVED, SOLVED, FAILED]));
  expect(pairedPValue(times(3, [always, never]))).toBe(0.25);
});

// statsmodels.stats.contingency_tables.mcnemar([[3, first], [second, 2]], exact=True).pvalue
test.each([
  [0, 0, 1],
  [1, 0, 1],
  [5, 0, 0.0625],
  [6, 0, 0.03125],
  [4, 4, 1],
  [9, 2, 0.0654296875],
  [25, 15, 0.1538599441628321],
  [160, 200, 0.03968427883649793],
])("%i cases for one side and %i for the other have McNemar's exact p-value", (first, second, p) => {
  const pairs = [
    ...times(3, [SOLVED, SOLVED] as const),
    ...times(first, [SOLVED, FAILED] as const),
    ...times(second, [FAILED, SOLVED] as const),
    ...times(2, [FAILED, FAILED] as const),
  ];
  expect(pairedPValue(pairs)).toBeCloseTo(p, 12);
});

// scipy.stats.permutation_test((a, b), lambda a, b: mean(a - b), permutation_type="samples", n_resamples=inf).pvalue
test("with repeats, also unequal ones, the p-value is that of the exact permutation test on the shares", () => {
  const tallies = (text: string) =>
    text.split(" ").map((share) => ({ solved: Number(share[0]), runs: Number(share[2]) }));
  expect(pairedPValue(zip(FIRST, SECOND))).toBeCloseTo(0.078125, 12);
  const unequal = zip(tallies("3/3 1/2 4/5 2/2 0/1 5/7 1/4 1/1"), tallies("1/3 1/3 1/5 0/2 1/4 2/7 1/2 2/3"));
  expect(pairedPValue(unequal)).toBeCloseTo(0.078125, 12);
});

test("sums that are equal count as equal with any number of repeats", () => {
  // The differences add up to an odd number of elevenths whatever their signs, so none is nearer to zero than this.
  const pair = (a: number, b: number) => [a, b].map((solved) => ({ solved, runs: 11 })) as [Tally, Tally];
  expect(pairedPValue([pair(6, 0), pair(0, 3), pair(0, 3), pair(1, 0)])).toBe(1);
});

// statsmodels.stats.multitest.multipletests(values, method="holm")
test("several p-values get Holm's correction", () => {
  expect(correctPValues([0.04, 0.01, 0.03, 0.6, 0.011, 0.5])).toEqual(near([0.12, 0.06, 0.12, 1, 0.06, 1]));
});
