import { figuresOf, type TaskFigures } from "../../types/figures.js";
import type { JobStatus } from "../../types/status.js";
import { brief, type Line, toned } from "../terminal/line.js";
import { table } from "../terminal/table.js";
import { section } from "./closing.js";
import { dollars, duration, tokens } from "./figures.js";
import { assuranceLines, headline } from "./job.js";
import { NOT_CHECKED, stateOf } from "./task.js";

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
