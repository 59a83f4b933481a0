import type { NodeId } from "../../store/cluster-schema.js";
import { liveRuns, taskOf } from "../queries/members.js";
import type { JobTransaction } from "../transaction.js";
import type { Started } from "./dispatch.js";
import { isSameNode, type RunState } from "./runs.js";

/** Gives a run that has yet to do anything to another process. From then on it lives and is lost with that one. */
export function handOver(tx: JobTransaction, { run }: RunState, node: NodeId, leaseMs: number): void {
  tx.runs.update(run, { node, leaseUntil: Math.ceil(tx.now + leaseMs) });
  tx.poked.add(run.memberId);
}

/** The live runs of a process, which also has to end those that were told to stop. */
export async function runsHandedTo(tx: JobTransaction, node: NodeId): Promise<Started[]> {
  const started: Started[] = [];
  for (const run of await liveRuns(tx)) {
    if (!isSameNode(run.node, node) || run.stop === "lost") continue;
    const member = await tx.members.get(run.memberId);
    started.push({ job: tx.job, run, member, task: await taskOf(tx, member) });
  }
  return started;
}
