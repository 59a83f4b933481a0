import { pickOf } from "../../types/attempts.js";
import { figuresOf, type TaskFigures } from "../../types/figures.js";
import type { Diff, JobStatus, JobSummary } from "../../types/status.js";
import { table } from "../terminal/layout.js";
import { block, brief, type Line, toned } from "../terminal/line.js";
import { dollars, duration, some, tokens } from "./figures.js";
import { assuranceLines, attentionLines, headline, outcomeLines, rootOf } from "./job.js";
import { nextLines } from "./next.js";
import { pullLines } from "./pull-request.js";
import { checkLine, NOT_CHECKED, stateOf, tally, taskRow } from "./task.js";

export function statusLines(status: JobStatus, program: string | null): Line[] {
  const rows = status.tasks.map((task) => taskRow(status, task));
  const changed = status.tasks.some((task) => task.deliveries.some((delivery) => delivery.changedPaths.length > 0));
  return [
    headline(status, Date.now()),
    `Goal: ${brief(status.goal, 200)}`,
    `In ${status.dir}${status.branch ? `, on the branch ${status.branch}` : ""}`,
    ...section("Needs you", attentionLines(status)),
    ...section(`Tasks: ${tally(status.tasks)}`, table(rows, "  ")),
    ...section("Result", outcomeLines(status)),
    ...pickLines(status),
    ...section("Checks that already failed before the job", failedBeforeLines(status), MOST_ROWS),
    ...apart(assuranceLines(status)),
    ...apart(pullLines(status)),
    ...nextLines(status, changed, program),
  ];
}

function pickLines(status: JobStatus): Line[] {
  const picked = pickOf(status);
  return picked ? section(`Picked: ${picked.task}`, block(picked.reason)) : [];
}

function apart(lines: Line[]): Line[] {
  return lines.length > 0 ? ["", ...lines] : [];
}

function failedBeforeLines({ tasks }: JobStatus): Line[] {
  const checks = tasks.flatMap((task) => task.deliveries.at(-1)?.checks ?? []).filter((check) => check.failedBefore);
  return [...new Set(checks.map(({ command }) => `  ${brief(command, 200)}`))];
}

/** The summary should fit a screen or two; `status` and `diff` have the rest. */
const MOST_ROWS = 20;
const IGNORED = "Ignored files of yours that it changed or deleted; undo restores them";

export function section(title: string, lines: readonly Line[], most = Number.POSITIVE_INFINITY): Line[] {
  if (lines.length === 0) return [];
  const rest = lines.length > most ? [toned("dim", `  and ${lines.length - most} more`)] : [];
  return ["", toned("strong", title), ...lines.slice(0, most), ...rest];
}

export function closingLines(status: JobStatus, diff: Diff, program: string | null): Line[] {
  const root = rootOf(status);
  const others = status.tasks.filter((task) => task !== root && !task.apart);
  const attempts = status.tasks.filter(({ apart }) => apart).map((task) => taskRow(status, task));
  const again = new Map(root?.deliveries.at(-1)?.rechecks?.map((check) => [`${check.task}\0${check.command}`, check]));
  const checks = [...(root ? [root] : []), ...others]
    .flatMap((task) => (task.deliveries.at(-1)?.checks ?? []).map((check) => ({ task, check })))
    .map(({ task, check }) => ({ task, check: again.get(`${task.name}\0${check.command}`) ?? check }))
    .sort((left, right) => Number(left.check.passed) - Number(right.check.passed))
    .map(({ task, check }) => [task === root ? "the job" : task.name, checkLine(check)]);
  const failures = others.flatMap(({ name, status, failure }) =>
    status === "failed" && failure ? [[name, `${failure.code}: ${brief(failure.message, 200)}`]] : [],
  );
  const skipped = status.tasks
    .filter(({ apart }) => !apart)
    .flatMap((task) => (task.deliveries.at(-1)?.skipped ?? []).map((item) => [task.name, brief(item, 200)]));
  const files = diff.paths.map((path) => `  ${path}`);
  const { ignored = [], unaccepted = [] } = diff;
  const open = unaccepted.map(({ task, paths }) => [task, some(paths)]);

  return [
    "",
    headline(status, Date.now()),
    ...attentionLines(status),
    ...outcomeLines(status),
    ...section("Attempts", table(attempts, "  "), MOST_ROWS),
    ...pickLines(status),
    ...section("Failed tasks", table(failures, "  "), MOST_ROWS),
    ...section("Skipped", table(skipped, "  "), MOST_ROWS),
    ...section(status.branch ? `Changed files, on the branch ${status.branch}` : "Changed files", files, MOST_ROWS),
    ...section("Not accepted", table(open, "  "), MOST_ROWS),
    ...section(
      IGNORED,
      ignored.map((path) => `  ${path}`),
      MOST_ROWS,
    ),
    ...(files.length + ignored.length === 0 && status.status === "completed" ? ["", "No files changed."] : []),
    ...section("Checks", table(checks, "  "), MOST_ROWS),
    ...apart(assuranceLines(status)),
    ...apart(pullLines(status)),
    ...nextLines(status, files.length + ignored.length > 0, program),
  ];
}

/** What a patch does not show. */
export function diffNotes({ files }: JobStatus, { ignored = [] }: Diff): Line[] {
  return [
    ...(files ? ["", toned("warn", `This job has been ${files}.`)] : []),
    ...section(
      IGNORED,
      ignored.map((path) => `  ${path}`),
    ),
  ];
}

function standingOf({ status, paused, checked, files }: JobSummary): Line {
  if (paused) return toned("warn", "‖ paused");
  const state = status === "completed" && !checked ? [stateOf(status), ", ", NOT_CHECKED] : [stateOf(status)];
  return files ? [...state, `, ${files}`] : state;
}

export function listLines(jobs: readonly JobSummary[], withDir: boolean): Line[] {
  const head = ["JOB", "STATUS", "AGE", "TOKENS", "COST", ...(withDir ? ["PROJECT"] : []), "GOAL"];
  const rows = jobs.map((job) => [
    job.id,
    standingOf(job),
    duration(Date.now() - job.createdAt),
    tokens(job.usage.tokens),
    dollars(job.usage.costUsd) || "-",
    ...(withDir ? [job.dir] : []),
    brief(job.goal, 60),
  ]);
  return table([head.map((title) => toned("dim", title)), ...rows]);
}

const HEAD = "TASK STATUS WAITED FIRST TOOK STEPS CONTEXT TOKENS COST CONFLICTS ESCALATED REVISED VERDICT".split(" ");

function verdictOf({ verdict, risk, checked }: TaskFigures): Line {
  if (verdict !== "accepted") return verdict ?? "-";
  return [`accepted ${risk}, `, checked ? "checked" : NOT_CHECKED];
}

export function reportLines(status: JobStatus): Line[] {
  const figures = figuresOf(status);
  const rows = figures.map((task) => [
    task.name,
    stateOf(task.status),
    ...[task.waitMs, task.firstActivityMs, task.durationMs].map((ms) => (ms === null ? "-" : duration(ms))),
    String(task.steps),
    tokens(task.contextTokens),
    tokens(task.tokens),
    dollars(task.costUsd) || "-",
    ...[task.conflicts, task.escalations, task.revisionRounds].map(String),
    verdictOf(task),
  ]);
  const cancelled = figures.flatMap(({ name, cancelReason }) =>
    cancelReason ? [[name, brief(cancelReason, 200)]] : [],
  );
  const { inputTokens, cachedTokens, outputTokens } = status.usage;
  return [
    headline(status, Date.now()),
    `Tokens: ${tokens(inputTokens)} in (${tokens(cachedTokens)} of them cached), ${tokens(outputTokens)} out. Runs: ${status.runs.length}.`,
    ...assuranceLines(status),
    "",
    ...table([HEAD.map((title) => toned("dim", title)), ...rows]),
    ...section("Cancelled", table(cancelled, "  ")),
  ];
}
