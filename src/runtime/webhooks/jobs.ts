import type { JobTransaction } from "../../kernel/transaction.js";
import { originOf } from "../../people/job-access.js";
import type { AgentRow, IssueRow } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import { alertsIn } from "../../types/alert.js";
import type { EventBody } from "../../types/event.js";
import { head, lines } from "../../types/text.js";
import { subjectOf } from "./issues.js";
import { enqueue, factId } from "./outbox.js";

/** Far more than is shown, so that a secret which the sender is to hide is not cut in two. */
const KEPT_CHARS = 8000;

const turnOf = statement<{ id: string }, Pick<AgentRow, "visibility"> & { issueId: string | null }>((db, p) =>
  db
    .selectFrom("issueJobs")
    .innerJoin("agents", "agents.id", "issueJobs.agentId")
    .select(["visibility", "issueId"])
    .where("issueJobs.id", "=", p.id),
);
const issueById = statement<{ id: string }, Pick<IssueRow, "id" | "number" | "title">>((db, p) =>
  db.selectFrom("issues").select(["id", "number", "title"]).where("id", "=", p.id),
);

/** An issue speaks for its jobs. Whoever cancelled a job knows, and so does whoever is answered in a conversation. */
function isQuiet(event: EventBody, isOnIssue: boolean): boolean {
  if (event.type === "pull.updated") return isOnIssue && event.action === "stopped";
  if (event.type !== "job.finished") return false;
  return isOnIssue || event.status === "cancelled" || (event.turn !== undefined && event.status === "completed");
}

/** Adds to the outbox what a command's events mean for people, if the job came through a server. */
export async function notifyOfJob(tx: JobTransaction): Promise<void> {
  const { session, job } = tx;
  const alerts = alertsIn(tx.events);
  const origin = alerts.length > 0 && (await originOf(session, job.id));
  if (!origin) return;
  const [turn] = await session.run(turnOf, job);
  if (turn?.visibility === "private") return;

  const [issue] = turn?.issueId ? await session.run(issueById, { id: turn.issueId }) : [];
  const { assignment, failure } = await tx.root();
  const subject = issue ? subjectOf(issue) : head(assignment.goal, KEPT_CHARS);
  for (const { event, kind, message } of alerts) {
    if (isQuiet(event.body, issue !== undefined)) continue;
    await enqueue(session, origin.workspaceId, factId(job.id, event.seq), {
      ...{ kind, subject, jobId: job.id, issueId: issue?.id },
      message: lines(message, kind === "finished" && head(failure?.message ?? "", KEPT_CHARS)),
    });
  }
}
