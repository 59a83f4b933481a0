import type { Started } from "../../kernel/commands/dispatch.js";
import { endRun, RunOver, type RunState } from "../../kernel/commands/runs.js";
import { recordReply } from "../../kernel/commands/steps.js";
import { SHARED_SITE } from "../../kernel/rules/sites.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { callsOf, type Reply } from "../../types/transcript.js";
import { answer, type Bench } from "./calls.js";
import { isTurnOver, type Next, openStep } from "./turns.js";

// A function that writes no file has no effect between its commands, so they can share commits. Its first step joins
// the dispatch that starts its run, and its result the command that ends it, which is the next dispatch.

function touchesOnlyStore({ member, task }: RunState): boolean {
  return member.profile.runner === "function" && task?.kind === "team" && !task.writes && task.site === SHARED_SITE;
}

export async function openAtOnce(tx: JobTransaction, started: Started): Promise<Next | undefined> {
  if (!touchesOnlyStore(started) || started.member.turn.calls.length > 0) return undefined;
  return openStep(tx, started, { provider: undefined, stepped: false });
}

/** Stores a reply, answers it and ends the run. If that takes more than the store, it does nothing and gives false. */
export async function endAtOnce(bench: Bench, reply: Reply): Promise<boolean> {
  const [call, ...more] = callsOf(reply);
  const isPlain = !bench.lock && bench.project.settings.hooks.TeammateIdle.length === 0;
  if (!call || more.length > 0 || !isPlain || !touchesOnlyStore(bench.lease.seen)) return false;
  try {
    await bench.lease.end(async (tx, command) => {
      const lease = bench.lease.within(command);
      // No check or hook can start without a scope.
      const scope = async (): Promise<never> => {
        lease.abort({ by: "store" });
        throw lease.signal.reason;
      };
      const [open] = (await lease.act((tx, state) => recordReply(tx, state, reply))).calls;
      if (open) await answer({ ...bench, lease, scope }, open, call);
      if (!isTurnOver(lease.seen)) throw new RunOver("The turn goes on.");
      await endRun(tx, lease.runId);
    });
    return true;
  } catch {
    // The same commands, made one at a time, will meet the same fault and deal with it.
    return false;
  }
}
