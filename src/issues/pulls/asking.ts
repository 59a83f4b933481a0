import { originOf } from "../../people/job-access.js";
import { openJob } from "../../runtime/changes.js";
import type { Context } from "../../runtime/context.js";
import { askForLook, readPullRequest } from "../../runtime/pull-requests.js";
import type { IssueRow } from "../../store/squad-schema.js";
import { Refusal } from "../../types/refusal.js";
import { mayManage, type Person } from "../access.js";
import { familyOf, issueNamed, jobsOfFamily } from "../queries.js";
import { withdrawAttention } from "../timeline.js";
import { get, type IssueTransaction, type View } from "../transaction.js";
import { isClosedTo } from "../visibility.js";
import { familiesOn, isBusy, stopPublishing, withheldAgents } from "./publishing.js";

// What a person asks of a family's pull request.

async function whyForbidden(view: View, person: Person, root: IssueRow): Promise<Refusal | null> {
  for (const rootId of await familiesOn(view, root.id)) {
    if (!(await isClosedTo(view, person, { rootId }))) continue;
    return new Refusal("forbidden", "Not all the work on this branch is open to you. Ask an admin.");
  }
  const askers = [root, ...(await jobsOfFamily(view, root.id)).filter(({ isLeader }) => !isLeader)];
  if (askers.some(({ originatorId }) => mayManage(person, originatorId))) return null;
  const who = "whoever asked for the work, an admin or an owner";
  return new Refusal("forbidden", `Only ${who} may decide on its pull request. Ask one of them.`);
}

/** The newest job that has worked on the family's branch, or why this person cannot have the branch pushed now. */
export async function jobToPublish(view: View, person: Person, given: string): Promise<string | Refusal> {
  const root = await get(view, "issues", (await issueNamed(view, given)).rootId);
  const forbidden = await whyForbidden(view, person, root);
  if (forbidden) return forbidden;
  const nothing = (why: string): Refusal => new Refusal("nothing_to_publish", why);
  const ended = (await jobsOfFamily(view, root.id)).filter(({ isLeader, endedAt }) => !isLeader && endedAt !== null);
  if (!ended.some(({ status }) => status === "completed")) return nothing("No agent has delivered anything yet.");
  if (root.branch === null) {
    return nothing("The work was done in the project's folder, and a pull request needs a branch. Commit it there.");
  }
  if (root.status === "cancelled") return nothing(`Issue #${root.number} is cancelled.`);
  if ((await readPullRequest(view.session, root.id))?.body.pull?.state !== "open") {
    if (await isBusy(view, root.id)) {
      return new Refusal("job_unfinished", "An agent still works on this branch. Let it finish, or stop it.");
    }
    if (root.status !== "in_review" && root.status !== "done") {
      return new Refusal("not_completed", `Issue #${root.number} is ${root.status}. Move it to in_review first.`);
    }
  }
  for (const { id } of ended.toSorted((left, right) => (right.endedAt ?? 0) - (left.endedAt ?? 0))) {
    if (!(await originOf(view.session, id))) continue;
    const { job } = await view.job(id);
    if (job.setup.branch && job.counts.runs > 0) return id;
  }
  return nothing("Its jobs have been pruned. A comment on the issue starts another, after which you can ask again.");
}

async function requireJob(view: View, person: Person, given: string): Promise<string> {
  const found = await jobToPublish(view, person, given);
  if (found instanceof Refusal) throw found;
  return found;
}

/** Refuses work that plainly cannot be pushed, and otherwise gives the command that asks for that, and for a watch. */
export async function draftPullRequest(
  context: Context,
  read: <T>(work: (view: View) => Promise<T>) => Promise<T>,
  person: Person,
  { issue, base: named }: { issue: string; base?: string },
): Promise<(tx: IssueTransaction) => Promise<{ notices: string[] }>> {
  const { jobId, rootId, body } = await read(async (view) => {
    const { rootId } = await issueNamed(view, issue);
    const row = await readPullRequest(view.session, rootId);
    return { rootId, jobId: await requireJob(view, person, issue), body: row?.body };
  });
  if (body?.pull?.state === "open" && named !== undefined && named !== body.base) {
    throw new Refusal("conflict", `Pull request #${body.pull.number} is open already. Change its base on the forge.`);
  }
  const [{ findOrigin }, { checkPublishing }] = await Promise.all([
    import("../../forge/locate.js"),
    import("../../forge/prepare.js"),
  ]);
  const { dir, setup } = (await openJob(context, jobId)).job;
  const base = named ?? body?.base ?? setup.from;
  const start = body?.head ? undefined : setup.branch?.base;
  const notices = await checkPublishing(context, await findOrigin(dir, context), body?.pull ? undefined : base, start);

  return async (tx) => {
    const newest = await requireJob(tx, person, issue);
    const disclosed = await withheldAgents(tx, { id: rootId, body: {} });
    await askForLook(tx.session, rootId, newest, { base, wanted: true, watch: true, quietRounds: 0, disclosed });
    await clearAttention(tx, await get(tx, "issues", rootId));
    return { notices };
  };
}

export async function stopWatching(tx: IssueTransaction, person: Person, given: string): Promise<void> {
  const root = await get(tx, "issues", (await issueNamed(tx, given)).rootId);
  const forbidden = await whyForbidden(tx, person, root);
  if (forbidden) throw forbidden;
  await stopPublishing(tx, root.id);
  await clearAttention(tx, root);
}

async function clearAttention(tx: IssueTransaction, root: IssueRow): Promise<void> {
  for (const issue of await familyOf(tx, root)) await withdrawAttention(tx, issue, "pull_request");
}
