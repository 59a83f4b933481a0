import { setBudget } from "../kernel/commands/job.js";
import { notice } from "../kernel/commands/messages.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { JobRow } from "../store/schema.js";
import type { IssueJobRow, IssueRow } from "../store/squad-schema.js";
import { addUsage, NO_USAGE, totalOf, type Usage } from "../types/transcript.js";
import { jobsOfFamily } from "./queries.js";
import { get, type IssueTransaction, type View } from "./transaction.js";

/** What these jobs have used, and those of them that may use more. */
export async function spendingOf(view: View, jobs: IssueJobRow[]): Promise<{ usage: Usage; active: JobTransaction[] }> {
  let usage = NO_USAGE;
  const active: JobTransaction[] = [];
  for (const job of jobs) {
    const jobTx = job.status === "active" ? await view.job(job.id) : undefined;
    if (jobTx) active.push(jobTx);
    usage = addUsage(usage, jobTx?.job.usage ?? job.usage ?? NO_USAGE);
  }
  return { usage, active };
}

/** The kernel would speak of the job's own budget, which is only a share, and may be nothing. */
export function whySpent({ budget, usage }: Readonly<JobRow>, { number }: IssueRow): string | null {
  const { maxTokens = Infinity, maxCostUsd = Infinity } = budget;
  const flag = totalOf(usage).tokens >= maxTokens ? "tokens" : (usage.costUsd ?? 0) >= maxCostUsd ? "cost" : null;
  return (
    flag && `Its share of issue #${number}'s budget is spent. Raise it: muster issue edit ${number} --max-${flag} N`
  );
}

/** Deals out what is left of a family's budget evenly, so that its jobs cannot spend more between them. */
export async function shareBudget(tx: IssueTransaction, rootId: string): Promise<void> {
  const root = await get(tx, "issues", rootId);
  const { maxTokens, maxCostUsd } = root.budget;
  const { usage, active } = await spendingOf(tx, await jobsOfFamily(tx, rootId));
  const share = (most: number, spent: number | null): number => Math.max(0, most - (spent ?? 0)) / active.length;

  for (const jobTx of active) {
    const own = totalOf(jobTx.job.usage);
    const budget = { ...jobTx.job.budget };
    if (maxTokens === null) delete budget.maxTokens;
    else if (maxTokens !== undefined)
      budget.maxTokens = own.tokens + Math.ceil(share(maxTokens, totalOf(usage).tokens));
    if (maxCostUsd === null) delete budget.maxCostUsd;
    else if (maxCostUsd !== undefined) budget.maxCostUsd = (own.costUsd ?? 0) + share(maxCostUsd, usage.costUsd);
    const text = setBudget(jobTx, budget) && whySpent(jobTx.job, root);
    if (text) notice(jobTx, text);
  }
}

/** The limits that an issue at the top of its family has. */
export function limitsOf({ budget: { maxTokens, maxCostUsd } }: IssueRow): { maxTokens?: number; maxCostUsd?: number } {
  return { ...(maxTokens && { maxTokens }), ...(maxCostUsd && { maxCostUsd }) };
}
