import type { JobRow, TaskRow } from "../../store/schema.js";
import { type Builder, statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import type { Delivery } from "../../types/delivery.js";
import { Refusal } from "../../types/refusal.js";
import type { JobSummary } from "../../types/status.js";
import { head } from "../../types/text.js";
import { totalOf } from "../../types/transcript.js";
import { ROOT_ID } from "../transaction.js";

type SummaryRow = Pick<JobRow, "id" | "dir" | "usage" | "paused" | "files" | "createdAt" | "endedAt"> &
  Pick<TaskRow, "assignment" | "status"> & { delivery: Delivery | null };

export type DueJob = Pick<JobRow, "id" | "dir" | "dueAt" | "seq" | "counts" | "heldUpBy">;

const summaries = (db: Builder) =>
  db
    .selectFrom("jobs")
    .innerJoin("tasks", (join) => join.onRef("tasks.jobId", "=", "jobs.id").on("tasks.id", "=", ROOT_ID))
    .leftJoin("deliveries", (join) =>
      join.onRef("deliveries.jobId", "=", "jobs.id").onRef("deliveries.id", "=", "acceptedId"),
    )
    .select(["jobs.id", "dir", "usage", "paused", "files", "jobs.createdAt", "jobs.endedAt"])
    .select(["assignment", "status", "delivery"])
    .orderBy("jobs.createdAt", "desc");

const everywhere = statement<{ limit: number }, SummaryRow>((db, p) => summaries(db).limit(p.limit));
const inDir = statement<{ dir: string; limit: number }, SummaryRow>((db, p) =>
  summaries(db).where("dir", "=", p.dir).limit(p.limit),
);
const dirs = statement<unknown, { dir: string }>((db) => db.selectFrom("jobs").select("dir").distinct());
const fromId = statement<{ id: string }, { id: string }>((db, p) =>
  db.selectFrom("jobs").select("id").where("id", ">=", p.id).orderBy("id").limit(2),
);
const byKey = statement<{ key: string }, { id: string }>((db, p) =>
  db.selectFrom("jobs").select("id").where("key", "=", p.key),
);
const due = statement<{ until: number }, DueJob>((db, p) =>
  db
    .selectFrom("jobs")
    .select(["id", "dir", "dueAt", "seq", "counts", "heldUpBy"])
    .where("dueAt", "<=", p.until)
    .orderBy("dueAt"),
);
const holding = statement<unknown, Pick<JobRow, "id" | "dir" | "holder">>((db) =>
  db.selectFrom("jobs").select(["id", "dir", "holder"]).where("holder", "is not", null),
);

export function toSummary(row: SummaryRow): JobSummary {
  const { id, dir, usage, paused, files = null, createdAt, endedAt, assignment, status, delivery } = row;
  const checked = status === "completed" && delivery?.checked === true;
  return { id, status, checked, files, paused, goal: assignment.goal, dir, usage: totalOf(usage), createdAt, endedAt };
}

/** Newest first: those of one directory, or with `null`, all. */
export async function listJobs(session: Session, dir: string | null, limit: number): Promise<JobSummary[]> {
  const rows = await (dir === null ? session.run(everywhere, { limit }) : session.run(inDir, { dir, limit }));
  return rows.map(toSummary);
}

/** Every directory that a job has started in. */
export async function jobDirs(session: Session): Promise<string[]> {
  return (await session.run(dirs, {})).map(({ dir }) => dir);
}

/** Newest first: those of every directory that `isWanted`. */
export async function listJobsIn(
  session: Session,
  isWanted: (dir: string) => boolean,
  limit: number,
): Promise<JobSummary[]> {
  const found: JobSummary[] = [];
  for (const dir of (await jobDirs(session)).filter(isWanted)) found.push(...(await listJobs(session, dir, limit)));
  return found.sort((a, b) => b.createdAt - a.createdAt).slice(0, limit);
}

export async function jobIdByPrefix(session: Session, given: string): Promise<string> {
  const prefix = given.trim().toLowerCase();
  const next = /^\w+$/.test(prefix) ? await session.run(fromId, { id: prefix }) : [];
  const [first, second] = next.filter(({ id }) => id.startsWith(prefix));
  if (!first) throw new Refusal("unknown_job", `There is no job "${head(given, 40)}". \`muster list\` shows the jobs.`);
  if (second)
    throw new Refusal("ambiguous_job", `Both ${first.id} and ${second.id} start with "${prefix}". Type more.`);
  return first.id;
}

export async function jobIdByKey(session: Session, key: string): Promise<string | undefined> {
  return (await session.run(byKey, { key }))[0]?.id;
}

/** The jobs that need dispatching within `aheadMs`. */
export function dueJobs(session: Session, aheadMs: number): Promise<DueJob[]> {
  return session.run(due, { until: session.now + aheadMs });
}

export function jobsHoldingDirectories(session: Session): Promise<Pick<JobRow, "id" | "dir" | "holder">[]> {
  return session.run(holding, {});
}
