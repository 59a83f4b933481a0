import { pickOf } from "../../types/attempts.js";
import { LEAD } from "../../types/name.js";
import type { JobStatus } from "../../types/status.js";
import { isFinished } from "../../types/task.js";
import { table } from "../terminal/layout.js";
import { type Line, toned } from "../terminal/line.js";
import { isQuestion, pendingOf } from "./call.js";

/** What follows the program's name, and what it is for. */
type Suggestion = [command: string, purpose: string];

/** One word for a POSIX shell. Names come from agents, and people paste what is suggested. */
export function quote(word: string): string {
  return /^[\p{L}\p{N}_./:@+,-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function suggestions(program: string | null, list: readonly Suggestion[]): Line[] {
  const rows = list.map(([command, purpose]) => [`${program} ${command}`, toned("dim", `# ${purpose}`)]);
  return program && rows.length > 0 ? ["", toned("strong", "Next"), ...table(rows, "  ")] : [];
}

function raisedBudget({ budget, usage, runs }: JobStatus): string {
  const { maxTokens, maxCostUsd, maxRuns, maxTimeMs } = budget;
  const spent = [
    maxTokens !== undefined && usage.tokens >= maxTokens && `--max-tokens ${2 * usage.tokens}`,
    maxCostUsd !== undefined &&
      (usage.costUsd ?? 0) >= maxCostUsd &&
      `--max-cost ${Math.ceil(200 * (usage.costUsd ?? 0)) / 100}`,
    maxRuns !== undefined && runs.length >= maxRuns && `--max-runs ${2 * runs.length}`,
  ].filter(Boolean);
  if (spent.length > 0) return spent.join(" ");
  return maxTimeMs === undefined ? `--max-tokens ${2 * usage.tokens}` : `--max-time ${Math.ceil(maxTimeMs / 30_000)}m`;
}

function whileUnfinished(status: JobStatus): Suggestion[] {
  const { id, paused } = status;
  const choice = pendingOf(status).find(({ choices }) => choices);
  if (choice?.choices) {
    return [
      ...choice.choices.map((name): Suggestion => [`diff ${id} --task ${name}`, "read its changes"]),
      [`pick ATTEMPT --job ${id}`, "keep one"],
      [`stop ${id}`, "or keep none"],
    ];
  }
  const answers = pendingOf(status).flatMap((approval): Suggestion[] =>
    isQuestion(approval)
      ? [[`send ${quote(approval.member)} "ANSWER" --job ${id}`, "answer the question"]]
      : [
          [`approve ${approval.id} --job ${id}`, "allow the call"],
          [`deny ${approval.id} "REASON" --job ${id}`, "or refuse it"],
        ],
  );
  if (paused?.kind === "budget") return [...answers, [`resume ${id} ${raisedBudget(status)}`, "go on with more"]];
  if (status.tasks.some(({ waitingFor }) => waitingFor?.kind === "retry")) {
    return [
      ...answers,
      [`resume ${id} --now`, "try again at once"],
      [`resume ${id} --model PROVIDER/ID`, "or go on with another model"],
    ];
  }
  if (answers.length > 0) return [...answers, [`resume ${id}`, "then go on, unless the job is running elsewhere"]];
  return [[`resume ${id}`, paused ? "go on once that is put right" : "go on, unless the job is running elsewhere"]];
}

function onceFinished(status: JobStatus, changed: boolean): Suggestion[] {
  const { id, branch, files, tasks, pullRequest, publishing } = status;
  // A job on an issue is led under its agent's name. It cannot be continued, and its pull request is the issue's.
  const isOwn = status.members.every(({ role, name }) => role !== "lead" || name === LEAD);
  const list: Suggestion[] = [];
  if (status.status === "failed") {
    const culprit = tasks.findLast((task) => (task.kind === "team" || task.apart) && task.status === "failed");
    list.push([`why ${quote(culprit?.name ?? "root")} --job ${id}`, "see the evidence"]);
  }
  if (publishing?.state === "stopped") {
    list.push([`pr ${id}`, "go on once that is put right"]);
    if (pullRequest?.state === "open") list.push([`pr ${id} --watch`, "the same, and deal with CI and reviews"]);
  } else if (publishing) list.push([`resume ${id}`, "go on with the pull request, unless something else runs it"]);
  else if (pullRequest?.state === "open" && isOwn)
    list.push([`pr ${id} --watch`, "push what is new, and deal with CI and reviews"]);
  if (changed) list.push([`diff ${id}`, "read the changes"]);
  if (changed && !pullRequest) {
    if (files === "undone") list.push([`undo ${id} --redo`, "bring them back"]);
    else if (branch && !files) list.push([`apply ${id}`, "bring them into your checkout"]);
    else list.push([`undo ${id}`, "take them back"]);
    if (status.status === "completed" && files !== "undone" && !publishing && isOwn)
      list.push(branch ? [`pr ${id}`, "open a pull request"] : [`commit ${id}`, "commit them, and nothing else"]);
  }
  const loser = tasks.find((task) => task.apart && task.name !== pickOf(status)?.task);
  if (loser) list.push([`diff ${id} --task ${loser.name}`, "read an attempt that was not kept"]);
  if (isOwn && (tasks.some(({ apart }) => apart) || status.members.some(({ role }) => role === "lead"))) {
    list.push([`continue "TEXT" --job ${id}`, "give the team more to do"]);
  }
  return list;
}

export function nextLines(status: JobStatus, changed: boolean, program: string | null): Line[] {
  return suggestions(program, isFinished(status.status) ? onceFinished(status, changed) : whileUnfinished(status));
}

export function parkedLines({ id, endedAt }: JobStatus, program: string | null): Line[] {
  return [
    "",
    endedAt === null
      ? `Job ${id} is parked. Nothing is lost.`
      : `The pull request of job ${id} is left as it is. Nothing is lost.`,
    ...suggestions(program, [
      [`resume ${id}`, "go on"],
      [`stop ${id}`, endedAt === null ? "or cancel it" : "or do no more for it"],
    ]),
  ];
}

export function unwatchedLines({ id }: JobStatus, program: string | null): Line[] {
  return [
    "",
    `Job ${id} goes on at the server.`,
    ...suggestions(program, [
      [`logs ${id} --follow`, "watch it"],
      [`stop ${id}`, "or cancel it"],
    ]),
  ];
}
