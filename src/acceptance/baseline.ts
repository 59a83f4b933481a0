import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { SHARED_SITE } from "../kernel/rules/placement.js";
import type { JobCall } from "../tools/job-tool.js";
import type { CheckResult } from "../types/delivery.js";
import type { Environment } from "../types/json.js";
import { withLock } from "../types/lock.js";
import { replaceFile, textOf, withScratch } from "../workspace/files.js";
import { contains, digestOf, jobFolder, type Scope } from "../workspace/paths.js";
import { isSandboxed } from "../workspace/sandbox/sandbox.js";
import {
  changesSoFar,
  copyStartingFiles,
  type JobView,
  type StartingFiles,
} from "../workspace/sites/starting-files.js";
import { relocateVariables } from "../workspace/worktree/relocate.js";
import { runCheck } from "./checks.js";

// Whether a check that fails had failed before the job. Only a failure pays for the answer, and only once.

/** The shell's codes for a program that cannot be run. */
const NOT_RUNNABLE = [126, 127];
const MISSING_DEPENDENCY =
  /cannot find (module|package) ['"][^./]|no module named|command not found|: not found$|could not resolve|EAI_AGAIN|ENETUNREACH|name resolution|not a git repository/im;
/** These may be the project's own fault, or the copy's. */
const MISSING_FILE =
  /no such file|ENOENT|cannot find module|can't open file|failed to (resolve|load)|read-only file system|permission denied/i;

/** Sets `failedBefore` on the failed checks that also fail on the job's starting files. In doubt it sets nothing. */
export async function markEarlierFailures(results: CheckResult[], call: JobCall): Promise<void> {
  for (const result of results) {
    const { passed, exitCode, command, setBy } = result;
    if (passed || exitCode === null) continue;
    const scope = await call.scope();
    // With no sandbox, a person has allowed an agent's command for the workspace and nowhere else.
    if (setBy !== "person" && !(await isSandboxed(scope))) continue;

    const job = await call.query(async (tx) => tx.job);
    const folder = join(jobFolder(scope.home, job.id), "baseline");
    // A person's check has more rights, so it may end otherwise.
    const record = join(folder, digestOf(JSON.stringify([command, setBy === "person"])));
    await withLock(record, async () => {
      if (textOf(record) !== "") return;
      const view = { job, home: scope.home, env: scope.env, query: call.query };
      const hasFailed = await failsAtStart(result, view, scope, call, folder).catch(() => false);
      call.signal.throwIfAborted();
      await replaceFile(record, hasFailed ? "failed" : "unknown");
    });
    if (textOf(record) === "failed") result.failedBefore = true;
  }
}

async function failsAtStart(
  failed: CheckResult,
  view: JobView,
  scope: Scope,
  call: JobCall,
  folder: string,
): Promise<boolean> {
  // An agent's check may have failed only for being held to its roots.
  const ranOnPersonsFiles = failed.setBy === "person" && call.workspace.site === SHARED_SITE;
  if (ranOnPersonsFiles && (await changesSoFar(view)).length === 0) return ranProperly(failed);
  return withScratch(folder, async (scratch) => {
    const copy = await copyStartingFiles(view, scratch);
    const { command, setBy } = failed;
    // The slash tells the folder `build` from the script of that name.
    const absent = copy.leftOut.map((path) => (path.includes(".") ? path : `${path}/`));
    if ([copy.source, ...absent].some((path) => command.includes(path))) return false;
    const { exitCode, output } = await runCheck({ command, setBy }, scopeIn(copy, scope, !view.job.setup.branch), call);
    const plain = call.redact(stripVTControlCharacters(output));
    if (exitCode === 0 || !ranProperly({ exitCode, output: plain })) return false;
    const asInWorkspace = plain.replaceAll(copy.dir, scope.dir);
    // With no sandbox, only the output can show that something led back to the person's files.
    if (plain.replaceAll(scope.home, "").includes(`${copy.source}/`)) return false;
    return asInWorkspace.split("\n").every((line) => !MISSING_FILE.test(line) || failed.output.includes(line.trim()));
  });
}

function ranProperly({ exitCode, output }: Pick<CheckResult, "exitCode" | "output">): boolean {
  return exitCode !== null && !NOT_RUNNABLE.includes(exitCode) && !MISSING_DEPENDENCY.test(output);
}

/** The copy is thrown away, so all of it may be written. */
function scopeIn(copy: StartingFiles, scope: Scope, isSourceChanged: boolean): Scope {
  const { dir, top, source } = copy;
  // An editable install leads back to the person's files, and the job's changes there must not pass for old faults.
  const hides = isSourceChanged && !contains(source, top);
  const hiding = hides ? [`Read(/${source.replace(/[*?[\]\\]/g, "\\$&")})`] : [];
  return {
    ...scope,
    ...{ dir, busy: [], unsaved: [], outerRoots: ["."], readable: [...scope.readable, top] },
    policy: { ...scope.policy, roots: ["."], deny: [...scope.policy.deny, ...hiding] },
    env: pointedAt(copy, scope.env),
    personEnv: pointedAt(copy, scope.personEnv ?? scope.env),
  };
}

/** An active virtual environment, or `PYTHONPATH`, names folders of the person's checkout. */
function pointedAt({ source, top }: StartingFiles, env: Environment): Environment {
  return { ...env, ...relocateVariables(env, { from: source, to: top }), GIT_CEILING_DIRECTORIES: dirname(top) };
}
