import type { WaitingFor } from "../../types/task.js";
import { listed } from "../../types/text.js";
import { ALL_DELIVERED, stuck } from "../notices.js";
import { waitingMembers } from "../queries/members.js";
import { describeLooseEnds } from "../queries/waits.js";
import { standstill } from "../rules/budget.js";
import type { JobTransaction } from "../transaction.js";
import { failTask } from "./finish.js";
import { tellLead } from "./messages.js";
import { awaitsPeer } from "./outbox.js";

/**
 * Decides what follows when nothing runs and no timer is set: a pause for a person, a word to the lead, or the job's
 * end. Returns whether that left something to dispatch.
 */
export async function settle(tx: JobTransaction, stopped: boolean): Promise<boolean> {
  const waits = (await waitingMembers(tx)).map(({ wait }) => wait);
  const asked = waits.find((wait) => wait?.kind === "approval" || wait?.kind === "person");
  const reason = (stopped ? standstill(tx.job, "run") : null) ?? asked;
  if (reason) {
    pause(tx, reason);
    return false;
  }
  const lead = await tx.lead();
  // A run that was told to stop, or that is waiting for one, stirs the job when it ends.
  if (lead.runId !== null || lead.wakeAt !== null) return false;
  if (await awaitsPeer(tx)) return false;

  const looseEnds = await describeLooseEnds(tx);
  if (tx.job.setup.led) await tellLead(tx, looseEnds.length > 0 ? stuck(looseEnds) : ALL_DELIVERED);
  else if (looseEnds.length > 0) {
    const message = `Nothing can advance: ${listed(looseEnds, 10)}.`;
    await failTask(tx, await tx.root(), { code: "stalled", message });
  } else {
    tx.updateTurn(lead, { open: true });
    tx.wake(lead, "task");
  }
  return true;
}

function pause(tx: JobTransaction, waitingFor: WaitingFor): void {
  if (tx.job.paused) return;
  tx.updateJob({ paused: waitingFor });
  tx.emit({ type: "job.paused", waitingFor });
}
