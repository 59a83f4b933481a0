import { lstat, stat } from "node:fs/promises";
import { join } from "node:path";
import { checkOutput } from "../config/validation.js";
import { eventsAfter } from "../kernel/queries/log.js";
import { allMembers } from "../kernel/queries/members.js";
import { isOutsider } from "../kernel/rules/placement.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import { toolMeant } from "../tools/arguments.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Completion } from "../types/assignment.js";
import type { Change, CheckResult, Delivery } from "../types/delivery.js";
import { isInside } from "../types/task.js";
import { callsOf } from "../types/transcript.js";
import { isProtected, resolvePath } from "../workspace/paths.js";
import type { Submission } from "../workspace/sites/workspace.js";
import { ownChanges } from "../workspace/snapshots/snapshots.js";
import { checksFor, type PlannedCheck, permitChecks, runChecks } from "./checks.js";
import * as text from "./findings.js";
import { gradeRisk, inspect } from "./risk.js";

/** What the store knows about a task that asks to be completed. */
export interface TaskFacts {
  task: TaskRow;
  /** What its children have had accepted. */
  passed: Change[];
  /** Its own, and those that a person approved for a command. */
  roots: string[];
  /** The checks of the tasks above it, which will judge its work too. */
  laterChecks: string[];
  /** False for the root of a job with no lead, which has no work of its own to be judged on. */
  authored: boolean;
}

interface Checked {
  /** The work as it stands once the checks have run. */
  submission: Submission;
  results: CheckResult[];
  /** The tasks that wrote in the same directory meanwhile. */
  others: string[];
}

export interface Evidence extends Omit<Checked, "results"> {
  observed: Pick<Delivery, "risk" | "riskReasons" | "checks" | "checked" | "changedPaths">;
  /** The changes that no child has answered for. */
  own: Change[];
  faults: string[];
}

/** Gathers what the host can see of a submission. Checks take long, so none runs for work that is `doomed` already. */
export async function gather(
  first: Submission,
  claim: Completion,
  doomed: boolean,
  { task, passed, roots, laterChecks, authored }: TaskFacts,
  call: JobCall,
): Promise<Evidence> {
  const { settings } = call.project;
  const changed = first.changes.length + passed.length > 0;
  const checks = checksFor(task.assignment.checks, settings.checks, changed, claim.checks);
  const byHand = authored ? await writtenByHand(first, call) : [];
  const faultsIn = ({ changes }: Submission): string[] => {
    const made = changes.filter(({ path }) => !byHand.includes(path));
    return authored ? faultsOf(made, task, roots, claim.no_changes || changed) : [];
  };
  const isWorthChecking = !doomed && faultsIn(first).length === 0;
  const { submission, results, others } = await check(isWorthChecking ? checks : [], first, task, call);

  const own = authored ? ownChanges(submission.changes, passed) : [];
  const { risk, reasons } = gradeRisk({
    ...task.round,
    declared: task.assignment.risk,
    touched: await inspect(own, call.workspace.files),
    checks: [...task.assignment.checks.map(({ command }) => command), ...laterChecks, ...settings.checks],
    hooks: Object.values(settings.hooks).flat(),
    reviewPaths: settings.reviewPaths,
  });
  const observed = {
    risk,
    riskReasons: reasons,
    checks: results,
    checked: results.every(({ passed }) => passed) && results.some(({ setBy }) => setBy !== "author"),
    changedPaths: submission.changes.map(({ path }) => path),
  };
  return { submission, others, observed, own, faults: faultsIn(submission) };
}

/** Runs the checks, unless this call already has on the same files and then waited for its reviewer. */
async function check(checks: PlannedCheck[], first: Submission, task: TaskRow, call: JobCall): Promise<Checked> {
  if (checks.length === 0) return { submission: first, results: [], others: [] };
  const earlier = call.memo.get(`checks ${call.key}`) as Checked | undefined;
  if (earlier?.submission.stamp === first.stamp) return earlier;

  const permitted = await permitChecks(checks, call);
  const ran = await runChecks(permitted, task, call);
  const checked = { ...ran, submission: await call.workspace.afterCommands(first) };
  call.memo.set(`checks ${call.key}`, checked);
  return checked;
}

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
function faultsOf(changes: Change[], task: TaskRow, roots: string[], mayBeEmpty: boolean): string[] {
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

/**
 * The configuration files among a submission's changes that a person wrote. The file tools refuse these, so an agent can
 * write one only through a command, and one that changed while no command of the job was running is not an agent's.
 */
async function writtenByHand({ changes, synced }: Submission, call: JobCall): Promise<string[]> {
  const suspects = synced ? [] : changes.filter(({ path }) => isProtected(path));
  if (suspects.length === 0) return [];
  const spans = await call.act(commandSpans);
  const paths: string[] = [];
  for (const { path } of suspects) {
    // Unlike the time of modification, no program can set this one.
    const at = (await lstat(join(call.workspace.dir, path)).catch(() => null))?.ctimeMs;
    if (at !== undefined && !spans.some(([from, to]) => from <= at && at <= to + 1)) paths.push(path);
  }
  return paths;
}

/** When the job's commands and checks were running. What an outside agent runs is not on record. */
async function commandSpans(tx: JobTransaction): Promise<[from: number, to: number][]> {
  if ((await allMembers(tx)).some(({ profile }) => isOutsider(profile))) return [[0, Infinity]];
  const spans: [number, number][] = [];
  const running = new Map<string, number>();
  for (const event of await eventsAfter(tx, 0, tx.job.seq)) {
    if (event.type === "step.reply") {
      for (const [index, { name }] of callsOf(event).entries()) {
        if (toolMeant(name, ["bash"])) running.set(`${event.seq}.${index}`, event.at);
      }
    }
    if (event.type === "check.started" && !running.has(event.task)) running.set(event.task, event.at);
    if (event.type !== "step.result" && event.type !== "check.finished") continue;
    const key = event.type === "step.result" ? `${event.reply}.${event.index}` : event.task;
    const from = running.get(key);
    if (from !== undefined) spans.push([from, event.at]);
    running.delete(key);
  }
  return [...spans, ...[...running.values()].map((from): [number, number] => [from, Infinity])];
}
