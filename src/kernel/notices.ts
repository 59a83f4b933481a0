import type { TaskRow } from "../store/schema.js";
import type { Delivery } from "../types/delivery.js";
import type { Failure } from "../types/task.js";
import { head, lines, listed, paragraphs } from "../types/text.js";

// What the kernel itself tells models.

function standing(delivery: Delivery): string {
  return `${delivery.verdict}, risk ${delivery.risk}, ${delivery.checked ? "checked" : "not checked by any command"}`;
}

/** Why a delivery was reviewed, and what its reviewer said. */
export function reviewOf(review: NonNullable<Delivery["review"]>, { riskReasons }: Delivery): string {
  return lines(
    `It needed an independent review. ${riskReasons.join(" ")}`,
    `The reviewer ${review.accept ? "accepted" : "did not accept"} it: ${review.reason}`,
  );
}

function contents(delivery: Delivery): string {
  const { summary, paths, changedPaths, skipped, output, checks } = delivery;
  return lines(
    `Summary: ${summary}`,
    paths.length > 0 && `Paths: ${listed(paths)}`,
    changedPaths.length > 0 && `Changed: ${listed(changedPaths)}`,
    skipped.length > 0 && `Skipped: ${head(skipped.join("; "), 2000)}`,
    output !== undefined && `Output: ${head(JSON.stringify(output), 16_000)}`,
    checks.length > 0 && `Checks that the host saw pass: ${head(listed(checks.map(({ command }) => command)), 1000)}`,
    delivery.review && head(reviewOf(delivery.review, delivery), 2000),
  );
}

/** How a task ended, for whoever delegated it. */
export function outcomeOf(task: TaskRow, delivery: Delivery | null): string {
  const who = `${task.kind === "team" ? "Task" : "Subagent"} "${task.name}"`;
  const steps = `${task.round.steps} ${task.round.steps === 1 ? "step" : "steps"}`;
  if (task.status === "completed" && delivery) {
    return `${who} completed version ${task.version} in ${steps} (${standing(delivery)}).\n${contents(delivery)}`;
  }
  if (task.failure) return `${who} failed after ${steps} (${task.failure.code}): ${task.failure.message}`;
  return `${who} was cancelled: ${task.cancelReason}`;
}

/** For the contender that takes over a failed task. `said`: what the person had written to the one before. */
export function handover(
  { code, message }: Failure,
  last: Delivery | undefined,
  { said, leadsTeam, isIsolated }: { said: string[]; leadsTeam: boolean; isIsolated: boolean },
): string {
  const findings = head(last?.findings.join("\n\n") ?? "", 8000);
  return paragraphs(
    "You take over from another agent, which could not finish. What it changed is still in your files: keep what is right, and mend or replace the rest.",
    code !== "rejected" && `Why it was stopped: ${message}`,
    last && last.changedPaths.length > 0 && `Its last delivery changed: ${listed(last.changedPaths)}`,
    last && isIsolated && "That is committed in your worktree, so `git log -p` shows it and `git diff` does not.",
    last && `What it claimed, which may be wrong:\n${head(last.summary, 2000)}`,
    findings && `Why the host refused that:\n${findings}`,
    said.length > 0 && lines("The person had also written to it:", ...said.slice(-10).map((text) => head(text, 2000))),
    leadsTeam && "It has a team, which is now yours. team_status shows where that stands.",
  );
}

export const ALL_DELIVERED =
  "Nobody is working, and every task is delivered or dealt with. Their work is in your files. Integrate it if it needs that, then call complete, which runs the job's checks, and the team's again.";

export function stuck(waits: string[]): string {
  return lines(
    "Nobody is working, and nothing can advance without you:",
    ...waits.slice(0, 30).map((wait) => `- ${wait}`),
    waits.length > 30 && `- and ${waits.length - 30} more`,
    "Answer with team_send_message, change the plan with team_replan, or call fail.",
  );
}

export function chatter(one: string, other: string, limit: number): string {
  return `"${one}" and "${other}" have exchanged ${limit} messages with no delivery, so further ones are refused. Settle their question, or replan.`;
}

export function amended(task: string): string {
  return `The assignment of "${task}" was amended.`;
}

export function repeated(calls: number, times: number): string {
  const what = calls === 1 ? "this call" : `the same ${calls} calls`;
  return `Warning: you have made ${what} ${times} times in a row with the same result. Try something else, or the task will fail.`;
}

export const WORDS_TAKEN = "Your words were taken as a call of complete.";

export const INTERRUPTED =
  "This call was interrupted, outcome unknown. Check what it did before you decide whether to repeat it.";

export const NOT_RUN = "This call was interrupted before it started, and did nothing.";

export const STEP_CUT =
  "The person interrupted you. Do what they say next, and go on with the rest only if it still fits.";

export function overheard(member: string, text: string): string {
  return `The person has written to "${member}": ${head(text, 1000)}`;
}

export function addressed(member: string, text: string): string {
  return `I have written to "${member}" myself, and have seen its answer. Act only if that needs you. I wrote:\n${text}`;
}

export function takenBack(isUndo: boolean, paths: string[], turn: number | undefined): string {
  const what = turn === undefined ? "all the job's changes" : "the changes of an earlier turn";
  if (!isUndo) return `The person has put back ${what}, which they had undone: ${listed(paths)}.`;
  return `The person has undone ${what}, so these files are as they were before: ${listed(paths)}. Do not make those changes again unless they ask.`;
}
