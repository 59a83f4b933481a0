import type { Change } from "../ledger.js";
import { world } from "../world.js";
import { checkEscalation, checkPick } from "./attempts.js";
import { checkBudget } from "./budget.js";
import { checkMessages, checkTranscripts } from "./log.js";
import { checkPermissions } from "./permissions.js";
import { checkProgress } from "./progress.js";
import { checkRuns } from "./runs.js";
import { checkDeliveries, checkTasks } from "./tasks.js";

// These checks share no rule with the kernel: they would share its mistakes.
const CHECKS = [
  checkRuns,
  checkTasks,
  checkDeliveries,
  checkTranscripts,
  checkMessages,
  checkPermissions,
  checkBudget,
  checkProgress,
  checkPick,
  checkEscalation,
];

/** Holds one job to every invariant, after a commit that changed it. */
export function checkCommit(change: Change): void {
  const { now, current } = world.scheduler;
  for (const { body, jobId, seq } of change.events) {
    world.trace?.(`${now % 1e6} node ${current.pid} ${jobId.slice(0, 4)} ${seq} ${JSON.stringify(body)}`);
    if (body.type === "task.moved") world.count(`tasks moved to ${body.status}`);
    if (body.type === "run.ended") world.count(`runs ended as ${body.finishReason}`);
    if (body.type === "job.finished") world.count(`jobs ${body.status}`);
    if (body.type === "job.paused") world.count(`pauses for ${body.waitingFor.kind}`);
  }
  for (const check of CHECKS) check(change);
}
