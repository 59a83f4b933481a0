import { join } from "node:path";
import type { Project } from "../../config/project.js";
import { runPersonsCheck } from "../../runtime/trial.js";
import type { Environment } from "../../types/json.js";
import { listed } from "../../types/text.js";
import { projectFolder } from "../../workspace/paths.js";
import { openSnapshots } from "../../workspace/snapshots/snapshots.js";

export interface Trial {
  /** Why the command cannot be a check. Unset if it can. */
  fault?: string;
  output: string;
  durationMs: number;
}

/** Runs a command once, as a job would run a person's check. */
export async function tryCheck(
  command: string,
  project: Project,
  env: Environment,
  signal: AbortSignal,
): Promise<Trial> {
  const { dir, home } = project;
  const folder = projectFolder(home, dir);
  const snapshots = openSnapshots({ dir, folder: join(folder, "snapshots"), env, home });
  const before = await snapshots.take();
  const startedAt = Date.now();
  const { exitCode, output } = await runPersonsCheck(command, project, env, signal);
  const durationMs = Date.now() - startedAt;

  // The text of a script does not always show that it rewrites files.
  const changes = await snapshots.changes(before, await snapshots.take());
  const rewritten = changes.filter((change) => change.before && !change.kind).map(({ path }) => path);
  const fault = rewritten.length > 0 ? `it changed ${listed(rewritten, 10)}` : faultOf(exitCode);
  return { fault, output, durationMs };
}

function faultOf(exitCode: number | null): string | undefined {
  if (exitCode === 0) return undefined;
  if (exitCode === null) return "it did not finish";
  return exitCode === 127 ? "a program that it needs is not installed" : `it failed with exit code ${exitCode}`;
}
