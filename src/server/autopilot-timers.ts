import type { Logger } from "pino";
import { runDueAutopilots } from "../issues/autopilot-runs.js";
import type { LabelRule } from "../issues/pulls/labels.js";
import type { Host } from "../runtime/host.js";
import { statement } from "../store/statement.js";

/** A schedule's finest field is the second. With nothing due, a look is two reads of an index. */
const LOOK_EVERY_MS = 1000;

const labelsDue = statement<{ now: number }, LabelRule>((db, p) =>
  db
    .selectFrom("autopilots")
    .innerJoin("projects", "projects.id", "autopilots.projectId")
    .select(["autopilots.id", "autopilots.workspaceId", "dir"])
    .where("pollAt", "<=", p.now),
);

/** Fires autopilots' schedules, and has them look for their labels, until the function that it returns is called. */
export function scheduleAutopilots(host: Host, log: Logger, changed: (workspaceId: string) => void): () => void {
  let timer: NodeJS.Timeout | undefined = setTimeout(look, 0);
  const polling = new Set<string>();

  function report(error: unknown): void {
    if (timer) log.error(error, "an autopilot failed");
  }

  /** In the background, so that a slow forge holds up no other rule. */
  async function pollLabels(): Promise<void> {
    for (const rule of await host.kernel.store.read((session) => session.run(labelsDue, { now: session.now }))) {
      if (polling.has(rule.id) || !timer) continue;
      polling.add(rule.id);
      const done: Promise<unknown> = import("../issues/pulls/labels.js")
        .then(({ takeInLabelled }) => takeInLabelled(host, rule))
        .then((hasNews) => hasNews && changed(rule.workspaceId), report)
        .finally(() => {
          polling.delete(rule.id);
          host.pending.delete(done);
        });
      host.pending.add(done);
    }
  }

  async function look(): Promise<void> {
    // A slot that met a fault stays due, and the next look tries it again.
    await runDueAutopilots(host.kernel, host.startJob, changed).catch(report);
    if (timer) await pollLabels().catch(report);
    timer &&= setTimeout(look, LOOK_EVERY_MS);
  }
  return () => {
    clearTimeout(timer);
    timer = undefined;
  };
}
