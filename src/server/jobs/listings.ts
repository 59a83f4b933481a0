import { sql } from "kysely";
import { matchesSearch, toSummary } from "../../kernel/queries/jobs.js";
import { ROOT_ID } from "../../kernel/transaction.js";
import { type JobAccess, managesJob, visibleJobs } from "../../people/job-access.js";
import type { Actor } from "../../people/users.js";
import { readPullRequest, statusOfPullRequest } from "../../runtime/pull-requests.js";
import type { ApprovalRow, JobRow, TaskRow } from "../../store/schema.js";
import { type Builder, placeholder, statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import type { Delivery } from "../../types/delivery.js";
import type { ApprovalRecord } from "../../types/status.js";
import { isFinished, type TaskStatus } from "../../types/task.js";
import type { Position } from "../paging.js";
import type { JobIssue, JobListing } from "./schema.js";

/** A failure needs a person for this long. After that it is only in the list of jobs. */
const FAILURE_SHOWN_MS = 7 * 86_400_000;

type Row = JobAccess &
  Pick<JobRow, "usage" | "budget" | "paused" | "files" | "setup" | "heldUpBy" | "createdAt" | "endedAt"> &
  Pick<TaskRow, "assignment" | "status" | "failure"> & { delivery: Delivery | null };
type PageParams = Actor & Position & { limit: number };

/** An empty filter lets every job through. */
interface JobFilter {
  state: string;
  projectId: string;
  originatorId: string;
  idPrefix: string;
}

const page = (db: Builder) =>
  visibleJobs(db)
    .innerJoin("tasks", (join) => join.onRef("tasks.jobId", "=", "visible.id").on("tasks.id", "=", ROOT_ID))
    .leftJoin("deliveries", (join) =>
      join.onRef("deliveries.jobId", "=", "visible.id").onRef("deliveries.id", "=", "acceptedId"),
    )
    .select(["visible.id", "visible.createdAt", "visible.endedAt", "dir", "projectId", "originatorId"])
    .select(["usage", "budget", "paused", "files", "setup", "heldUpBy", "assignment", "status", "failure", "delivery"])
    .where(({ eb, refTuple, tuple }) =>
      eb(
        refTuple("visible.createdAt", "visible.id"),
        "<",
        tuple(placeholder<number>("createdAt"), placeholder<string>("id")),
      ),
    )
    .orderBy("visible.createdAt", "desc")
    .orderBy("visible.id", "desc")
    .limit(placeholder<number>("limit"));

const state = sql<string>`case
  when status in ('completed', 'failed', 'cancelled') then status
  when paused is null then 'running'
  else 'paused' end`;

const filtered = statement<PageParams & JobFilter, Row>((db, p) =>
  page(db)
    .where((eb) => eb(p.state, "=", "").or(state, "=", p.state))
    .where((eb) => eb(p.projectId, "=", "").or("projectId", "=", p.projectId))
    .where((eb) => eb(p.originatorId, "=", "").or("originatorId", "=", p.originatorId))
    .where(sql<string>`substr(visible.id, 1, length(${p.idPrefix}))`, "=", p.idPrefix),
);
const needy = statement<PageParams & { since: number }, Row>((db, p) =>
  page(db)
    .where((eb) => eb(p.role, "!=", "member").or("originatorId", "=", p.userId))
    .where((eb) => {
      const asks = eb.selectFrom("approvals").select("code").whereRef("approvals.jobId", "=", "visible.id");
      // A quote inside a JSON string is escaped, so only the key itself matches.
      const stopped = eb
        .selectFrom("pullRequests")
        .select("pullRequests.id")
        .where("pullRequests.dueAt", "is not", null)
        .where(sql<string>`body`, "like", '%"stopped":"%');
      return eb.or([
        eb("visible.id", "in", stopped),
        eb("paused", "is not", null),
        eb("visible.endedAt", "is", null).and(eb.exists(asks.where("approvals.status", "=", "pending"))),
        eb("status", "=", "failed").and("visible.endedAt", ">", p.since).and("dismissedAt", "is", null),
      ]);
    }),
);
const tally = statement<{ jobId: string }, { status: TaskStatus; tally: number | string | bigint }>((db, p) =>
  db
    .selectFrom("tasks")
    .select((eb) => ["status", eb.fn.countAll().as("tally")])
    .where("jobId", "=", p.jobId)
    .where("kind", "in", ["team", "subagent"])
    .groupBy("status"),
);
const pending = statement<{ jobId: string }, ApprovalRow & { name: string }>((db, p) =>
  db
    .selectFrom("approvals")
    .innerJoin("members", (join) =>
      join.onRef("members.jobId", "=", "approvals.jobId").onRef("members.id", "=", "approvals.memberId"),
    )
    .selectAll("approvals")
    .select("name")
    .where("approvals.jobId", "=", p.jobId)
    .where("status", "=", "pending")
    .orderBy("approvals.id"),
);

async function toListings(session: Session, actor: Actor, rows: Row[]): Promise<JobListing[]> {
  const listings: JobListing[] = [];
  for (const { assignment, delivery, setup, ...job } of rows) {
    const under = await session.run(tally, { jobId: job.id });
    const progress = { total: 0, completed: 0, failed: 0, cancelled: 0 };
    for (const { status, tally } of under.length > 0 ? under : [{ status: job.status, tally: 1 }]) {
      progress.total += Number(tally);
      if (isFinished(status)) progress[status as keyof typeof progress] = Number(tally);
    }
    listings.push({
      ...job,
      ...toSummary({ ...job, assignment, delivery, setup }),
      progress,
      publishing: statusOfPullRequest(await readPullRequest(session, job.id)).publishing,
      issue: await issueOfJob(session, job.id),
      canManage: managesJob(actor, job),
    });
  }
  return listings;
}

/** Newest first, from after the position. */
export async function jobsMatching(
  session: Session,
  params: PageParams & JobFilter,
  search?: string,
): Promise<JobListing[]> {
  const found: Row[] = [];
  for (let from: Position | undefined = params; from && found.length < params.limit; ) {
    const rows: Row[] = await session.run(filtered, { ...params, createdAt: from.createdAt, id: from.id });
    for (const row of rows) if (!search || (await matchesSearch(session, row.id, search))) found.push(row);
    from = rows[params.limit - 1];
  }
  return toListings(session, params, found.slice(0, params.limit));
}

/** The jobs that wait for this person, or have lately failed on them. Newest first. */
export async function jobsInNeed(session: Session, params: PageParams): Promise<JobListing[]> {
  return toListings(session, params, await session.run(needy, { ...params, since: session.now - FAILURE_SHOWN_MS }));
}

export async function pendingApprovals(session: Session, jobId: string): Promise<ApprovalRecord[]> {
  const rows = await session.run(pending, { jobId });
  return rows.map(({ code, name, request, status, answer, createdAt }) => {
    return { id: code, member: name, ...request, status, answer, createdAt };
  });
}

const ofJob = statement<{ id: string }, JobIssue>((db, p) =>
  db
    .selectFrom("issueJobs")
    .innerJoin("issues", "issues.id", "issueJobs.issueId")
    .innerJoin("issues as root", "root.id", "issues.rootId")
    .innerJoin("agents", "agents.id", "issueJobs.agentId")
    .select(["issues.number", "root.number as rootNumber", "agents.name as agentName"])
    .where("issueJobs.id", "=", p.id),
);

export async function issueOfJob(session: Session, id: string): Promise<JobIssue | null> {
  return (await session.run(ofJob, { id }))[0] ?? null;
}
