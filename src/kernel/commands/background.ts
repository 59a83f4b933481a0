import type { BackgroundCommand, MemberRow, TaskRow } from "../../store/schema.js";
import { HOST } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { head, lines } from "../../types/text.js";
import type { JobTransaction } from "../transaction.js";
import { post } from "./messages.js";

// A background command is on its job's record from before it starts until none of its processes is left.

/** For one member at a time. */
export const MOST_BACKGROUND_COMMANDS = 8;

/** Why a command was ended by someone other than its member, as that is told. */
const CAUSES = {
  task: "ended with its task",
  left: "was stopped when the person left the conversation",
  closed: "is gone: the Muster process that ran it was closed",
  lost: "is gone: the Muster process that ran it was lost",
};

export type StopCause = keyof typeof CAUSES;

function commandsOf({ job }: JobTransaction): BackgroundCommand[] {
  return job.background ?? [];
}

function runningOf(tx: JobTransaction, member: MemberRow): BackgroundCommand[] {
  return commandsOf(tx).filter(({ memberId, stopping }) => memberId === member.id && !stopping);
}

function titleOf({ name, command }: BackgroundCommand): string {
  return `Your background command ${name} (\`${head(command, 200)}\`)`;
}

/** Records a command whose process group has yet to do anything. */
export function addBackground(
  tx: JobTransaction,
  member: MemberRow,
  task: TaskRow,
  fields: Pick<BackgroundCommand, "command" | "node" | "process" | "outlivesTurn">,
  logOf: (name: string) => string,
): BackgroundCommand {
  const running = runningOf(tx, member).map(({ name }) => name);
  if (running.length >= MOST_BACKGROUND_COMMANDS) {
    const message = `You may run ${MOST_BACKGROUND_COMMANDS} background commands at a time.`;
    throw new Refusal("over_limit", `${message} End one with bash_stop: ${running.join(", ")}.`);
  }
  const number = (tx.job.counts.backgroundCommands ?? 0) + 1;
  const name = `bg-${number}`;
  const added = { ...fields, name, log: logOf(name), memberId: member.id, taskId: task.id, startedAt: tx.now };
  tx.count({ backgroundCommands: number });
  tx.updateJob({ background: [...commandsOf(tx), added] });
  return added;
}

function markStopping(tx: JobTransaction, command: BackgroundCommand): void {
  tx.updateJob({ background: commandsOf(tx).map((each) => (each === command ? { ...each, stopping: true } : each)) });
  // So that the process which holds it hears of this commit.
  tx.poked.add(command.memberId);
}

/** Marks those that are `due` for the runtime to end. Their members hear of it at their next steps, and nobody is woken. */
export async function stopBackground(
  tx: JobTransaction,
  cause: StopCause,
  due: (command: BackgroundCommand) => boolean,
): Promise<void> {
  for (const command of commandsOf(tx).filter((each) => !each.stopping && due(each))) {
    markStopping(tx, command);
    const text = `${titleOf(command)} ${CAUSES[cause]}. Start it again if you need it. Its log: ${command.log}`;
    post(tx, HOST, await tx.members.get(command.memberId), text, true);
  }
}

/** For a task that has just finished. */
export function stopBackgroundOf(tx: JobTransaction, task: TaskRow): Promise<void> {
  const isCancelled = task.status === "cancelled";
  return stopBackground(tx, "task", ({ taskId, outlivesTurn }) => taskId === task.id && (isCancelled || !outlivesTurn));
}

/** Marks a command that its own member wants ended. */
export function stopOwnBackground(tx: JobTransaction, member: MemberRow, name: string): BackgroundCommand {
  const running = runningOf(tx, member);
  const command = running.find((each) => each.name === name);
  if (!command) {
    const yours = running.length > 0 ? `These are: ${running.map((each) => each.name).join(", ")}.` : "None is.";
    throw new Refusal(
      "unknown_command",
      `No background command of yours named "${head(name, 80)}" is running. ${yours}`,
    );
  }
  markStopping(tx, command);
  return command;
}

/** Takes a command off the record once nothing of it runs. `exit` is told to its member, unless it was being stopped. */
export async function removeBackground(
  tx: JobTransaction,
  name: string,
  exit?: { code: number | null; output: string },
): Promise<void> {
  const command = commandsOf(tx).find((each) => each.name === name);
  if (!command) return;
  const rest = commandsOf(tx).filter((each) => each !== command);
  tx.updateJob({ background: rest.length > 0 ? rest : null });
  tx.poked.add(command.memberId);
  if (!exit || command.stopping) return;

  const member = await tx.members.get(command.memberId);
  const how = exit.code === null ? "was ended by a signal" : `exited with code ${exit.code}`;
  // A program's output must not pass for the host's own words.
  const output = exit.output.trimEnd() && `It ends:\n${exit.output.trimEnd().replace(/^/gm, "> ")}`;
  // A member at work must not rest with this unread. For any other it is not worth a model call.
  const isAtWork = member.runId !== null && member.taskId === command.taskId && member.turn.open;
  post(tx, HOST, member, lines(`${titleOf(command)} ${how}. Its log: ${command.log}`, output), !isAtWork);
}
