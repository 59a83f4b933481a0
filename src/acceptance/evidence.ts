import type { TaskRow } from "../store/schema.js";
import type { JobCall } from "../tools/job-tool.js";
import type { Completion } from "../types/assignment.js";
import type { Change, CheckResult, Delivery } from "../types/delivery.js";
import { ownChanges } from "../workspace/snapshots/snapshots.js";
import type { Offer } from "../workspace/workplace/workplace.js";
import { writtenByHand } from "./by-hand.js";
import type { Case } from "./case.js";
import { checksFor, type PlannedCheck, permitChecks, runChecks } from "./checks.js";
import { faultsOf } from "./claims.js";
import { gradeRisk } from "./risk.js";
import { inspect } from "./touched.js";

interface Checked {
  /** The work as it stands once the checks have run. */
  offer: Offer;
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

/** Gathers what the host can see of an offer. Checks take long, so none runs for work that is `doomed` already. */
export async function gather(
  first: Offer,
  claim: Completion,
  doomed: boolean,
  { task, passed, roots, laterChecks, authored }: Case,
  call: JobCall,
): Promise<Evidence> {
  const { settings } = call.project;
  const changed = first.changes.length + passed.length > 0;
  const checks = checksFor(task.assignment.checks, settings.checks, changed, claim.checks);
  const byHand = authored ? await writtenByHand(first, call) : [];
  const faultsIn = ({ changes }: Offer): string[] => {
    const made = changes.filter(({ path }) => !byHand.includes(path));
    return authored ? faultsOf(made, task, roots, claim.no_changes || changed) : [];
  };
  const isWorthChecking = !doomed && faultsIn(first).length === 0;
  const { offer, results, others } = await check(isWorthChecking ? checks : [], first, task, call);

  const own = authored ? ownChanges(offer.changes, passed) : [];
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
    changedPaths: offer.changes.map(({ path }) => path),
  };
  return { offer, others, observed, own, faults: faultsIn(offer) };
}

/** Runs the checks, unless this call already has on the same files and then waited for its reviewer. */
async function check(checks: PlannedCheck[], first: Offer, task: TaskRow, call: JobCall): Promise<Checked> {
  if (checks.length === 0) return { offer: first, results: [], others: [] };
  const earlier = call.memo.get(`checks ${call.key}`) as Checked | undefined;
  if (earlier?.offer.stamp === first.stamp) return earlier;

  const permitted = await permitChecks(checks, call);
  const ran = await runChecks(permitted, task, call);
  const checked = { ...ran, offer: await call.workspace.afterCommands(first) };
  call.memo.set(`checks ${call.key}`, checked);
  return checked;
}
