import type { MemberRow, RunRow } from "../../store/schema.js";
import { type Builder, statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import { nameKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { head, listed } from "../../types/text.js";
import { type JobTransaction, LEAD_ID } from "../transaction.js";
import { poolOf } from "./pool.js";

type OfJob = { jobId: string };

const members = (db: Builder) => db.selectFrom("members").selectAll();

const all = statement<OfJob, MemberRow>((db, p) => members(db).where("jobId", "=", p.jobId).orderBy("id"));
const byKey = statement<OfJob & { key: string }, MemberRow>((db, p) =>
  members(db).where("jobId", "=", p.jobId).where("key", "=", p.key),
);
const teammates = statement<OfJob, MemberRow>((db, p) =>
  members(db).where("jobId", "=", p.jobId).where("role", "=", "teammate").where("dismissed", "=", false).orderBy("id"),
);
const roster = statement<OfJob & { limit: number }, { name: string }>((db, p) =>
  db
    .selectFrom("members")
    .select("name")
    .where("jobId", "=", p.jobId)
    .where("role", "=", "teammate")
    .where("dismissed", "=", false)
    .orderBy("id")
    .limit(p.limit),
);
const free = statement<OfJob & { after: number; limit: number }, MemberRow>((db, p) =>
  members(db)
    .where("jobId", "=", p.jobId)
    .where("role", "=", "teammate")
    .where("id", ">", p.after)
    .where("dismissed", "=", false)
    .where("owned", "=", 0)
    .where("runId", "is", null)
    .where("wait", "is", null)
    .orderBy("id")
    .limit(p.limit),
);
const woken = statement<OfJob & { skip: number; limit: number }, MemberRow>((db, p) =>
  members(db)
    .where("jobId", "=", p.jobId)
    .where("wakeAt", "is not", null)
    .orderBy("wakeAt")
    .orderBy("id")
    .limit(p.limit)
    .offset(p.skip),
);
const waiting = statement<OfJob, MemberRow>((db, p) =>
  members(db).where("jobId", "=", p.jobId).where("wait", "is not", null).orderBy("id"),
);
const live = statement<OfJob, RunRow>((db, p) =>
  db.selectFrom("runs").selectAll().where("jobId", "=", p.jobId).where("leaseUntil", "is not", null),
);

export function allMembers(tx: JobTransaction): Promise<MemberRow[]> {
  return tx.members.where(all, {});
}

export async function findMember(tx: JobTransaction, name: string): Promise<MemberRow | undefined> {
  return (await tx.members.where(byKey, { key: nameKey(name.trim()) }))[0];
}

/** The members of the team, the lead included if there is one. */
export async function teamOf(tx: JobTransaction): Promise<MemberRow[]> {
  return [...(tx.job.setup.led ? [await tx.lead()] : []), ...(await tx.members.where(teammates, {}))];
}

/** The lead of a job that has none only closes it. That calls no model, so no budget stops it. */
export function isCloser({ job }: JobTransaction, { role }: MemberRow): boolean {
  return role === "lead" && !job.setup.led;
}

export async function teammateNames(tx: JobTransaction, limit: number): Promise<string[]> {
  return (await tx.members.select(roster, { limit })).map(({ name }) => name);
}

/** A member that can be messaged. Only a person can reach someone else's subagent. */
export async function recipientNamed(tx: JobTransaction, name: string, by: "person" | "member"): Promise<MemberRow> {
  const member = await findMember(tx, name);
  const inTeam = member?.role === "teammate" || (member?.role === "lead" && tx.job.setup.led);
  const atWork = member?.role === "subagent" && member.owned > 0;
  if (member && !member.dismissed && (inTeam || (by === "person" && atWork))) return member;

  const what = member?.dismissed
    ? `"${member.name}" was cancelled or has retired`
    : `Nobody in the team is named "${head(name, 80)}"`;
  const names = (await teamOf(tx)).map((each) => each.name);
  throw new Refusal("unknown_member", `${what}. The members are: ${listed(names, 60) || "none"}.`);
}

/** Teammates that the pool could give a task to, in growing batches, since the first one mostly does. */
export async function* freeMembers(tx: JobTransaction): AsyncGenerator<MemberRow> {
  for (let [after, limit] = [0, 1]; ; limit *= 4) {
    const batch = await tx.members.where(free, { after, limit });
    yield* batch;
    if (batch.length < limit) return;
    after = batch.at(-1)?.id ?? after;
  }
}

/** Members with a wake, the earliest first. */
export function wokenMembers(tx: JobTransaction, skip: number, limit: number): Promise<MemberRow[]> {
  return tx.members.where(woken, { skip, limit });
}

export function waitingMembers(tx: JobTransaction): Promise<MemberRow[]> {
  return tx.members.where(waiting, {});
}

export async function liveRuns(tx: JobTransaction): Promise<RunRow[]> {
  return tx.job.counts.liveRuns === 0 ? [] : tx.runs.where(live, {});
}

/** Whether anyone but the lead is at work, or will be without the lead's help. */
export async function teamCanAdvance(tx: JobTransaction): Promise<boolean> {
  if (tx.job.counts.liveRuns > Number((await tx.lead()).runId !== null)) return true;
  const expected = [...(await wokenMembers(tx, 0, 2)), ...(await waitingMembers(tx))];
  if (expected.some(({ id }) => id !== LEAD_ID)) return true;
  const pool = await poolOf(tx);
  if (!(await pool.hasWork())) return false;
  for await (const member of freeMembers(tx)) if ((await pool.offeredTo(member)).length > 0) return true;
  return false;
}

const lastEnded = statement<OfJob, RunRow>((db, p) => {
  const ids = db
    .selectFrom("runs")
    .select(({ fn }) => fn.max("id").as("id"))
    .where("jobId", "=", p.jobId)
    .where("endedAt", "is not", null)
    .groupBy("memberId");
  return db.selectFrom("runs").selectAll().where("jobId", "=", p.jobId).where("id", "in", ids);
});

/** For each member that has had a run end, the latest such. */
export function lastEndedRuns(tx: JobTransaction): Promise<RunRow[]> {
  return tx.runs.select(lastEnded, {});
}

const liveAnywhere = statement<unknown, RunRow>((db) =>
  db.selectFrom("runs").selectAll().where("leaseUntil", "is not", null),
);

export function liveRunsOfAllJobs(session: Session): Promise<RunRow[]> {
  return session.run(liveAnywhere, {});
}
