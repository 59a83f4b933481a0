import type { JobRow, Repeats } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";
import type { Budget } from "../../types/status.js";
import type { WaitingFor } from "../../types/task.js";
import { addUsage, NO_USAGE, totalOf, type Usage } from "../../types/transcript.js";

/** A reply that is stopped is paid for and lost, so an ordinary one may still finish once the budget is spent. */
const GRACE = { outputTokens: 4000, ms: 10_000 };

/** Why no model call may start, if none may. A spent number of runs stops only a new run. */
export function standstill(job: Readonly<JobRow>, before: "step" | "run"): WaitingFor | null {
  if (job.halt !== null) return { kind: "person", reason: job.halt };
  const reason = spent(job, before);
  return reason === null ? null : { kind: "budget", reason };
}

/** Whether a reply that is still coming must be stopped. `usage` is its own so far. */
export function isRunaway(job: Readonly<JobRow>, usage: Usage, now: number): boolean {
  const workedMs = job.counts.workedMs + now - job.counts.tickAt - GRACE.ms;
  const total = usage.outputTokens > GRACE.outputTokens ? addUsage(job.usage, usage) : NO_USAGE;
  return spent({ ...job, usage: total, counts: { ...job.counts, workedMs } }, "step") !== null;
}

function spent({ budget, usage, counts }: Readonly<JobRow>, before: "step" | "run"): string | null {
  const { maxTokens = Infinity, maxCostUsd = Infinity, maxTimeMs = Infinity, maxRuns = Infinity } = budget;
  if (totalOf(usage).tokens >= maxTokens) return `The budget of ${maxTokens} tokens is spent. Raise --max-tokens.`;
  if ((usage.costUsd ?? 0) >= maxCostUsd) return `The budget of $${maxCostUsd} is spent. Raise --max-cost.`;
  if (counts.workedMs >= maxTimeMs) return `The budget of ${maxTimeMs / 1000} s is spent. Raise --max-time.`;
  if (before === "run" && counts.runs >= maxRuns) return `The budget of ${maxRuns} runs is spent. Raise --max-runs.`;
  return null;
}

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

type Limits = Budget & { concurrency?: number };

const NAMES = ["maxTokens", "maxCostUsd", "maxTimeMs", "maxRuns", "concurrency"] as const;

/** The limits that are set, and nothing else that the caller's object holds. */
export function checkLimits(given: Limits): Limits {
  const limits: Limits = {};
  for (const name of NAMES) {
    const value = given[name];
    if (value === undefined) continue;
    const isCount = name === "concurrency";
    if (!(isCount ? Number.isInteger(value) && value < 2 ** 31 : Number.isFinite(value)) || value <= 0) {
      throw new Refusal("bad_limit", `${name} is ${value}. Give a ${isCount ? "whole " : ""}number above 0.`);
    }
    limits[name] = value;
  }
  return limits;
}
