import type { SegmentRow, TaskRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import { type FileState, sameState } from "../../types/delivery.js";
import type { TurnResult } from "../../types/event.js";
import { NO_USAGE } from "../../types/transcript.js";
import type { JobTransaction } from "../transaction.js";
import { acceptedDelivery, refusedDeliveries } from "./tasks.js";

// What the job's present turn has done: all since a person last gave it work.

/** Release 0.1.0 kept no count of turns, and there each version of the root task is one. */
export async function turnNumber(tx: JobTransaction): Promise<number> {
  return tx.job.setup.turn?.number ?? (await tx.root()).version;
}

const since = statement<{ jobId: string; after: number }, SegmentRow>((db, p) =>
  db.selectFrom("segments").selectAll().where("jobId", "=", p.jobId).where("id", ">", p.after).orderBy("id"),
);

/** The paths that differ from what they were as the turn began. Work in a worktree counts once it has landed. */
async function pathsOfTurn(tx: JobTransaction): Promise<string[]> {
  const after = tx.job.setup.turn?.segments ?? 0;
  const states = new Map<string, [FileState | null, FileState | null]>();
  for (const { changes } of tx.job.counts.segments > after ? await tx.segments.where(since, { after }) : []) {
    for (const { path, before, after, kind } of changes ?? []) {
      // An ignored file that the turn has made is a by-product, but one that it has overwritten was the person's.
      const [first] = states.get(path) ?? [before];
      if (kind !== "unclear") states.set(path, [first, kind && !first ? null : after]);
    }
  }
  return [...states].flatMap(([path, [before, after]]) => (sameState(before, after) ? [] : [path])).sort();
}

/** Whether the task is a conversation's own, and its turn has changed nothing. */
export async function isQuietTurn(tx: JobTransaction, { kind }: TaskRow): Promise<boolean> {
  return kind === "root" && tx.job.setup.conversation === true && (await pathsOfTurn(tx)).length === 0;
}

export async function resultOfTurn(tx: JobTransaction): Promise<TurnResult> {
  const root = await tx.root();
  const delivery =
    root.status === "completed"
      ? await acceptedDelivery(tx, root)
      : (await refusedDeliveries(tx, root)).at(-1)?.delivery;
  const [now, then] = [tx.job.usage, tx.job.setup.turn?.usage ?? NO_USAGE];
  return {
    number: await turnNumber(tx),
    paths: await pathsOfTurn(tx),
    checks: delivery?.checks.map(({ command, passed }) => ({ command, passed })) ?? [],
    checked: root.status === "completed" && delivery?.checked === true,
    usage: {
      inputTokens: now.inputTokens - then.inputTokens,
      outputTokens: now.outputTokens - then.outputTokens,
      cachedTokens: now.cachedTokens - then.cachedTokens,
      costUsd: now.costUsd === null ? null : now.costUsd - (then.costUsd ?? 0),
    },
  };
}
