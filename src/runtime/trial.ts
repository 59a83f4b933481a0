import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { runCheck } from "../acceptance/checks.js";
import { personEnvironment, redactor } from "../config/environment.js";
import type { Project } from "../config/project.js";
import { basePolicy } from "../tools/policy.js";
import type { CheckResult } from "../types/delivery.js";
import type { Environment } from "../types/json.js";
import type { ProcessLog } from "../types/process.js";
import { withScratch } from "../workspace/files.js";
import { projectFolder, type Scope } from "../workspace/paths.js";

// A person's own commands, where no run exists to hold them.

/** There is no next run that could end a command which this process leaves behind. */
export const UNRECORDED: ProcessLog = { started: async () => {}, ended: async () => {} };

/** Runs a command once in the project, as a job would run a person's check. */
export async function runPersonsCheck(
  command: string,
  { dir, home, settings, root, subfolder }: Project,
  env: Environment,
  signal: AbortSignal,
): Promise<Pick<CheckResult, "exitCode" | "output">> {
  const folder = projectFolder(home, dir);
  const { exitCode, output } = await withScratch(join(folder, "init"), (scratch) => {
    const scope: Scope = {
      ...{ dir, home, scratch, cache: join(folder, "cache"), outerRoots: ["."], busy: [], granted: [], readable: [] },
      project: { root, subfolder },
      policy: basePolicy(settings),
      env: personEnvironment(env, settings),
      commandSeconds: settings.limits.commandSeconds,
    };
    return runCheck({ command, setBy: "person" }, scope, { signal, processes: UNRECORDED });
  });
  return { exitCode, output: redactor(env, settings)(stripVTControlCharacters(output)) };
}
