import { projectNamed } from "../people/projects.js";
import type { IssueJobRow } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { checkAssignable, startAssignee } from "./assignment.js";
import { forField } from "./fields.js";
import { type Changed, createIssue, type NewIssue, writeIssue } from "./issues.js";
import { PROTOCOL, startAgent } from "./launch.js";
import { agentPrincipal, userPrincipal } from "./speaker.js";
import { nextSeq } from "./timeline.js";
import { get, type IssueTransaction, save } from "./transaction.js";
import { addJob } from "./triggers.js";

/** Asks a squad's leader to write an issue from one sentence. */
export async function quickCreate(
  tx: IssueTransaction,
  userId: string,
  { text, squadId, project }: { text: string; squadId: string; project?: string },
): Promise<IssueJobRow> {
  const squad = await forField(["squadId"], get(tx, "squads", squadId));
  await forField(["squadId"], checkAssignable(tx, userId, { type: "squad", id: squadId }));
  const projectId = (await projectNamed(tx.session, tx.workspaceId, project)).id;
  const job = await addJob(tx, userPrincipal(userId), {
    issueId: null,
    rootId: null,
    seq: 0,
    agentId: squad.leaderId,
    squadId,
    isLeader: true,
    causes: [{ type: "request", text, projectId }],
  });
  await startAgent(tx, job, projectId, { goal: text, protocol: PROTOCOL.quickCreate });
  return job;
}

/** What an agent creates: a child of its issue, or in a quick create the issue itself, which goes to its squad. */
export async function createAsAgent(tx: IssueTransaction, job: IssueJobRow, fields: NewIssue): Promise<Changed> {
  const principal = agentPrincipal(job);
  const { title, body, assignee, dependsOn, parentId = job.issueId ?? undefined } = fields;
  const request = job.causes.find((cause) => cause.type === "request");
  if (!request || !job.squadId) return createIssue(tx, principal, { title, body, assignee, dependsOn, parentId });
  if (job.issueId) throw new Refusal("already_created", "You have written the issue. Call squad_record now.");

  const squad = { type: "squad", id: job.squadId } as const;
  const issue = await writeIssue(tx, principal, {
    title,
    body,
    dependsOn,
    assignee: squad,
    project: request.projectId,
  });
  // The job joins the issue, so the leader's first turn on it comes after this one.
  await save(tx, "issueJobs", job, { issueId: issue.id, rootId: issue.id, seq: await nextSeq(tx, issue) });
  return { issue, triggers: await startAssignee(tx, issue, principal) };
}
