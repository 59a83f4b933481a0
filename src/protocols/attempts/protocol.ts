import { type Dispatched, dispatch, type Worker } from "../../kernel/commands/dispatch.js";
import { clearContext } from "../../kernel/commands/escalation.js";
import { leadLike } from "../../kernel/commands/job.js";
import { post } from "../../kernel/commands/messages.js";
import { cancelAll, failTask } from "../../kernel/commands/tasks.js";
import { acceptedDelivery, ownerOf, taskNamed } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { HOST } from "../../types/name.js";
import { contenderName } from "../../types/profile.js";
import { isFinished } from "../../types/task.js";
import { head, lines, paragraphs } from "../../types/text.js";
import { thinks } from "../delegate.js";
import { HOW_TO_WORK } from "../finish-text.js";
import { finishTools } from "../finish-tools.js";
import type { Protocol } from "../protocol.js";
import { teamProtocol } from "../team/protocol.js";
import { attemptsOf } from "./candidates.js";
import { landPick } from "./landing.js";
import { PICK_REVIEWER, pick } from "./review.js";
import * as text from "./text.js";

// Each attempt is a child of the root task that is kept apart: it is accepted as any task is, and nothing lands by that.
// Once none is at work, the host stands in for the lead and lands one. A job has one root task, so only one can land.

const attemptProtocol: Protocol = {
  tools: () => finishTools,
  briefing: async () => paragraphs(text.ATTEMPT, HOW_TO_WORK),
};

const reviewerProtocol: Protocol = {
  tools: () => [pick],
  briefing: async () => text.REVIEWER,
  reminder: () => text.REMINDER,
};

export const attemptsProtocol: Protocol = {
  tools: () => [landPick],
  briefing: async () => "",
  closingWords: text.CLOSING,
  followedBy({ setup }, { role, name }) {
    // With more work, it is a job like any other.
    if (setup.led) return role === "lead" ? teamProtocol : undefined;
    if (role === "subagent") return attemptProtocol;
    return name === PICK_REVIEWER ? reviewerProtocol : undefined;
  },
  async dispatch(tx: JobTransaction, worker: Worker): Promise<Dispatched> {
    if (!tx.job.setup.led && !isFinished((await tx.root()).status)) await endLostAttempts(tx);
    return dispatch(tx, worker);
  },
  async ended(_, tx) {
    if (!tx.job.setup.led) await prepareLead(tx);
  },
};

/** If the job is given more work, the winner's contender leads it, and learns what has happened so far. */
async function prepareLead(tx: JobTransaction): Promise<void> {
  const root = await tx.root();
  const result = await acceptedDelivery(tx, root);
  const winner = result?.picked && (await ownerOf(tx, await taskNamed(tx, result.picked.task)));
  if (winner && thinks(winner.profile)) await leadLike(tx, winner);
  const lead = await tx.lead();
  await clearContext(tx, lead);
  post(tx, HOST, lead, text.outcome(result, root.failure), true);
}

/** Cancels those that can no longer win, and fails the job once none can. */
async function endLostAttempts(tx: JobTransaction): Promise<void> {
  const attempts = await attemptsOf(tx);
  const passed = attempts.find(({ status }) => status === "completed");
  const open = attempts.filter(({ status }) => !isFinished(status));
  if (passed && tx.job.setup.pick === "first") await cancelAll(tx, open, `${passed.name} passed first.`);
  if (passed || open.length > 0) return;

  const share = Math.floor(7000 / attempts.length);
  const reasons: string[] = [];
  for (const task of attempts) {
    const { name, failure, cancelReason } = task;
    const owner = await ownerOf(tx, task);
    const why = failure ? `${failure.code}: ${failure.message}` : `cancelled: ${cancelReason}`;
    reasons.push(head(`${name}${owner ? ` (${contenderName(owner.profile)})` : ""}, ${why}`, Math.min(share, 1000)));
  }
  await failTask(tx, await tx.root(), { code: "no_winner", message: lines("No attempt passed.", ...reasons) });
}
