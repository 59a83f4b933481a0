import type { JobStatus } from "../../types/status.js";
import { brief, type Line, toned } from "../terminal/line.js";
import { table } from "../terminal/table.js";
import { assuranceLines, attentionLines, headline, outcomeLines, rootOf } from "./job.js";
import { nextLines } from "./next.js";
import { checkLine } from "./task.js";

/** The summary should fit a screen or two; `status` and `diff` have the rest. */
const MOST_ROWS = 20;

export function section(title: string, lines: readonly Line[], most = Number.POSITIVE_INFINITY): Line[] {
  if (lines.length === 0) return [];
  const rest = lines.length > most ? [toned("dim", `  and ${lines.length - most} more`)] : [];
  return ["", toned("strong", title), ...lines.slice(0, most), ...rest];
}

export function closingLines(status: JobStatus, changed: readonly string[], program: string | null): Line[] {
  const root = rootOf(status);
  const others = status.tasks.filter((task) => task !== root);
  const checks = [...(root ? [root] : []), ...others]
    .flatMap((task) => (task.deliveries.at(-1)?.checks ?? []).map((check) => ({ task, check })))
    .sort((left, right) => Number(left.check.passed) - Number(right.check.passed))
    .map(({ task, check }) => [task === root ? "the job" : task.name, checkLine(check)]);
  const failures = others.flatMap(({ name, status, failure }) =>
    status === "failed" && failure ? [[name, `${failure.code}: ${brief(failure.message, 200)}`]] : [],
  );
  const skipped = status.tasks.flatMap((task) =>
    (task.deliveries.at(-1)?.skipped ?? []).map((item) => [task.name, brief(item, 200)]),
  );
  const files = changed.map((path) => `  ${path}`);
  const assurance = assuranceLines(status);

  return [
    "",
    headline(status, Date.now()),
    ...attentionLines(status),
    ...outcomeLines(status),
    ...section("Failed tasks", table(failures, "  "), MOST_ROWS),
    ...section("Skipped", table(skipped, "  "), MOST_ROWS),
    ...section(status.branch ? `Changed files, on the branch ${status.branch}` : "Changed files", files, MOST_ROWS),
    ...(files.length === 0 && status.status === "completed" ? ["", "No files changed."] : []),
    ...section("Checks", table(checks, "  "), MOST_ROWS),
    ...(assurance.length > 0 ? ["", ...assurance] : []),
    ...nextLines(status, changed.length > 0, program),
  ];
}
