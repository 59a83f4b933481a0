import { projectOfJob } from "../../kernel/queries/nodes.js";
import { isAt, isBound } from "../../kernel/rules/hosts.js";
import { Refusal } from "../../nouns/refusal.js";
import type { JobRow } from "../../store/schema.js";
import { canStartFrom, reconcile } from "../../workspace/worktree/remote.js";
import { findCheckout } from "../../workspace/worktree/repository.js";
import type { Host } from "../host.js";
import { remoteOf } from "../project.js";

/** The job as this host can read its changes. One that is on another host gets this host's clone, brought up to date. */
export async function withFiles(host: Host, job: Readonly<JobRow>): Promise<Readonly<JobRow>> {
  const { place, setup } = job;
  if (!place || isAt(job, host.node) || (!setup.branch && !isBound(job))) return job;

  const project = await host.kernel.store.read((session) => projectOfJob(session, job.id));
  const dir = (project && host.cluster?.clones.get(project.dir)) ?? host.dir;
  const name = place.remote ? await remoteOf(host, dir, setup.trust) : undefined;
  const checkout = name && (await findCheckout(dir, host.env));
  if (setup.branch && name && checkout && (await canStartFrom(checkout.git, setup.branch.base, name))) {
    await reconcile({ checkout, name }, setup.branch.name);
    return { ...job, dir };
  }
  const advice = `Run this there${place.remote ? ", or in a clone that has worktree.remote set" : ""}.`;
  throw new Refusal("other_host", `This job's files are in ${job.dir} on ${place.host}. ${advice}`);
}
