import { projectOfJob } from "../../kernel/queries/nodes.js";
import { isAt, isBound } from "../../kernel/rules/hosts.js";
import type { JobRow } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";
import { canStartFrom, reconcile } from "../../workspace/git/remote.js";
import { findCheckout } from "../../workspace/git/repository.js";
import type { Context } from "../context.js";
import { remoteOf } from "../project.js";

/** The job as this host can read its changes. One that is on another host gets this host's clone, brought up to date. */
export async function withFiles(context: Context, job: Readonly<JobRow>): Promise<Readonly<JobRow>> {
  const { place, setup } = job;
  if (!place || isAt(job, context.node) || (!setup.branch && !isBound(job))) return job;

  const project = await context.kernel.store.read((session) => projectOfJob(session, job.id));
  const dir = (project && context.cluster?.clones.get(project.dir)) ?? context.dir;
  const name = place.remote ? await remoteOf(context, dir, setup.trust) : undefined;
  const checkout = name && (await findCheckout(dir, context.env));
  if (setup.branch && name && checkout && (await canStartFrom(checkout.git, setup.branch.base, name))) {
    await reconcile({ checkout, name }, setup.branch.name);
    return { ...job, dir };
  }
  const advice = `Run this there${place.remote ? ", or in a clone that has worktree.remote set" : ""}.`;
  throw new Refusal("other_host", `This job's files are in ${job.dir} on ${place.host}. ${advice}`);
}
