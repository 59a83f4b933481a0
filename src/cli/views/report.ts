import type { Risk } from "../../nouns/assignment.js";
import type { Verdict } from "../../nouns/delivery.js";
import type { JobStatus, TaskRecord } from "../../nouns/status.js";
import { brief, type Line, toned } from "../terminal/line.js";
import { table } from "../terminal/table.js";
import { section } from "./closing.js";
import { dollars, duration, tokens } from "./figures.js";
import { assuranceLines, headline } from "./job.js";
import { NOT_CHECKED, stateOf } from "./task.js";

interface TaskFigures
  extends Pick<TaskRecord, "name" | "status" | "steps" | "contextTokens" | "conflicts" | "cancelReason"> {
  /** From creation to start. */
  waitMs: number | null;
  /** From start to the first step. */
  firstActivityMs: number | null;
  durationMs: number | null;
  tokens: number;
  costUsd: number | null;
  /** Approvals and questions that went to a person. */
  escalations: number;
  /** Deliveries that were sent back, and versions after the first. */
  revisionRounds: number;
  verdict: Verdict | null;
  risk: Risk | null;
  checked: boolean;
}

function between(from: number | null, to: number | null): number | null {
  return from === null || to === null ? null : to - from;
}

export function figuresOf(status: JobStatus): TaskFigures[] {
  const asked = new Map<string | null, number>();
  for (const { task } of status.approvals) asked.set(task, (asked.get(task) ?? 0) + 1);
  return status.tasks.map((task) => {
    const last = task.deliveries.at(-1);
    return {
      name: task.name,
      status: task.status,
      waitMs: between(task.createdAt, task.startedAt),
      firstActivityMs: between(task.startedAt, task.firstActivityAt),
      durationMs: between(task.startedAt, task.endedAt),
      steps: task.steps,
      contextTokens: task.contextTokens,
      tokens: task.usage.tokens,
      costUsd: task.usage.costUsd,
      conflicts: task.conflicts,
      escalations: asked.get(task.name) ?? 0,
      revisionRounds: task.deliveries.filter((each) => each.verdict === "revise").length + task.version - 1,
      verdict: last?.verdict ?? null,
      risk: last?.risk ?? null,
      checked: last?.verdict === "accepted" && last.checked,
      cancelReason: task.cancelReason,
    };
  });
}

const HEAD = "TASK STATUS WAITED FIRST TOOK STEPS CONTEXT TOKENS COST CONFLICTS ASKED REVISED VERDICT".split(" ");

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
