import { join } from "node:path";
import { acceptedDelivery } from "../kernel/queries/tasks.js";
import { originOf } from "../people/job-access.js";
import { projectNamed } from "../people/projects.js";
import { type Actor, isAdmin } from "../people/users.js";
import { diffOf } from "../runtime/changes.js";
import type { Context } from "../runtime/context.js";
import { withFiles } from "../runtime/nodes/moving.js";
import type { JobRow } from "../store/schema.js";
import type { Delivery } from "../types/delivery.js";
import { Refusal } from "../types/refusal.js";
import { findCheckout } from "../workspace/git/repository.js";
import { projectFolder } from "../workspace/paths.js";
import { type BranchReview, reviewBranch } from "../workspace/worktree/review.js";
import { type Input, inputsOf } from "./dependencies.js";
import { familyOf, issueNamed, jobsOfFamily, nameOf } from "./queries.js";
import { get, openView, type View } from "./transaction.js";
import { visibleJobs } from "./visibility.js";

interface Delivered extends Pick<Delivery, "checked" | "checks"> {
  jobId: string;
  issueNumber: number;
  agentName: string;
  patch?: string;
}

/** An issue's work, for a person to review. Its whole family shares it. */
interface Work extends Pick<BranchReview, "paths" | "patch"> {
  branch: string | null;
  commit: string | null;
  deliveries: Delivered[];
  /** The issues whose work is on the branch too, and not in the patch. */
  buildsOn: string[];
  taken: "applied" | "merged" | null;
  /** The job through which it is applied, so that an undo works as for any other; or why it cannot be. */
  applies: string | Refusal;
}

/** What the store knows of it. */
interface Recorded extends Pick<Work, "branch" | "deliveries" | "buildsOn"> {
  dir: string;
  inputs: string[];
  /** The newest job that has delivered on the branch, unless it was pruned. */
  last: Readonly<JobRow> | undefined;
  isBusy: boolean;
  isPrivate: boolean;
}

async function recordedWork(view: View, actor: Actor, given: string): Promise<Recorded> {
  const issue = await issueNamed(view, given);
  const workers = (await jobsOfFamily(view, issue.rootId)).filter(({ isLeader }) => !isLeader);
  const seen = await visibleJobs(view, actor, workers);
  const deliveries: Delivered[] = [];
  let last: Recorded["last"];
  for (const job of seen.toSorted((left, right) => (left.endedAt ?? 0) - (right.endedAt ?? 0))) {
    if (job.endedAt === null || job.issueId === null || !(await originOf(view.session, job.id))) continue;
    const jobTx = await view.job(job.id);
    if (jobTx.job.setup.branch && jobTx.job.counts.runs > 0) last = jobTx.job;
    const delivery = await acceptedDelivery(jobTx, await jobTx.root());
    if (!delivery || delivery.changedPaths.length + delivery.checks.length === 0) continue;
    deliveries.push({
      jobId: job.id,
      issueNumber: (await get(view, "issues", job.issueId)).number,
      agentName: await nameOf(view, { type: "agent", id: job.agentId }),
      checked: delivery.checked,
      checks: delivery.checks,
    });
  }
  const built: Input[] = [];
  for (const each of await familyOf(view, issue)) built.push(...(await inputsOf(view, each)));
  return {
    ...{ deliveries, last },
    inputs: built.map(({ branch }) => branch),
    buildsOn: [...new Set(built.map(({ label }) => label))],
    branch: seen.length > 0 ? (await get(view, "issues", issue.rootId)).branch : null,
    dir: (await projectNamed(view.session, view.workspaceId, issue.projectId)).dir,
    isBusy: seen.some(({ endedAt }) => endedAt === null),
    isPrivate: seen.length < workers.length,
  };
}

async function review(context: Context, branch: string, { last, dir, inputs }: Recorded): Promise<BranchReview | null> {
  const here = last ? (await withFiles(context, last)).dir : (context.cluster?.clones.get(dir) ?? dir);
  const checkout = await findCheckout(here, context.env);
  const temp = join(projectFolder(context.home, here), "temp");
  return checkout && reviewBranch(checkout, { branch, base: last?.setup.branch?.base, inputs, temp });
}

function jobToApply(actor: Actor, { branch, last, isBusy }: Recorded, found: BranchReview | null): string | Refusal {
  const nothing = (why: string): Refusal => new Refusal("nothing_to_apply", why);
  if (!found) return nothing(`There is no branch ${branch} in the project. It is made when the first job runs.`);
  if (found.paths.length === 0 || found.isMerged) return nothing("The branch has nothing that the checkout lacks.");
  if (!isAdmin(actor))
    return new Refusal("forbidden", "Only an admin or an owner may write to the project's checkout.");
  if (isBusy) return new Refusal("job_unfinished", "An agent still works on this branch. Let it finish, or stop it.");
  return last?.id ?? nothing(`Its jobs have been pruned. Run "git merge ${branch}" instead.`);
}

export async function workOf(context: Context, actor: Actor, given: string): Promise<Work> {
  const recorded = await context.kernel.store.read((session) =>
    recordedWork(openView(session, actor.workspaceId), actor, given),
  );
  const { branch, deliveries, buildsOn, last } = recorded;
  const none = { branch, deliveries, buildsOn, commit: null, paths: [], patch: "", taken: null };
  if (branch === null) {
    for (const each of deliveries) each.patch = (await diffOf(context, each.jobId)).patch;
    const why =
      deliveries.length > 0
        ? "The work was done in the project's folder, so it is there already."
        : "No agent has delivered anything yet.";
    return { ...none, applies: new Refusal("nothing_to_apply", why) };
  }
  if (recorded.isPrivate) {
    return {
      ...none,
      applies: new Refusal("forbidden", "Not all the work on this branch is open to you. Ask an admin to review it."),
    };
  }
  const found = await review(context, branch, recorded);
  const applies = jobToApply(actor, recorded, found);
  if (!found) return { ...none, applies };
  const { isMerged, ...diff } = found;
  const taken = isMerged && diff.paths.length > 0 ? "merged" : last?.files === "applied" ? "applied" : null;
  return { ...none, ...diff, taken, applies };
}
