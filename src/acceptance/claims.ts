import { stat } from "node:fs/promises";
import { checkOutput } from "../config/validation.js";
import type { TaskRow } from "../store/schema.js";
import type { Completion } from "../types/assignment.js";
import type { Change } from "../types/delivery.js";
import { isInside } from "../types/roots.js";
import { isProtected, resolvePath } from "../workspace/paths.js";
import * as text from "./findings.js";

/** Holds what a completion says against the workspace and the task's schema. `paths` are those that stood the test. */
export async function verifyClaims(
  { paths: claimed = [], output }: Completion,
  task: TaskRow,
  dir: string,
): Promise<{ paths: string[]; findings: string[] }> {
  const [paths, missing, foreign] = [new Set<string>(), [] as string[], [] as string[]];
  for (const path of claimed) {
    const { absolute, relative } = await resolvePath(dir, path);
    if (relative === null) foreign.push(path);
    else if (await stat(absolute).catch(() => null)) paths.add(relative);
    else missing.push(path);
  }
  const { outputSchema } = task.assignment;
  const problems = outputSchema ? checkOutput(outputSchema, output) : [];
  const findings = [
    missing.length > 0 && text.missingPaths(missing),
    foreign.length > 0 && text.foreignPaths(foreign),
    problems.length > 0 && text.badOutput(problems),
  ];
  return { paths: [...paths], findings: findings.filter((finding) => finding !== false) };
}

/** What is wrong with a task's changes, whatever any check says. `roots` include those that a person approved. */
export function faultsOf(changes: Change[], task: TaskRow, roots: string[], mayBeEmpty: boolean): string[] {
  const isRoot = task.kind === "root";
  const outside = changes.filter(({ path }) => !isInside(path, roots)).map(({ path }) => path);
  // The root task spans the whole directory, where a person may edit the settings while the job runs.
  const guarded = changes
    .filter(({ path, before }) => isProtected(path) && !(isRoot && before))
    .map(({ path }) => path);
  return [
    outside.length > 0 && text.outsideRoots(outside, task.assignment.roots),
    guarded.length > 0 && text.protectedPaths(guarded),
    task.writes && !isRoot && changes.length === 0 && !mayBeEmpty && text.NOTHING_CHANGED,
  ].filter((finding) => finding !== false);
}
