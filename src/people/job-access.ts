import type { SelectQueryBuilder } from "kysely";
import type { OriginRow } from "../store/people-schema.js";
import type { JobRow, Tables } from "../store/schema.js";
import type { IssueJobRow } from "../store/squad-schema.js";
import { type Builder, insertRows, placeholder, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { Refusal } from "../types/refusal.js";
import { head } from "../types/text.js";
import { type Actor, FIRST_WORKSPACE, isAdmin } from "./users.js";

const ofJob = statement<{ jobId: string }, OriginRow>((db, p) =>
  db.selectFrom("origins").selectAll().where("jobId", "=", p.jobId),
);

/** Part of the command that starts the job. From then on a server runs it. */
export function recordOrigin(session: Session, origin: OriginRow): Promise<void> {
  const { jobId, workspaceId, projectId, originatorId } = origin;
  return insertRows(session, "origins", [{ jobId, workspaceId, projectId, originatorId }]);
}

export async function originOf(session: Session, jobId: string): Promise<OriginRow | undefined> {
  return (await session.run(ofJob, { jobId }))[0];
}

export interface JobAccess {
  id: string;
  dir: string;
  /** `null` for a job that was started on the host, outside every project. */
  projectId: string | null;
  /** `null` for a job that was started on the host. */
  originatorId: string | null;
}

const me = {
  workspaceId: placeholder<string>("workspaceId"),
  userId: placeholder<string>("userId"),
  role: placeholder<string>("role"),
};

const NO_JOB = {
  deferred: ["job_deferred", "is deferred, and starts when its agent's current job on the issue ends"],
  dropped: ["not_found", "was dropped before it started"],
  pruned: ["not_found", "has ended, and its record was pruned"],
} as const;

const othersPrivate = (db: Builder) =>
  db
    .selectFrom("issueJobs")
    .innerJoin("agents", "agents.id", "issueJobs.agentId")
    .select("issueJobs.id")
    .where("visibility", "=", "private")
    .where("agents.ownerId", "!=", me.userId)
    .where("issueJobs.originatorId", "!=", me.userId);

/**
 * The jobs that a person may see, as `visible`. Its parameters are an `Actor`'s. A job that was started on the host
 * belongs to the first workspace. Members see neither those outside a project nor those of others' private agents.
 */
export function visibleJobs(
  db: Builder,
): SelectQueryBuilder<Tables & { visible: JobRow & JobAccess }, "visible", object> {
  const jobs = db
    .selectFrom("jobs")
    .innerJoin("workspaces", (join) => join.on("workspaces.id", "=", me.workspaceId))
    .leftJoin("origins", "origins.jobId", "jobs.id")
    .leftJoin("projects", (join) =>
      join.onRef("projects.workspaceId", "=", "workspaces.id").onRef("projects.dir", "=", "jobs.dir"),
    )
    .selectAll("jobs")
    .select((eb) => ["originatorId", eb.fn.coalesce("origins.projectId", "projects.id").as("projectId")])
    .where((eb) =>
      eb.or([
        eb("origins.workspaceId", "=", eb.ref("workspaces.id")),
        eb("origins.jobId", "is", null).and("workspaces.name", "=", FIRST_WORKSPACE),
      ]),
    )
    .where((eb) =>
      eb.or([
        eb(me.role, "!=", "member"),
        eb(eb.fn.coalesce("origins.projectId", "projects.id"), "is not", null).and(
          "jobs.id",
          "not in",
          othersPrivate(db),
        ),
      ]),
    );
  return db.selectFrom(jobs.as("visible"));
}

const byId = statement<Actor & { id: string }, JobAccess>((db, p) =>
  visibleJobs(db).select(["id", "dir", "projectId", "originatorId"]).where("id", "=", p.id),
);

const turnById = statement<Actor & { id: string }, Pick<IssueJobRow, "status" | "usage"> & { number: number }>(
  (db, p) =>
    db
      .selectFrom("issueJobs")
      .innerJoin("issues", "issues.id", "issueJobs.issueId")
      .select(["issueJobs.status", "usage", "number"])
      .where("issueJobs.workspaceId", "=", p.workspaceId)
      .where("issueJobs.id", "=", p.id)
      .where((eb) => eb(p.role, "!=", "member").or("issueJobs.id", "not in", othersPrivate(db))),
);

export async function findJob(session: Session, actor: Actor, id: string): Promise<JobAccess | undefined> {
  return (await session.run(byId, { ...actor, id }))[0];
}

export async function readableJob(session: Session, actor: Actor, id: string): Promise<JobAccess> {
  const job = await findJob(session, actor, id);
  if (job) return job;
  // An issue gives out a turn's id before its job exists, and keeps it after.
  const [turn] = await session.run(turnById, { ...actor, id });
  if (turn) {
    const [code, what] = NO_JOB[turn.status === "deferred" ? "deferred" : turn.usage ? "pruned" : "dropped"];
    throw new Refusal(code, `This job ${what}. \`muster issue show ${turn.number}\` shows its issue.`);
  }
  throw new Refusal("not_found", `There is no job "${head(id, 40)}". \`muster list\` shows the jobs.`);
}

export function managesJob(actor: Actor, { originatorId }: JobAccess): boolean {
  return !actor.run && (isAdmin(actor) || originatorId === actor.userId);
}

export async function manageableJob(session: Session, actor: Actor, id: string): Promise<JobAccess> {
  const job = await readableJob(session, actor, id);
  if (managesJob(actor, job)) return job;
  throw new Refusal("forbidden", "Only this job's originator, an admin or an owner may steer it. Ask one of them.");
}
