import type { OriginRow } from "../store/people-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";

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
