import type { Repeats } from "../../store/schema.js";

/** The most calls in a cycle that is noticed. */
const LONGEST_CYCLE = 5;

/** Takes in one more call with its result, and says how many times running the shortest cycle that ends in it has come. */
export function countRepeats(
  before: Repeats | undefined,
  fingerprint: string,
): { repeats: Repeats; times: number; calls: number } {
  const earlier = before?.fingerprints ?? [];
  const streaks = earlier.map((each, index) => (each === fingerprint ? (before?.streaks[index] ?? 0) + 1 : 0));
  const rounds = streaks.map((streak, index) => Math.floor(streak / (index + 1)) + 1);
  const times = Math.max(1, ...rounds);
  const fingerprints = [fingerprint, ...earlier].slice(0, LONGEST_CYCLE);
  return { repeats: { fingerprints, streaks }, times, calls: Math.max(1, rounds.indexOf(times) + 1) };
}
