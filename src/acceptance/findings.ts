import type { CheckResult } from "../types/delivery.js";
import { lines, listed, paragraphs, tail } from "../types/text.js";
import type { Missing } from "../workspace/worktree/untracked.js";

// What an author is told when its delivery is not accepted.

export function missingPaths(paths: string[]): string {
  return `These paths do not exist: ${listed(paths)}. Create them, or leave them out of paths.`;
}

export function foreignPaths(paths: string[]): string {
  return `These paths are outside the workspace: ${listed(paths)}. Name only files inside it.`;
}

const WHY_MISSING = { ignored: "is ignored by git", submodule: "is inside a submodule", empty: "is an empty folder" };

export function undeliveredPaths(paths: Missing[]): string {
  return lines(
    "The person gets only what git commits from your worktree, so these would be lost:",
    ...paths.slice(0, 30).map(({ path, why }) => `- ${path} ${WHY_MISSING[why]}.`),
    "Put the work at another path. If it is only a by-product, leave it out of paths.",
  );
}

export function outsideRoots(paths: string[], roots: string[]): string {
  return `You changed files outside your roots (${listed(roots) || "none"}): ${listed(paths)}. Put them back as they were.`;
}

export function protectedPaths(paths: string[]): string {
  return `No agent may change git's files or Muster's configuration: ${listed(paths)}. Put them back as they were.`;
}

export function badOutput(problems: string[]): string {
  return lines("The output does not match the task's output_schema:", ...problems.map((problem) => `- ${problem}`));
}

export const NOTHING_CHANGED =
  "No file in your roots has changed. Do the work, or if none is needed, call complete with no_changes: true and say why.";

export function conflicts(paths: string[]): string {
  return `Your work conflicts with what others have delivered, in: ${listed(paths)}. Those files now hold conflict markers. Edit them to keep what both sides meant, and remove the markers. Do not run git to merge or commit.`;
}

const REFUSED_WRITE =
  "The sandbox refused it a write outside your roots. If the check cannot pass without that, tell whoever set it, who can change it.";

const FAILED_BEFORE =
  "This check already failed on the person's files before the job. It still has to pass. If the cause lies outside your assignment, call fail and say so.";

export function failedCheck({ command, setBy, exitCode, output, failedBefore }: CheckResult): string {
  const how = exitCode === null ? "did not finish" : `failed with exit code ${exitCode}`;
  return lines(
    `The check \`${command}\` ${how}:`,
    tail(output.trim(), 6000) || "(no output)",
    setBy === "delegator" && /read-only file system|\[sandbox\] .* was not kept/i.test(output) && REFUSED_WRITE,
    failedBefore && FAILED_BEFORE,
  );
}

export const MERGED = "The checks ran on your work merged with what others have delivered. Your files now hold both.";

export function reliesOn(paths: string[]): string {
  return `The checks pass only with files that the person will not get, since git ignores them or they are in a submodule: ${listed(paths, 10)}. Put what is needed at another path. If they are generated and must stay so, complete as it is: the work is then reported as not checked.`;
}

export function notChecked(task: string, reliesOn: string[], unsettled: string[]): string {
  const why =
    reliesOn.length > 0
      ? `its checks pass only with files that are not on the branch (${listed(reliesOn, 10)})`
      : `files changed again during every run of its checks (${listed(unsettled, 10)})`;
  return `"${task}" counts as not checked: ${why}.`;
}

type Rechecked = CheckResult & { task: string };

export function brokenCheck(check: Rechecked, hasLead: boolean): string {
  const overrule =
    check.setBy === "person"
      ? "A person set this check, so it has to pass."
      : "If the check itself is out of date, name its command in skipped and say why.";
  return lines(
    `"${check.task}" was accepted, but fails on the final files. ${failedCheck(check)}`,
    hasLead && `Mend it yourself, or revise a task with team_replan. ${overrule}`,
  );
}

export function mendChecks(checks: Rechecked[]): string {
  return paragraphs(
    "Your work was accepted, but it no longer passes now that the other tasks' work is in. Make it pass, and keep theirs working.",
    ...checks.map(failedCheck),
  );
}

export function noLongerPasses({ task, command }: Rechecked): string {
  return `The check \`${command}\` of "${task}" passed when that was accepted, and fails on the final files.`;
}

export function othersWriting(tasks: string[]): string {
  return `Meanwhile these tasks were writing in the same directory: ${listed(tasks)}. The failure may be theirs, so it does not count against you.`;
}

export function heldByHook(reason: string): string {
  return `A hook holds the delivery back: ${reason}`;
}

export function tooEarly(looseEnds: string[]): string {
  return lines(
    "It is too early to complete:",
    ...looseEnds.slice(0, 30).map((looseEnd) => `- ${looseEnd}`),
    "To wait, reply without a tool call: you will be woken. A failed or unwanted task must be revised or cancelled first.",
  );
}

export const AMENDED = "Your assignment has just been amended. Read it, then call complete again.";

export const UNREAD = "A message for you has just arrived. Read it, then call complete again.";

export function sentBack(findings: string[], triesLeft: number | null): string {
  if (triesLeft === 0) return paragraphs("Rejected, and the task has failed.", ...findings);
  const last = triesLeft === 1 && "One more refusal fails the task.";
  return paragraphs("Not accepted.", ...findings, lines("Mend this, then call complete again.", last));
}
