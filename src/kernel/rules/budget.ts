import type { JobRow } from "../../store/schema.js";
import type { WaitingFor } from "../../types/task.js";
import type { Usage } from "../../types/transcript.js";
import { addUsage, NO_USAGE, totalOf } from "../../types/usage.js";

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
