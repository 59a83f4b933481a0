import { removeBackground, stopBackground } from "../../kernel/commands/background.js";
import { areNeighbours, isAt } from "../../kernel/rules/placement.js";
import type { BackgroundCommand, JobRow } from "../../store/schema.js";
import { endGroup } from "../../workspace/process.js";
import type { Context } from "../context.js";
import { reportUnobserved } from "./unobserved.js";

/** Ends a command that is marked as stopping. One on another machine is ended there, once its record is seen to be gone. */
export async function endCommand(context: Context, jobId: string, command: BackgroundCommand): Promise<void> {
  if (await context.background.end(jobId, command.name)) return;
  if (areNeighbours(command.node, context.node)) await endGroup(command.process);
  await context.kernel.command(jobId, (tx) => removeBackground(tx, command.name));
}

/** Resolves once nothing is left of a job's commands that are to stop, or that have lost the process which held them. */
export async function reapCommands(context: Context, seen: Readonly<JobRow>): Promise<void> {
  if (!seen.background) return;
  const commands = await context.kernel.command(seen.id, async (tx) => {
    // A job that has moved here cannot reach what it left behind.
    const isLost = ({ node }: BackgroundCommand): boolean =>
      context.isGone(node) || (!areNeighbours(node, context.node) && isAt(tx.job, context.node));
    await stopBackground(tx, "lost", isLost);
    return tx.job.background ?? [];
  });
  await Promise.all(commands.filter(({ stopping }) => stopping).map((each) => endCommand(context, seen.id, each)));
}

/** Ends the commands that have outlived a conversation's turns, whichever process holds them. */
export async function leaveConversation(context: Context, jobId: string): Promise<void> {
  const job = await context.kernel.command(jobId, async (tx) => {
    await stopBackground(tx, "left", ({ outlivesTurn }) => outlivesTurn);
    return tx.job;
  });
  await reapCommands(context, job);
  await reportUnobserved(context, jobId);
}
