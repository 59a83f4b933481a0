import { sql } from "kysely";
import type { EventRow, JobRow, TaskRow } from "../../store/schema.js";
import { type Builder, statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import type { Delivery } from "../../types/delivery.js";
import { PERSON, searchKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import type { JobState, JobSummary } from "../../types/status.js";
import { isFinished } from "../../types/task.js";
import { head } from "../../types/text.js";
import { totalOf } from "../../types/transcript.js";
import { QUESTION } from "../commands/approvals.js";
import { ROOT_ID } from "../transaction.js";

type SummaryRow = Pick<JobRow, "id" | "dir" | "usage" | "paused" | "files" | "setup" | "createdAt" | "endedAt"> &
  Pick<TaskRow, "assignment" | "status"> & { delivery: Delivery | null };

type Holding = Pick<JobRow, "id" | "dir" | "holder" | "paused">;

/** `heldUpBy` leaves out a job that is paused, since that may give its directory up. */
export type DueJob = Pick<JobRow, "id" | "dir" | "dueAt" | "seq" | "counts" | "heldUpBy">;

const summaries = (db: Builder) =>
  db
    .selectFrom("jobs")
    .innerJoin("tasks", (join) => join.onRef("tasks.jobId", "=", "jobs.id").on("tasks.id", "=", ROOT_ID))
    .leftJoin("deliveries", (join) =>
      join.onRef("deliveries.jobId", "=", "jobs.id").onRef("deliveries.id", "=", "acceptedId"),
    )
    .select(["jobs.id", "dir", "usage", "paused", "files", "setup", "jobs.createdAt", "jobs.endedAt"])
    .select(["assignment", "status", "delivery"])
    .orderBy("jobs.createdAt", "desc");

const everywhere = statement<{ limit: number }, SummaryRow>((db, p) => summaries(db).limit(p.limit));
const inDir = statement<{ dir: string; limit: number }, SummaryRow>((db, p) =>
  summaries(db).where("dir", "=", p.dir).limit(p.limit),
);
const EVERY = 2 ** 31 - 1;
/** An event's JSON begins with its type. */
const exchanges = statement<{ jobId: string }, Pick<EventRow, "body">>((db, p) =>
  db
    .selectFrom("events")
    .select("body")
    .where("jobId", "=", p.jobId)
    .where("memberId", "is", null)
    .where(sql<string>`substr(body, 10, 4)`, "in", ["job.", "turn", "mess", "appr"]),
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
    .select(["id", "dir", "dueAt", "seq", "counts"])
    .select((eb) =>
      eb
        .selectFrom("jobs as rival")
        .select("rival.id")
        .whereRef("rival.id", "=", "jobs.heldUpBy")
        .where("rival.paused", "is", null)
        .as("heldUpBy"),
    )
    .where("dueAt", "<=", p.until)
    .orderBy("dueAt"),
);
const holding = statement<unknown, Holding>((db) =>
  db.selectFrom("jobs").select(["id", "dir", "holder", "paused"]).where("holder", "is not", null),
);

export function toSummary(row: SummaryRow): JobSummary {
  const { id, dir, usage, paused, files = null, createdAt, endedAt, assignment, status, delivery } = row;
  const checked = status === "completed" && (row.setup.checked ?? delivery?.checked === true);
  const summary = { id, status, checked, files, paused, goal: assignment.goal, dir };
  return {
    ...summary,
    usage: totalOf(usage),
    createdAt,
    endedAt,
    ...(row.setup.conversation && { conversation: true }),
  };
}

export interface JobFilter {
  limit: number;
  state?: JobState;
  search?: string;
}

function stateOf({ status, paused }: JobSummary): string {
  return isFinished(status) ? status : paused ? "paused" : "running";
}

/** What a person said in this event, or was asked or answered. */
function saidIn({ body }: Pick<EventRow, "body">): string | null | undefined {
  switch (body.type) {
    case "job.created":
      return body.goal;
    case "job.finished":
      return body.summary;
    case "turn.started":
      return body.text;
    case "message.sent":
      return body.from === PERSON || body.to === PERSON ? body.text : null;
    case "approval.requested":
      return body.tool === QUESTION ? body.reason : null;
    case "approval.decided":
      return body.answer;
    default:
      return null;
  }
}

/** Whether a job's id, and what passed between it and people, hold all these words. */
export async function matchesSearch(session: Session, jobId: string, search: string): Promise<boolean> {
  const all = searchKey([jobId, ...(await session.run(exchanges, { jobId })).map(saidIn)].join(" "));
  return searchKey(search)
    .split(" ")
    .every((word) => all.includes(word));
}

/** Newest first: those of one directory, or with `null`, all. */
export async function listJobs(session: Session, dir: string | null, filter: JobFilter): Promise<JobSummary[]> {
  const { state, search } = filter;
  const limit = state || search ? EVERY : filter.limit;
  const rows = await (dir === null ? session.run(everywhere, { limit }) : session.run(inDir, { dir, limit }));
  const found: JobSummary[] = [];
  for (const job of rows.map(toSummary)) {
    if (found.length === filter.limit) break;
    if ((!state || stateOf(job) === state) && (!search || (await matchesSearch(session, job.id, search))))
      found.push(job);
  }
  return found;
}

/** Every directory that a job has started in. */
export async function jobDirs(session: Session): Promise<string[]> {
  return (await session.run(dirs, {})).map(({ dir }) => dir);
}

/** Newest first: those of every directory that `isWanted`. */
export async function listJobsIn(
  session: Session,
  isWanted: (dir: string) => boolean,
  filter: JobFilter,
): Promise<JobSummary[]> {
  const found: JobSummary[] = [];
  for (const dir of (await jobDirs(session)).filter(isWanted)) found.push(...(await listJobs(session, dir, filter)));
  return found.sort((a, b) => b.createdAt - a.createdAt).slice(0, filter.limit);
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

export function jobsHoldingDirectories(session: Session): Promise<Holding[]> {
  return session.run(holding, {});
}
