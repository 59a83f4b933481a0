import type { JobStatus } from "../../types/status.js";
import { brief, type Line } from "../terminal/line.js";
import { table } from "../terminal/table.js";
import { section } from "./closing.js";
import { assuranceLines, attentionLines, headline, outcomeLines } from "./job.js";
import { nextLines } from "./next.js";
import { tally, taskRow } from "./task.js";

export function statusLines(status: JobStatus, program: string | null): Line[] {
  const rows = status.tasks.map((task) => taskRow(task));
  const changed = status.tasks.some((task) => task.deliveries.some((delivery) => delivery.changedPaths.length > 0));
  const assurance = assuranceLines(status);
  return [
    headline(status, Date.now()),
    `Goal: ${brief(status.goal, 200)}`,
    `In ${status.dir}${status.branch ? `, on the branch ${status.branch}` : ""}`,
    ...section("Needs you", attentionLines(status)),
    ...section(`Tasks: ${tally(status.tasks)}`, table(rows, "  ")),
    ...section("Result", outcomeLines(status)),
    ...(assurance.length > 0 ? ["", ...assurance] : []),
    ...nextLines(status, changed, program),
  ];
}
