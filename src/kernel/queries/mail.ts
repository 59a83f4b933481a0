import type { MessageRow, RunRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { JobTransaction } from "../transaction.js";

type OfJob = { jobId: string };

const messages = statement<OfJob, MessageRow>((db, p) =>
  db.selectFrom("messages").selectAll().where("jobId", "=", p.jobId).orderBy("id"),
);
const lastEnded = statement<OfJob, RunRow>((db, p) => {
  const ids = db
    .selectFrom("runs")
    .select(({ fn }) => fn.max("id").as("id"))
    .where("jobId", "=", p.jobId)
    .where("endedAt", "is not", null)
    .groupBy("memberId");
  return db.selectFrom("runs").selectAll().where("jobId", "=", p.jobId).where("id", "in", ids);
});

export function allMessages(tx: JobTransaction): Promise<MessageRow[]> {
  return tx.messages.select(messages, {});
}

/** For each member that has had a run end, the latest such. */
export function lastEndedRuns(tx: JobTransaction): Promise<RunRow[]> {
  return tx.runs.select(lastEnded, {});
}
