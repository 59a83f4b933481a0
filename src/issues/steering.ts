import type { JobTransaction } from "../kernel/transaction.js";
import type { JobRow } from "../store/schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";

// What a person may do to any other job, and not to one on an issue: the issue's own rules would be passed by.

const turnOf = statement<{ id: string }, { number: number | null; rootNumber: number | null }>((db, p) =>
  db
    .selectFrom("issueJobs")
    .leftJoin("issues", "issues.id", "issueJobs.issueId")
    .leftJoin("issues as root", "root.id", "issueJobs.rootId")
    .select(["issues.number", "root.number as rootNumber"])
    .where("issueJobs.id", "=", p.id),
);

/** An ended turn stays ended: its agent may have another job on the issue by now. */
export async function checkMayReopen({ session, job }: JobTransaction): Promise<void> {
  const [turn] = job.endedAt === null ? [] : await session.run(turnOf, { id: job.id });
  if (!turn) return;
  const next =
    turn.number === null
      ? "Ask again with `muster issue quick`."
      : `For more work, comment on the issue: \`muster issue comment ${turn.number} TEXT\`.`;
  throw new Refusal("job_on_issue", `This job was an agent's turn on an issue, and the turn is over. ${next}`);
}

export async function checkOwnsBudget({ session, job }: JobTransaction, limits: JobRow["budget"]): Promise<void> {
  if (limits.maxTokens === undefined && limits.maxCostUsd === undefined) return;
  const number = (await session.run(turnOf, { id: job.id }))[0]?.rootNumber;
  if (!number) return;
  throw new Refusal(
    "shared_budget",
    `This job shares the budget of issue #${number}. Raise that: \`muster issue edit ${number}\` takes --max-tokens and --max-cost.`,
  );
}
