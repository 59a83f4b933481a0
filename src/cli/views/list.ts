import type { JobSummary } from "../../types/status.js";
import { brief, type Line, toned } from "../terminal/line.js";
import { table } from "../terminal/table.js";
import { dollars, duration, tokens } from "./figures.js";
import { NOT_CHECKED, stateOf } from "./task.js";

function standingOf({ status, paused, checked }: JobSummary): Line {
  if (paused) return toned("warn", "‖ paused");
  return status === "completed" && !checked ? [stateOf(status), ", ", NOT_CHECKED] : stateOf(status);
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
