import { type Delivered, deliveriesOf } from "../../forge/deliveries.js";
import type { Owner, Work } from "../../forge/work.js";
import type { Command } from "../../kernel/kernel.js";
import { originOf } from "../../people/job-access.js";
import type { Context } from "../../runtime/context.js";
import type { PullRequestRow } from "../../store/pull-request-schema.js";
import type { CommentBody, IssueJobRow, IssueRow } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import { Refusal } from "../../types/refusal.js";
import { ownsStatus, type Principal } from "../access.js";
import { spendingOf } from "../budget.js";
import { applyRoute, routeOne } from "../comments/triggers.js";
import { WHY_BLOCKED } from "../jobs/prompts.js";
import { assigneeOf, jobsOfFamily, jobsOn } from "../queries.js";
import { record, requestAttention, withdrawAttention } from "../timeline.js";
import {
  get,
  type IssueTransaction,
  lockIssues,
  openIssueTransaction,
  openView,
  save,
  type View,
} from "../transaction.js";
import { BY_FORGE, noteMerged } from "./merging.js";
import { isBusy, withheldAgents } from "./publishing.js";

const workspaceOfIssue = statement<{ id: string }, { workspaceId: string }>((db, p) =>
  db.selectFrom("issues").select("workspaceId").where("id", "=", p.id),
);

async function workspaceOf(session: Session, { id }: PullRequestRow): Promise<string> {
  const [issue] = await session.run(workspaceOfIssue, { id });
  if (!issue) throw new Error(`The pull request ${id} belongs to no job and to no issue.`);
  return issue.workspaceId;
}

/** The pull requests of families of issues. A round of feedback is a comment that wakes the root issue's assignee. */
export function issueOwner({ kernel, startJob }: Context): Owner {
  const open = async (command: Command, row: PullRequestRow): Promise<IssueTransaction> =>
    openIssueTransaction(command, await workspaceOf(command.session, row), startJob);

  return {
    work: (row) =>
      kernel.store.read(async (session) => workOf(openView(session, await workspaceOf(session, row)), row)),
    lock: async ({ session }, row) => lockIssues(session, await workspaceOf(session, row)),
    // `launch` gives each job the row's inputs, since a leader passes the work on.
    startTurn: async (command, row, { text }) => postFeedback(await open(command, row), row, text),
    async changed(command, row, action, detail) {
      if (action === "waiting") return;
      const tx = await open(command, row);
      const root = await get(tx, "issues", row.id);
      const pullRequest = row.body.pull ?? null;
      await withdrawAttention(tx, root, "pull_request");
      if (action === "merged" && pullRequest) await noteMerged(tx, root, pullRequest, detail);
      if (action !== "opened" && action !== "closed" && action !== "stopped") return;
      await record(tx, root, BY_FORGE, { type: "pull", action, pullRequest, detail });
      if (action !== "stopped") return;
      await requestAttention(tx, root, (await principalOf(tx, root)).originatorId, "pull_request");
    },
  };
}

async function workOf(view: View, row: PullRequestRow): Promise<Work> {
  const root = await get(view, "issues", row.id);
  const jobs = (await jobsOfFamily(view, root.id)).toSorted(
    (left, right) => (left.endedAt ?? 0) - (right.endedAt ?? 0),
  );
  const deliveries: Delivered[] = [];
  let checked = false;
  for (const { id, isLeader, status } of jobs) {
    if (isLeader || status !== "completed" || !(await originOf(view.session, id))) continue;
    const jobTx = await view.job(id);
    for (const each of jobTx.job.setup.branch ? await deliveriesOf(jobTx) : []) {
      deliveries.push(each);
      const hasChanges = [each, ...each.parts].some(({ changedPaths }) => changedPaths.length > 0);
      checked = each.checked || (checked && !hasChanges);
    }
  }
  const last = jobs.at(-1);
  const state = await stateOf(view, row, root, last);
  const failure = state === "failed" ? await failureOf(view, root, last) : null;
  return { state, failure, deliveries, checked, usage: (await spendingOf(view, jobs)).usage, title: root.title };
}

function hasFailed(job: IssueJobRow | undefined): job is IssueJobRow {
  return job !== undefined && (job.status !== "completed" || job.decision?.outcome === "failed");
}

/** `last` is the job that ended last. */
async function stateOf(view: View, row: PullRequestRow, root: IssueRow, last?: IssueJobRow): Promise<Work["state"]> {
  if ((await isBusy(view, root.id)) || (await withheldAgents(view, row)).length > 0) return "busy";
  if (root.status === "cancelled") return "cancelled";
  // A leader that fails leaves the issue where it was.
  if (root.status === "blocked" || (row.body.round && hasFailed(last))) return "failed";
  return root.status === "in_review" || root.status === "done" ? "completed" : "busy";
}

/** It is posted on the forge. */
async function failureOf(view: View, root: IssueRow, last: IssueJobRow | undefined): Promise<string> {
  const isOpen = hasFailed(last) && (await get(view, "agents", last.agentId)).visibility !== "private";
  const task = isOpen && (await originOf(view.session, last.id)) ? await (await view.job(last.id)).root() : undefined;
  return task?.failure?.message ?? task?.cancelReason ?? `Its issue in Muster, number ${root.number}, needs a person.`;
}

/** The forge has no authority of its own. It acts on that of whoever last set the assignee to work. */
async function principalOf(view: View, root: IssueRow): Promise<Principal> {
  const last = (await jobsOn(view, root.id)).findLast((job) => ownsStatus(job, root));
  const { originatorId, autopilotId } = last ?? { originatorId: root.originatorId, autopilotId: null };
  return { ...BY_FORGE, originatorId, autopilotId, squadId: null };
}

/** A refusal takes the comment back, so the feedback is offered again until someone can be woken. */
async function postFeedback(tx: IssueTransaction, row: PullRequestRow, body: string): Promise<void> {
  const root = await get(tx, "issues", row.id);
  if (await isBusy(tx, root.id)) throw new Refusal("job_unfinished", "An agent has begun to work on the branch.");
  const refusal = (why: string): Refusal =>
    new Refusal(
      "nobody_to_wake",
      `Feedback has come back from the pull request, and nobody can be woken for it. ${why}`,
    );
  const target = assigneeOf(root);
  if (!target || target.type === "user") throw refusal(`Assign issue #${root.number} to an agent or a squad.`);

  const principal = await principalOf(tx, root);
  const entry: CommentBody = { type: "comment", body, replyTo: null, triggers: [], edited: null };
  const comment = await record(tx, root, principal, entry);
  // Its text is never read for mentions.
  const trigger = await applyRoute(tx, root, principal, await routeOne(tx, root, principal, target, "comment"), {
    ...{ type: "comment", commentId: comment.id, by: principal.author, target },
    ...{ delegator: null, fallback: false, isPlain: true },
  });
  if (trigger.reason === "closed") throw refusal(`Issue #${root.number} is ${root.status}. Move it back to in_review.`);
  if (trigger.reason) {
    throw refusal(trigger.message ?? `The assignee cannot start: ${WHY_BLOCKED[trigger.reason]}.`);
  }
  await save(tx, "timeline", comment, { entry: { ...entry, triggers: [trigger] } });
  // The limit on rounds bounds these.
  await save(tx, "issues", root, { hops: 0, hopsTold: false });
  row.body.commentId = comment.id;
}
