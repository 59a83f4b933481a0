import type { Change } from "../ledger.js";
import { world } from "../world.js";
import { overlap } from "./permissions.js";

export function checkRuns({ before, after, events }: Change): void {
  const { job, members, runs, tasks } = after;
  const live = runs.filter(({ finishReason }) => finishReason === null);
  for (const { id, name, runId } of members) {
    const own = live.filter(({ memberId }) => memberId === id).map((run) => run.id);
    world.expect(String(own) === String(runId ?? ""), "one live run a member", `"${name}" has the runs [${own}]`);
  }

  const working = members.filter(({ runId, wait }) => runId !== null && wait === null).length;
  const { counts, concurrency } = job;
  world.expect(counts.liveRuns === live.length && counts.working === working, "slots are counted", "they are not");
  const grew = working > (before?.job.counts.working ?? 0);
  world.expect(!grew || working <= concurrency, "slots are counted", `${working} work, and ${concurrency} may`);

  for (const { memberId, body } of events) {
    if (body.type !== "step.reply") continue;
    const run = before?.runs.find((each) => each.memberId === memberId && each.finishReason === null);
    const holds = run?.stop === null && run.node.pid === world.scheduler.current.pid;
    world.expect(holds, "only a live run writes", `"${body.member}" replied without one`);
  }

  for (const run of runs.slice(before?.runs.length ?? 0)) {
    const task = tasks[(run.taskId ?? 0) - 1];
    if (!task?.writes || task.kind === "root" || task.site === task.id) continue;
    const rival = job.locks.find(
      ({ taskId, parentId, roots, site }) =>
        site === task.site &&
        ![task.id, task.parentId].includes(taskId) &&
        parentId !== task.id &&
        overlap(roots, task.assignment.roots),
    );
    const isLocked = job.locks.some(({ taskId }) => taskId === task.id) && (job.holder !== null || job.setup.branch);
    world.expect(isLocked && !rival, "one writer to a root", `"${task.name}" started beside "${rival?.task}"`);
  }
  for (const { taskId, task } of before?.job.locks ?? []) {
    if (job.locks.some((lock) => lock.taskId === taskId)) continue;
    // A run that has been told to stop may still be writing.
    const writer = live.find((run) => run.taskId === taskId && run.id <= (before?.runs.length ?? 0));
    world.expect(!writer, "one writer to a root", `"${task}" lost its lock in mid-run`);
  }
  if (!job.holder || before?.job.holder) return;
  const rival = world.ledger.unfinished().find((book) => book !== after && book.job.holder?.host === job.holder?.host);
  world.expect(!rival, "one writer to a root", "two jobs hold one directory");
}
