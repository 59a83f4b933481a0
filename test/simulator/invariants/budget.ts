import type { JobRow } from "../../../src/store/schema.js";
import type { Book, Change } from "../ledger.js";
import { world } from "../world.js";

const HOLD = "budgets hold";

const tokensOf = ({ usage }: JobRow) => usage.inputTokens + usage.outputTokens;

export function isSpent(job: JobRow, forRun: boolean): boolean {
  const { maxTokens = Infinity, maxTimeMs = Infinity, maxRuns = Infinity } = job.budget;
  return tokensOf(job) >= maxTokens || job.counts.workedMs >= maxTimeMs || (forRun && job.counts.runs >= maxRuns);
}

/** For each job's log, the members that have had their one call since its budget was spent. */
const overshoots = new WeakMap<Book["events"], Set<number | null>>();

/** For each job's log, the tokens of each reply that was cut off and is not yet paid for. Such a reply is never stored. */
export const cutReplies = new WeakMap<Book["events"], number[]>();

export function checkBudget({ before, after, events }: Change): void {
  if (!before) return;
  const over = overshoots.get(after.events) ?? new Set();
  overshoots.set(after.events, over);
  if (!isSpent(before.job, false)) over.clear();

  let charged = 0;
  for (const { body, memberId } of events) {
    if (body.type !== "step.reply" || !body.usage) continue;
    charged += body.usage.inputTokens + body.usage.outputTokens;
    world.expect(!over.has(memberId), HOLD, `"${body.member}" began a model call after the budget was spent`);
    // This reply was under way already, or is the one that spent it.
    if (isSpent(after.job, false)) over.add(memberId);
  }
  const unexplained = tokensOf(after.job) - tokensOf(before.job) - charged;
  const cuts = cutReplies.get(after.events) ?? [];
  const paysForCut = cuts.includes(unexplained);
  if (paysForCut) cuts.splice(cuts.indexOf(unexplained), 1);
  world.expect(unexplained === 0 || paysForCut, HOLD, "the job's usage is not its replies'");

  // Closing a job that has no lead calls no model.
  const started = after.runs.slice(before.runs.length).filter(({ memberId }) => memberId !== 1 || after.job.setup.led);
  const mayStart = !isSpent(before.job, true) && after.runs.length <= (after.job.budget.maxRuns ?? Infinity);
  world.expect(started.length === 0 || mayStart, HOLD, "a run started after the budget was spent");
}
