import { Refusal } from "../nouns/refusal.js";
import { head } from "../nouns/text.js";
import { type Builder, placeholder, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { type Actor, isAdmin } from "./actor.js";
import { FIRST_WORKSPACE } from "./workspaces.js";

export interface JobAccess {
  id: string;
  dir: string;
  /** `null` for a job that was started on the host, outside every project. */
  projectId: string | null;
  /** `null` for a job that was started on the host. */
  originatorId: string | null;
}

/**
 * The jobs that a person may see, as `visible`; it takes the parameters `workspaceId` and `role`.
 * A job that was started on the host belongs to the first workspace, and outside a project only admins see it.
 */
export function visibleJobs(db: Builder) {
  const jobs = db
    .selectFrom("jobs")
    .innerJoin("workspaces", (join) => join.on("workspaces.id", "=", placeholder<string>("workspaceId")))
    .leftJoin("origins", "origins.jobId", "jobs.id")
    .leftJoin("projects", (join) =>
      join.onRef("projects.workspaceId", "=", "workspaces.id").onRef("projects.dir", "=", "jobs.dir"),
    )
    .selectAll("jobs")
    .select((eb) => ["originatorId", eb.fn.coalesce("origins.projectId", "projects.id").as("projectId")])
    .where((eb) =>
      eb.or([
        eb("origins.workspaceId", "=", eb.ref("workspaces.id")),
        eb.and([
          eb("origins.jobId", "is", null),
          eb("workspaces.name", "=", FIRST_WORKSPACE),
          eb.or([eb("projects.id", "is not", null), eb(placeholder<string>("role"), "!=", "member")]),
        ]),
      ]),
    );
  return db.selectFrom(jobs.as("visible"));
}

const byId = statement<Pick<Actor, "workspaceId" | "role"> & { id: string }, JobAccess>((db, p) =>
  visibleJobs(db).select(["id", "dir", "projectId", "originatorId"]).where("id", "=", p.id),
);

export async function findJob(session: Session, actor: Actor, id: string): Promise<JobAccess | undefined> {
  return (await session.run(byId, { ...actor, id }))[0];
}

export async function readableJob(session: Session, actor: Actor, id: string): Promise<JobAccess> {
  const job = await findJob(session, actor, id);
  if (job) return job;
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
