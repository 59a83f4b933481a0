import { stat } from "node:fs/promises";
import { withWorkspacePaths } from "../config/rebase.js";
import { checkOutput } from "../config/validation.js";
import { NEW_ROUND } from "../kernel/commands/tasks.js";
import type { TaskRow } from "../store/schema.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Completion } from "../types/assignment.js";
import type { Change, CheckResult, Delivery } from "../types/delivery.js";
import { isInside } from "../types/task.js";
import { isProtected, resolvePath } from "../workspace/paths.js";
import { isSandboxed } from "../workspace/sandbox/sandbox.js";
import type { Submission } from "../workspace/sites/workspace.js";
import { ownChanges } from "../workspace/snapshots/changes.js";
import { markEarlierFailures } from "./baseline.js";
import { checksFor, type PlannedCheck, permitChecks, runChecks } from "./checks.js";
import { editedDependencies } from "./dependencies.js";
import * as text from "./findings.js";
import { dueRechecks, type Recheck } from "./rechecks.js";
import { gradeRisk, inspect } from "./risk.js";

/** Checks that keep changing files are run this often. */
const MOST_ROUNDS = 3;

/** What the store knows about a task that asks to be completed. */
export interface TaskFacts {
  task: TaskRow;
  /** What its children have had accepted. */
  passed: Change[];
  /** Its own, and those that a person approved for a command. */
  roots: string[];
  /** The checks of the tasks above it, which will judge its work too. */
  laterChecks: string[];
  rechecks: Recheck[];
  /** False for the root of a job with no lead, which has no work of its own to be judged on. */
  authored: boolean;
  /** It is a turn of a conversation, and nothing on record has changed in it. */
  isQuiet: boolean;
}

interface Checked {
  /** The work as it stands once the checks have run. */
  submission: Submission;
  results: CheckResult[];
  /** The tasks that wrote in the same directory meanwhile. */
  others: string[];
  /** For the files before the last round of checks, and after it. */
  stamps: [string, string] | null;
  /** Files without which the checks fail, and that will not reach the person. */
  reliesOn: string[];
  /** Files that even the last round changed. */
  unsettled: string[];
}

export interface Evidence extends Omit<Checked, "results" | "stamps"> {
  observed: Pick<Delivery, "risk" | "riskReasons" | "checks" | "rechecks" | "checked" | "changedPaths">;
  /** For the files that the checks ran on, if those stayed the same meanwhile. */
  stamp: string | null;
  /** The changes that no child has answered for. */
  own: Change[];
  faults: string[];
  /** A turn of a conversation has changed nothing, so there is nothing to check. */
  isAnswer: boolean;
}

/** Gathers what the host can see of a submission. Checks take long, so none runs for work that is `doomed` already. */
export async function gather(
  first: Submission,
  claim: Completion,
  doomed: boolean,
  facts: TaskFacts,
  call: JobCall,
): Promise<Evidence> {
  const { task, passed, roots, laterChecks, authored } = facts;
  const { settings } = call.project;
  const dependencies = authored && task.writes ? await editedDependencies(task, call) : [];
  const isAnswer = facts.isQuiet && dependencies.length === 0 && !(first.synced && first.changes.length > 0);
  // What an earlier turn has left unaccepted is judged with the next one that changes something.
  const given = isAnswer ? { ...first, changes: [] } : first;
  const changed = !isAnswer && first.changes.length + passed.length + dependencies.length > 0;
  const checks = checksFor(isAnswer ? [] : task.assignment.checks, settings.checks, changed, claim.checks);
  const faultsIn = ({ changes }: Submission): string[] =>
    authored ? faultsOf(changes, task, roots, claim.no_changes || changed) : [];
  const isWorthChecking = !doomed && faultsIn(given).length === 0;
  const { results, stamps, ...ran } = isWorthChecking ? await check(checks, given, facts, call) : unchecked(given);
  const { submission, reliesOn, unsettled } = ran;

  const own = authored ? ownChanges(submission.changes, passed) : [];
  const ignored = authored ? (submission.ignored ?? []) : [];
  const fromHere = (command: string): string => withWorkspacePaths(command, call.project.subfolder);
  const hooks = Object.values(settings.hooks).flat().map(fromHere);
  const judges = [...task.assignment.checks.map(({ command }) => command), ...laterChecks, ...settings.checks];
  const { risk, reasons } = gradeRisk({
    ...(isAnswer ? NEW_ROUND : task.round),
    declared: task.assignment.risk,
    touched: await inspect([...own, ...ignored], [...judges.map(fromHere), ...hooks], call.workspace),
    dependencies,
    hooks,
    reviewPaths: settings.reviewPaths,
    subfolder: call.project.subfolder,
  });
  const byCommand = new Map(results.map((result) => [result.command, result]));
  const ofTask = results.slice(0, checks.length);
  // The copy of the starting files would get the edited dependencies too.
  if (dependencies.length === 0) await markEarlierFailures(ofTask, call);
  const rechecks = facts.rechecks.flatMap(({ command, setBy, task: name }) => {
    const result = byCommand.get(command);
    return result ? [{ ...result, setBy, task: name }] : [];
  });
  const isIndependent = reliesOn.length + unsettled.length === 0 && ofTask.some(({ setBy }) => setBy !== "author");
  const observed = {
    risk,
    riskReasons: reasons,
    checks: ofTask,
    ...(rechecks.length > 0 && { rechecks }),
    checked: isIndependent && ofTask.every((result) => result.passed),
    changedPaths: submission.changes.map(({ path }) => path),
  };
  const stamp = stamps && stamps[0] === stamps[1] ? stamps[0] : null;
  return { ...ran, observed, stamp, own, isAnswer, faults: faultsIn(submission) };
}

function unchecked(submission: Submission): Checked {
  return { submission, results: [], others: [], stamps: null, reliesOn: [], unsettled: [] };
}

/**
 * Runs the task's checks and then the team's, unless this call already has on the same files and then waited for its
 * reviewer. If they change files, they run again on the result.
 */
async function check(own: PlannedCheck[], first: Submission, facts: TaskFacts, call: JobCall): Promise<Checked> {
  const { workspace, memo } = call;
  const key = `checks ${call.key} ${JSON.stringify(own)}`;
  const earlier = memo.get(key) as Checked | undefined;
  let stamp = earlier || facts.rechecks.length > 0 ? await workspace.stampOf(first) : "";
  if (earlier?.stamps?.[1] === stamp) return earlier;

  let checked = unchecked(first);
  const [rewritten, isLone] = [new Set<string>(), own.length + facts.rechecks.length === 1];
  for (let round = 1; round <= MOST_ROUNDS; round++) {
    const again = dueRechecks(facts.rechecks, stamp).filter(
      ({ command }) => !own.some((each) => each.command === command),
    );
    if (own.length + again.length === 0) break;
    const permitted = await permitChecks([...own, ...again], call);
    const isConfined = permitted.every(({ setBy }) => setBy !== "person") && (await isSandboxed(await call.scope()));
    const { outcome, changed, ...ran } = await workspace.check(checked.submission, isConfined, async (unsaved) => {
      const { results, others } = await runChecks(permitted, facts.task, call, unsaved);
      return { results, others, passed: results.slice(0, own.length).every(({ passed }) => passed) };
    });
    // What other tasks write meanwhile is checked at the job's end.
    const busy = changed.length > 0 ? (await call.scope()).busy.flatMap(({ roots }) => roots) : [];
    // A report or an ignored file that every run writes anew does not count, nor does a lone check's ignored file.
    const counted = changed.filter(
      ({ path, kind }) => !isInside(path, busy) && !rewritten.has(path) && (!kind || !isLone),
    );
    for (const { path, before, kind } of changed) if (kind || !before) rewritten.add(path);
    checked = { ...ran, results: outcome.results, others: outcome.others, unsettled: counted.map(({ path }) => path) };
    stamp = ran.stamps[1];
    memo.set(key, checked);
    if (!outcome.passed || counted.length === 0) break;
  }
  return checked;
}

/** Holds what a completion says against the workspace and the task's schema. `paths` are those that stood the test. */
export async function verifyClaims(
  { paths: claimed = [], output }: Completion,
  task: TaskRow,
  submission: Submission | null,
  { workspace }: JobCall,
): Promise<{ paths: string[]; findings: string[] }> {
  const [paths, missing, foreign] = [new Set<string>(), [] as string[], [] as string[]];
  for (const path of claimed) {
    const { absolute, relative } = await resolvePath(workspace.dir, path);
    if (relative === null) foreign.push(path);
    else if (await stat(absolute).catch(() => null)) paths.add(relative);
    else missing.push(path);
  }
  const undelivered = submission && task.writes ? await workspace.undelivered(submission, [...paths]) : [];
  const { outputSchema } = task.assignment;
  const problems = outputSchema ? checkOutput(outputSchema, output) : [];
  const findings = [
    missing.length > 0 && text.missingPaths(missing),
    foreign.length > 0 && text.foreignPaths(foreign),
    undelivered.length > 0 && text.undeliveredPaths(undelivered),
    problems.length > 0 && text.badOutput(problems),
  ];
  return { paths: [...paths], findings: findings.filter((finding) => finding !== false) };
}

/** What is wrong with a task's changes, whatever any check says. `roots` include those that a person approved. */
function faultsOf(changes: Change[], task: TaskRow, roots: string[], mayBeEmpty: boolean): string[] {
  const isRoot = task.kind === "root";
  const outside = changes.filter(({ path }) => !isInside(path, roots)).map(({ path }) => path);
  // The root task spans the whole directory, where a person may edit the settings while one of its commands runs.
  const guarded = changes
    .filter(({ path, before }) => isProtected(path) && !(isRoot && before))
    .map(({ path }) => path);
  return [
    outside.length > 0 && text.outsideRoots(outside, task.assignment.roots),
    guarded.length > 0 && text.protectedPaths(guarded),
    task.writes && !isRoot && changes.length === 0 && !mayBeEmpty && text.NOTHING_CHANGED,
  ].filter((finding) => finding !== false);
}
