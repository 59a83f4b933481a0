import { runsHandedTo } from "../../kernel/commands/hand-over.js";
import type { Context } from "../context.js";
import { Performer } from "../performer.js";

/** Hints may be lost, so it also looks by itself. */
const SWEEP_MS = 1000;

/** A pane's part in a job: it performs the runs that are handed to it, and dispatches nothing. Returns how to park. */
export function performHandedRuns(
  context: Context,
  jobId: string,
  warn: (error: unknown) => void,
): () => Promise<void> {
  const { kernel, node, settings } = context;
  const leaseMs = settings.leaseSeconds * 1000;
  const performer = new Performer(jobId, {
    context,
    leaseMs,
    warn,
    end: (work) => kernel.command(jobId, work),
    onGone: () => {},
  });
  let latestRun = 0;

  async function catchUp(): Promise<void> {
    for (const started of await kernel.query(jobId, (tx) => runsHandedTo(tx, node))) {
      if (started.run.id <= latestRun) continue;
      latestRun = started.run.id;
      performer.forgetProject();
      performer.begin(started);
    }
    await performer.look();
  }
  const look = (): void => void catchUp().catch(warn);

  const timers = [
    setInterval(look, SWEEP_MS),
    setInterval(() => performer.heartbeat().catch(warn), Math.min(leaseMs / 3, 2 ** 31 - 1)),
  ];
  const stops = [
    kernel.store.listen((id = jobId) => id === jobId && look()),
    kernel.onCommit(({ poked }) => poked.size > 0 && look()),
  ];

  return async () => {
    for (const stop of stops) stop();
    await catchUp();
    latestRun = Number.POSITIVE_INFINITY;
    for (const lease of performer.leases.keys()) lease.abort({ by: "closing" });
    await Promise.all(performer.leases.values());
    for (const timer of timers) clearInterval(timer);
  };
}
