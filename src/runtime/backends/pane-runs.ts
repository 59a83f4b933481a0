import { runsHandedTo } from "../../kernel/commands/runs.js";
import type { Context } from "../context.js";
import { executeRun, readJobFiles } from "../run/execute.js";
import { checkRuns, Run, renewLeases } from "../run/run.js";

/** Hints may be lost, so it also looks by itself. */
const SWEEP_MS = 1000;

/** A pane's part in a job: it executes the runs that are handed to it, and dispatches nothing. Returns how to park. */
export function executeHandedRuns(host: Context, jobId: string, warn: (error: unknown) => void): () => Promise<void> {
  const context = { ...host, warn };
  const { kernel, node, leaseMs } = context;
  const runs = new Map<Run, Promise<unknown>>();
  let latestRun = 0;

  async function catchUp(): Promise<void> {
    for (const started of await kernel.query(jobId, (tx) => runsHandedTo(tx, node))) {
      if (started.run.id <= latestRun) continue;
      latestRun = started.run.id;
      const run = new Run(context, started);
      const ended = executeRun(run, readJobFiles(context, started.job)).then((end) => kernel.command(jobId, end));
      runs.set(
        run,
        ended.catch(warn).finally(() => runs.delete(run)),
      );
    }
    await checkRuns(context, jobId, [...runs.keys()]);
  }
  const look = (): void => void catchUp().catch(warn);
  const renew = (): void => void renewLeases(context, jobId, [...runs.keys()]).catch(warn);

  const timers = [setInterval(look, SWEEP_MS), setInterval(renew, Math.min(leaseMs / 3, 2 ** 31 - 1))];
  const stops = [
    context.sleep.onWake(renew),
    kernel.store.listen((id = jobId) => id === jobId && look()),
    kernel.onCommit(({ poked }) => poked.size > 0 && look()),
  ];

  return async () => {
    for (const stop of stops) stop();
    await catchUp();
    latestRun = Number.POSITIVE_INFINITY;
    for (const run of runs.keys()) run.abort({ by: "closing" });
    await Promise.all(runs.values());
    for (const timer of timers) clearInterval(timer);
  };
}
