import { ROOT } from "../../types/name.js";
import type { JobStatus, TaskRecord } from "../../types/status.js";
import { isFinished } from "../../types/task.js";
import { block, brief, type Line, toned } from "../terminal/line.js";
import { pendingOf, requestLines } from "./call.js";
import { count, duration, some, spending } from "./figures.js";
import { resultOf, stateOf, waitOf } from "./task.js";

const HOW_TO_CHECK = "Give one with --check.";

export function rootOf(status: JobStatus): TaskRecord | undefined {
  return status.tasks.find((task) => task.name === ROOT);
}

export function headline(status: JobStatus, now: number): Line {
  const paused = status.paused && !isFinished(status.status);
  return [
    toned("strong", `Job ${status.id}  `),
    paused ? toned("warn", "‖ paused") : stateOf(status.status),
    status.files ? `, ${status.files}` : "",
    toned("dim", `  ${duration((status.endedAt ?? now) - status.createdAt)}, ${spending(status.usage)}`),
  ];
}

/** What the job needs from a person. */
export function attentionLines(status: JobStatus): Line[] {
  const { paused } = status;
  if (isFinished(status.status)) return [];
  const requests = pendingOf(status).flatMap(requestLines);
  const explained = !paused || ("id" in paused && paused.id !== undefined);
  return explained ? requests : [toned("warn", `It waits for ${waitOf(paused)}`), ...requests];
}

/** How a finished job ended, in the lead's words or the host's. */
export function outcomeLines(status: JobStatus): Line[] {
  const root = rootOf(status);
  if (status.status === "completed") return block(status.summary ?? "");
  if (status.status === "cancelled") return block(root?.cancelReason ?? "");
  return status.status === "failed" && root?.failure ? block(`${root.failure.code}: ${root.failure.message}`) : [];
}

/** Whether a completed job's result rests on more than the agents' word. */
export function assuranceLines(status: JobStatus): Line[] {
  if (status.status !== "completed") return [];
  const failed =
    rootOf(status)
      ?.deliveries.at(-1)
      ?.rechecks?.filter(({ passed }) => !passed) ?? [];
  return [
    ...checkedLines(status),
    ...failed.map(
      ({ task, command }): Line => [toned("warn", "  No longer passes:"), ` ${brief(command)}, of ${task}`],
    ),
  ];
}

function checkedLines(status: JobStatus): Line[] {
  const root = rootOf(status);
  if (!status.checked && root?.deliveries.at(-1)?.checks.some(({ setBy }) => setBy !== "author")) {
    return [
      [
        toned("warn", "Not checked:"),
        " the job's checks have not passed on exactly the files that you get. Its log says why.",
      ],
    ];
  }
  const parts = status.tasks.filter(
    (task) => task !== root && !task.apart && task.kind !== "review" && task.status === "completed",
  );
  const unchecked = parts.filter((task) => !resultOf(task)?.checked).map((task) => task.name);
  const whole = status.checked
    ? [toned("good", "Checked:"), " the job's checks passed on the final result."]
    : [toned("warn", "Not checked:"), ` no independent check ran on the final result. ${HOW_TO_CHECK}`];
  if (parts.length === 0) return [whole];
  if (!status.checked && unchecked.length === 0) {
    return [
      [toned("warn", "Not checked as a whole:"), " every task passed its own check, but none ran on the final result."],
      `  ${HOW_TO_CHECK}`,
    ];
  }
  return [
    whole,
    unchecked.length > 0
      ? `  ${unchecked.length} of ${count(parts.length, "task")} not checked alone: ${some(unchecked)}`
      : "  Every task passed a check of its own.",
  ];
}
