import type { JobTransaction } from "../../kernel/transaction.js";
import { originOf } from "../../people/job-access.js";
import type { JobRequest } from "../../protocols/protocol.js";
import { askForLook, readPullRequest, statusOfPullRequest } from "../../runtime/pull-requests.js";
import type { Publication, PullRequestRow } from "../../store/pull-request-schema.js";
import type { IssueJobRow, IssueRow } from "../../store/squad-schema.js";
import { insertRows, updateRow } from "../../store/statement.js";
import { agentPrincipal, type Person } from "../access.js";
import { inputsOf } from "../dependencies.js";
import { familyOf, jobsOfFamily } from "../queries.js";
import { record, requestAttention } from "../timeline.js";
import { get, type IssueTransaction, type View } from "../transaction.js";
import { isClosedTo } from "../visibility.js";

// When a family's work becomes a pull request. Its row has the root issue's id, and changes only under the issues' lock.

const WITHHELD =
  "The branch holds a private agent's work, so nothing is pushed until someone who may see that work asks for it.";

/** The row's job, unless there is none yet or it has been pruned. */
async function jobOfRow(view: View, row: PullRequestRow | undefined): Promise<JobTransaction | undefined> {
  return row && (await originOf(view.session, row.jobId)) ? view.job(row.jobId) : undefined;
}

/** For a family whose work is to be published, before it has any. */
export function expectPullRequest(tx: IssueTransaction, root: IssueRow, body: Publication): Promise<void> {
  return insertRows(tx.session, "pullRequests", [
    { id: root.id, jobId: "", dueAt: null, asked: 0, holder: null, body },
  ]);
}

/** What the pull request means for the next job on the family's branch. */
export async function requestFor(
  view: View,
  root: IssueRow,
): Promise<Pick<JobRequest, "sharesPull" | "base" | "inputs">> {
  const row = await readPullRequest(view.session, root.id);
  const { watch = false, closes, inputs } = row?.body ?? {};
  return {
    sharesPull: { isAsked: watch || closes !== undefined, isNew: root.branch === null },
    base: (await jobOfRow(view, row))?.job.setup.branch?.base,
    inputs,
  };
}

/** Follows the start of a job whose work is to be published. */
export async function noteStart(tx: IssueTransaction, root: IssueRow, { job }: JobTransaction): Promise<void> {
  if (!job.setup.publishes) return;
  const row = await readPullRequest(tx.session, root.id);
  const jobId = (await jobOfRow(tx, row))?.job.id ?? job.id;
  if (row?.body.watch && row.jobId === jobId) return;
  await askForLook(tx.session, root.id, jobId, { watch: true, base: row?.body.base ?? job.setup.from });
}

/** Follows the end of any job in a family, once all that this sets going has been queued. */
export async function noteEnd(tx: IssueTransaction, issue: IssueRow, turn: IssueJobRow): Promise<void> {
  const row = await readPullRequest(tx.session, issue.rootId);
  if (!row) return;
  if (turn.causes.some((cause) => cause.type === "comment" && cause.by.type === "user")) {
    row.body.quietRounds = 0;
    await updateRow(tx.session, "pullRequests", row, ["body"]);
  }
  const { job } = await tx.job(turn.id);
  if (!turn.isLeader && job.setup.branch && job.counts.runs > 0) {
    await updateRow(tx.session, "pullRequests", Object.assign(row, { jobId: job.id }), ["jobId"]);
    if (row.body.watch && turn.status === "completed" && (await withheldAgents(tx, row)).length > 0) {
      const pullRequest = row.body.pull ?? null;
      await record(tx, issue, agentPrincipal(turn), { type: "pull", action: "stopped", pullRequest, detail: WITHHELD });
      await requestAttention(tx, issue, turn.originatorId, "pull_request");
    }
  }
  await publishIfDelivered(tx, issue);
}

export async function publishIfDelivered(tx: IssueTransaction, { rootId }: IssueRow): Promise<void> {
  const row = await readPullRequest(tx.session, rootId);
  if (!row?.body.watch || (await get(tx, "issues", rootId)).status !== "in_review") return;
  if ((await isBusy(tx, rootId)) || !(await jobOfRow(tx, row))) return;
  await askForLook(tx.session, rootId, row.jobId, { wanted: true });
}

/** The pull request stays as it is on the forge. */
export async function stopPublishing(tx: IssueTransaction, rootId: string): Promise<void> {
  const row = await readPullRequest(tx.session, rootId);
  if (row) await askForLook(tx.session, rootId, row.jobId, { wanted: false, watch: false });
}

export async function isBusy(view: View, rootId: string): Promise<boolean> {
  return (await jobsOfFamily(view, rootId)).some(({ endedAt }) => endedAt === null);
}

/** The root issues of the families whose work is on a branch: its own, and those that it builds on. */
export async function familiesOn(view: View, rootId: string): Promise<string[]> {
  const roots = new Set([rootId]);
  for (const id of roots) {
    for (const issue of await familyOf(view, await get(view, "issues", id))) {
      for (const input of await inputsOf(view, issue)) roots.add(input.rootId);
    }
  }
  return [...roots];
}

/** The private agents whose work is on the branch, although nobody has agreed to show it on the forge. */
export async function withheldAgents(view: View, { id, body }: Pick<PullRequestRow, "id" | "body">): Promise<string[]> {
  const agents = new Set<string>();
  for (const rootId of await familiesOn(view, id)) {
    const own = rootId === id ? undefined : await readPullRequest(view.session, rootId);
    const disclosed = [...(body.disclosed ?? []), ...(own?.body.disclosed ?? [])];
    for (const { agentId, isLeader, usage } of await jobsOfFamily(view, rootId)) {
      if (isLeader || usage === null || disclosed.includes(agentId)) continue;
      if ((await get(view, "agents", agentId)).visibility === "private") agents.add(agentId);
    }
  }
  return [...agents];
}

/** It is as private as the work in it. */
export async function pullRequestOfIssue(
  view: View,
  person: Person,
  issue: IssueRow,
): Promise<ReturnType<typeof statusOfPullRequest>> {
  const row = await readPullRequest(view.session, issue.rootId);
  if (!row || (await isClosedTo(view, person, issue))) return { pullRequest: null };
  const status = statusOfPullRequest(row);
  const isWithheld = row.body.watch && (await withheldAgents(view, row)).length > 0;
  return isWithheld ? { ...status, publishing: { state: "stopped", reason: WITHHELD } } : status;
}
