import type { Acting } from "../kernel/commands/runs.js";
import { changesPassedUnder, segmentsOf } from "../kernel/commands/segments.js";
import { unreadMessages } from "../kernel/queries/inbox.js";
import { unfinishedChildrenOf } from "../kernel/queries/tasks.js";
import { describeLooseEnds } from "../kernel/queries/waits.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { Completion } from "../nouns/assignment.js";
import type { Change, CheckResult, Delivery } from "../nouns/delivery.js";
import { PERSON } from "../nouns/name.js";
import { Refusal } from "../nouns/refusal.js";
import type { ToolResult } from "../nouns/transcript.js";
import type { TaskRow } from "../store/schema.js";
import type { JobCall } from "../tools/job-tool.js";
import { ownChanges } from "../workspace/changes.js";
import type { Offer } from "../workspace/workplace/workplace.js";
import { checksFor, type PlannedCheck, permitChecks, runChecks } from "./checks.js";
import { faultsOf, verifyClaims } from "./claims.js";
import { accept, blankDelivery, refuse, taskInHand } from "./delivery.js";
import * as text from "./findings.js";
import { runHooks } from "./hooks.js";
import { type Appoint, review } from "./review.js";
import { gradeRisk } from "./risk.js";
import { inspect } from "./touched.js";

/** What the store knows about a task that asks to be completed. */
interface Case {
  task: TaskRow;
  /** What its children have had accepted. */
  passed: Change[];
  /** Its own, and those that a person approved for a command. */
  roots: string[];
  /** False for the root of a job with no lead, which has no work of its own to be judged on. */
  authored: boolean;
}

interface Checked {
  offer: Offer;
  results: CheckResult[];
  others: string[];
}

/** Decides on a request to complete, from evidence that the host gathers itself. */
export async function judge(claim: Completion, call: JobCall, appoint: Appoint): Promise<ToolResult> {
  const matter = await call.act(openCase);
  return call.workplace.inTurn(async () => {
    const { landing } = matter.task;
    let result =
      call.started && landing
        ? await accept(call, landing.delivery, { changes: landing.changes, stamp: landing.commit, synced: landing })
        : null;
    // Other work may land first, and this is then merged and checked again.
    while (!result) result = await weigh(claim, matter, call, appoint);
    return result;
  });
}

async function openCase(tx: JobTransaction, acting: Acting): Promise<Case> {
  const task = taskInHand(acting);
  const looseEnds =
    task.kind === "root"
      ? await describeLooseEnds(tx)
      : (await unfinishedChildrenOf(tx, task))
          .filter(({ kind }) => kind !== "review")
          .map(({ name, status }) => `"${name}" is ${status}`);
  if (looseEnds.length > 0) throw new Refusal("too_early", text.tooEarly(looseEnds));

  // A teammate is woken for its mail afterwards. A subagent or the lead would never read it.
  const unread = task.kind === "team" ? [] : await unreadMessages(tx, acting.member);
  if (unread.some(({ sender }) => task.kind === "subagent" || sender === PERSON))
    throw new Refusal("too_early", text.UNREAD);

  const approved = task.writes ? (await segmentsOf(tx, task.id)).flatMap(({ roots }) => roots) : [];
  return {
    task,
    passed: task.writes ? await changesPassedUnder(tx, task.id) : [],
    roots: [...task.assignment.roots, ...approved],
    authored: task.kind !== "root" || tx.job.setup.led,
  };
}

async function weigh(claim: Completion, matter: Case, call: JobCall, appoint: Appoint): Promise<ToolResult | null> {
  const { task, passed, roots, authored } = matter;
  const { workplace, project } = call;
  const first = await workplace.offer(call.started);
  const { paths, findings } = await verifyClaims(claim, task, workplace.dir);
  const { summary, output, skipped = [] } = claim;
  const claimed: Delivery = {
    ...blankDelivery(task, summary, 0),
    paths,
    skipped,
    ...(output !== undefined && { output }),
  };
  if ("conflicts" in first) return refuse(call, claimed, [text.conflicts(first.conflicts)], "conflict");
  if (first.synced) {
    await call.act(async (tx, acting) => {
      call.markStarted(tx, acting);
      tx.tasks.update(taskInHand(acting), { landing: null });
    });
  }

  const changed = first.changes.length + passed.length > 0;
  const checks = checksFor(task.assignment.checks, project.settings.checks, changed, claim.checks);
  const faults = ({ changes }: Offer): string[] =>
    authored ? faultsOf(changes, task, roots, { ...claim, no_changes: claim.no_changes || changed }) : [];
  findings.push(...faults(first));
  const { offer, results, others } = await check(findings.length > 0 ? [] : checks, first, task, call);

  const own = authored ? ownChanges(offer.changes, passed) : [];
  const { risk, reasons } = gradeRisk({
    ...task.round,
    declared: task.assignment.risk,
    touched: await inspect(own, workplace.files),
    commands: [
      ...checks.filter(({ setBy }) => setBy !== "author").map(({ command }) => command),
      ...Object.values(project.settings.hooks).flat(),
    ],
    reviewPaths: project.settings.reviewPaths,
  });
  const draft: Delivery = {
    ...claimed,
    risk,
    riskReasons: reasons,
    checks: results,
    checked: results.every(({ passed }) => passed) && results.some(({ setBy }) => setBy !== "author"),
    changedPaths: offer.changes.map(({ path }) => path),
  };
  if (findings.length === 0 && offer !== first) findings.push(...faults(offer));
  if (findings.length > 0) return refuse(call, draft, findings, "evidence");

  const failures = results.filter((result) => !result.passed).map(text.failedCheck);
  if (failures.length > 0) {
    const notes = [...(offer.synced ? [text.MERGED] : []), ...(others.length > 0 ? [text.othersWriting(others)] : [])];
    return refuse(call, draft, [...failures, ...notes], others.length > 0 ? "crowded" : "evidence");
  }
  if (risk === "D3") {
    draft.review = await review(task, draft, own, call, appoint);
    if (!draft.review.accept) return refuse(call, draft, [text.reviewRefused(draft.review.reason)], "evidence");
  }

  const facts = {
    task_id: `${task.jobId}-${task.id}`,
    task_subject: task.name,
    task_description: task.assignment.goal,
  };
  const objection = await runHooks("TaskCompleted", facts, call);
  if (offer.synced && project.settings.hooks.TaskCompleted.length > 0) await workplace.afterCommands(offer);
  if (!objection) return accept(call, draft, offer);
  return refuse(call, draft, [text.heldByHook(objection.reason)], objection.kind === "hold" ? "hook" : "stop");
}

/** Runs the checks, unless this call already has on the same files and then waited for its reviewer. */
async function check(checks: PlannedCheck[], first: Offer, task: TaskRow, call: JobCall): Promise<Checked> {
  if (checks.length === 0) return { offer: first, results: [], others: [] };
  const earlier = call.memo.get(`checks ${call.key}`) as Checked | undefined;
  if (earlier?.offer.stamp === first.stamp) return earlier;

  const permitted = await permitChecks(checks, call);
  const ran = await runChecks(permitted, task, call);
  const checked = { ...ran, offer: await call.workplace.afterCommands(first) };
  call.memo.set(`checks ${call.key}`, checked);
  return checked;
}
