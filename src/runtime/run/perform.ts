import { type Ending, givesUpLock } from "../../kernel/commands/runs.js";
import type { Protocol } from "../../protocols/protocol.js";
import { RunFault, type Runner } from "../../runners/runner.js";
import { Refusal } from "../../types/refusal.js";
import { endGroup } from "../../workspace/process.js";
import type { Workspace } from "../../workspace/workplace/workplace.js";
import type { Context } from "../context.js";
import { type Stage, setBench } from "./bench.js";
import { endingOfCut, meet } from "./faults.js";
import type { Lease } from "./lease.js";
import { play } from "./play.js";
import { runnerFor } from "./runners.js";

export type { Stage };

/** Takes a run from its start to the point where nothing of it can write, and says how it is to end. */
export async function perform(
  context: Context,
  lease: Lease,
  staging: Promise<Stage>,
  protocol: Protocol,
): Promise<Ending> {
  let [stage, workspace, runner]: [Stage?, Workspace?, Runner?] = [];
  let ending: Ending;
  try {
    stage = await staging.catch((error) => {
      // A settings file that broke after the job began must not cost it a task.
      throw error instanceof Refusal ? new RunFault(error.message, { kind: "person" }) : error;
    });
    runner = await runnerFor(context, lease.started.job, lease.started.member, stage.project);
    const bench = setBench(context, lease, stage, protocol);
    workspace = bench.workspace;
    await workspace.enter();
    ending = await play(context, bench, stage, protocol, runner);
  } catch (error) {
    const redact = stage?.redact ?? String;
    ending = await meet(context, lease, error, runner?.provider, redact).catch(() => endingOfCut(lease));
    if (stage) context.holdBacks.note(stage.project, runner?.provider, ending.wait, Date.now());
  }
  await Promise.all([...lease.children].map(endGroup));
  if (workspace) await leave(context, lease, workspace, ending);
  return ending;
}

async function leave({ kernel }: Context, lease: Lease, workspace: Workspace, { reason }: Ending): Promise<void> {
  const { task } = lease.started;
  if (!task || (!task.writes && task.site !== task.id)) return;
  const now = await kernel.query(lease.jobId, async (tx) => {
    const run = await tx.runs.get(lease.runId);
    // Whoever has taken over from a lost run is using the same place.
    if (run.finishReason !== null || run.stop === "lost") return null;
    return { task: await tx.tasks.get(task.id), givesUp: givesUpLock(run, await tx.members.get(run.memberId)) };
  });
  if (now) await workspace.leave(now.task, now.givesUp || reason === "parked");
}
