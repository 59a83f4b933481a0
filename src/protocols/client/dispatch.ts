import { type Dispatched, dispatch, setAside, type Worker, wakeToClose } from "../../kernel/commands/dispatch.js";
import { letTeamStart } from "../../kernel/commands/job.js";
import { post } from "../../kernel/commands/messages.js";
import type { RunState } from "../../kernel/commands/runs.js";
import { waitingMembers } from "../../kernel/queries/members.js";
import { unreadMessages } from "../../kernel/queries/messages.js";
import { looseEndsOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { JobRow } from "../../store/schema.js";
import { PERSON } from "../../types/name.js";
import { isFinished, type WaitingFor } from "../../types/task.js";
import type { Protocol } from "../protocol.js";
import { teamProtocol } from "../team/protocol.js";

// A job may be led from outside, by an MCP client. Its lead has an inbox like any other, but Muster never runs it,
// except to close the job as it closes one that has no lead.

export const CLIENT_PROTOCOL = "client";

export const clientProtocol: Protocol = { ...teamProtocol, dispatch: dispatchForClient };

const FOR_CLIENT = { kind: "person", reason: "Its lead, an MCP client, has to answer or change the plan." } as const;

export function isLedByClient({ setup }: Pick<JobRow, "setup">): boolean {
  return setup.protocol === CLIENT_PROTOCOL;
}

export function isForClient(wait: WaitingFor | null): boolean {
  return wait?.kind === "person" && wait.reason === FOR_CLIENT.reason;
}

/** Dispatches the team. Where a lead would be woken to decide, the job pauses. */
async function dispatchForClient(tx: JobTransaction, worker: Worker): Promise<Dispatched> {
  const [root, lead] = [await tx.root(), await tx.lead()];
  if (root.status === "claimable" && root.instructions !== null && !lead.turn.open) {
    post(tx, PERSON, lead, root.instructions);
    await letTeamStart(tx);
  }
  if (isFinished(root.status) || lead.runId !== null || lead.turn.open) return dispatchToClose(tx, worker);
  if (await isDelivered(tx)) {
    wakeToClose(tx, lead);
    return dispatchToClose(tx, worker);
  }

  // The first wait for a person names the pause, and a member's approval matters more than the lead's absence.
  const waits = (await waitingMembers(tx)).flatMap((member) => (member !== lead && member.wait) || []);
  const asked = waits.find(({ kind }) => kind === "approval" || kind === "person");
  setAside(tx, lead, asked ?? FOR_CLIENT);
  const pass = await dispatch(tx, worker);
  if (!isForClient(tx.job.paused)) setAside(tx, lead, null);
  return pass;
}

async function isDelivered(tx: JobTransaction): Promise<boolean> {
  if (tx.job.counts.liveRuns > 0 || (await looseEndsOf(tx, await tx.root())).length > 0) return false;
  return (await unreadMessages(tx, await tx.lead())).every(({ sender }) => sender !== PERSON);
}

/** The lead's run sees a job with no lead, which is closed without a model. */
async function dispatchToClose(tx: JobTransaction, worker: Worker): Promise<Dispatched> {
  const pass = await dispatch(tx, worker);
  const unled = (started: RunState): RunState => ({
    ...started,
    job: { ...tx.job, setup: { ...tx.job.setup, led: false } },
  });
  return {
    ...pass,
    started: pass.started.map((started) => (started.member.role === "lead" ? unled(started) : started)),
  };
}
