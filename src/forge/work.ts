import { reopenJob, setBranch } from "../kernel/commands/job.js";
import { stopAsPerson } from "../kernel/commands/people.js";
import type { Command } from "../kernel/kernel.js";
import { acceptedDelivery } from "../kernel/queries/tasks.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { Context } from "../runtime/context.js";
import type { PullRequestRow } from "../store/pull-request-schema.js";
import type { BranchInput } from "../types/assignment.js";
import type { PullAction } from "../types/event.js";
import { Refusal } from "../types/refusal.js";
import type { Usage } from "../types/transcript.js";
import { type Delivered, deliveriesOf } from "./deliveries.js";

/** How the work behind a pull request stands. */
export interface Work {
  state: "busy" | "completed" | "failed" | "cancelled";
  /** Why its last turn did not complete. */
  failure: string | null;
  /** Oldest first. */
  deliveries: Delivered[];
  /** Whether the files as they stand have passed an independent check. */
  checked: boolean;
  usage: Usage;
  /** For the pull request, in place of its first commit's subject. */
  title?: string;
}

/** Whose work a pull request holds: a job's, or that of a family of issues. */
export interface Owner {
  work(row: PullRequestRow): Promise<Work>;
  /** Comes before the job's lock, in each command that changes the row. */
  lock?(command: Command, row: PullRequestRow): Promise<void>;
  /** Starts a turn, or refuses. The turn merges `inputs` before it begins. */
  startTurn(command: Command, row: PullRequestRow, turn: { text: string; inputs: BranchInput[] }): Promise<void>;
  /** Part of the command that logs what has happened. `row` has the result. */
  changed(command: Command, row: PullRequestRow, action: PullAction, reason: string | null): Promise<void>;
}

/** Refuses a job whose changes nobody has accepted, or that a person has taken back. */
export async function requireCompleted(tx: JobTransaction): Promise<void> {
  const { id, endedAt, files, setup } = tx.job;
  const { status } = await tx.root();
  if (endedAt === null) throw new Refusal("job_unfinished", `Job ${id} has not ended. Let it finish first.`);
  if (status !== "completed") {
    const advice = `Have it finished with: muster continue "TEXT" --job ${id}`;
    throw new Refusal("not_completed", `Job ${id} ended as ${status}, so its work has not been accepted. ${advice}`);
  }
  if (files === "undone" && !setup.branch) {
    throw new Refusal("undone", `Job ${id} has been undone. Bring its changes back with: muster undo ${id} --redo`);
  }
}

/** A round of feedback is an ordinary turn of the job. */
export function jobOwner(context: Context): Owner {
  return {
    work: ({ jobId }) =>
      context.kernel.query(jobId, async (tx): Promise<Work> => {
        const { endedAt, usage, setup } = tx.job;
        const root = await tx.root();
        const ending = root.status === "completed" || root.status === "failed" ? root.status : "cancelled";
        return {
          state: endedAt === null ? "busy" : ending,
          failure: root.failure?.message ?? root.cancelReason,
          deliveries: await deliveriesOf(tx),
          checked: setup.checked ?? (await acceptedDelivery(tx, root))?.checked === true,
          usage,
        };
      }),
    async startTurn(command, { jobId }, { text, inputs }) {
      const tx = await command.job(jobId);
      await (await context.protocolOf(tx.job, "lead")).checkMayReopen?.(tx);
      await reopenJob(tx, text, "lead");
      setBranch(tx, { inputs });
    },
    async changed(command, { jobId, body }, action) {
      // Nobody would get what that turn makes.
      if (body.round && (action === "merged" || action === "closed")) await stopAsPerson(await command.job(jobId));
    },
  };
}
