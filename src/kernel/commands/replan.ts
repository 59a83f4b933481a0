import type { MemberRow, TaskRow } from "../../store/schema.js";
import { type Assignment, RISKS } from "../../types/assignment.js";
import { HOST } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { isFinished } from "../../types/task.js";
import { amended } from "../notices.js";
import { findMember, recipientNamed, teamOf } from "../queries/members.js";
import { acceptedDelivery, childrenOf, downstreamOf, ownerOf, unfinishedChildrenOf } from "../queries/tasks.js";
import { transition } from "../rules/transitions.js";
import type { JobTransaction } from "../transaction.js";
import { forgetReviews } from "./children.js";
import { recordDelivery } from "./deliveries.js";
import { unlockRoots } from "./locks.js";
import { post } from "./messages.js";
import { cancelAll, countUnmet, dismiss, move, reconsider, stopRun } from "./tasks.js";
import { canServe } from "./team.js";

/** Reopens a task at a new version; whatever was built on the old one goes stale. */
export async function reviseTask(tx: JobTransaction, task: TaskRow, instructions: string): Promise<void> {
  if (!transition(task.status, "revise")) {
    const advice = task.status === "cancelled" ? "Add a new task instead." : "Send its member a message instead.";
    throw new Refusal("not_revisable", `"${task.name}" is ${task.status}, so it cannot be revised. ${advice}`);
  }
  if (task.assignment.apart && (tx.job.setup.led || (await tx.lead()).turn.open)) {
    const advice = "Once the job has ended, give it more work with `muster continue`.";
    throw new Refusal("not_revisable", `The time for "${task.name}" to deliver is over. ${advice}`);
  }
  const downstream = await downstreamOf(tx, task);
  const busy = downstream.find(({ status }) => status === "in_progress");
  if (busy) throw new Refusal("downstream_busy", `"${busy.name}" is using this result. Wait for it, or cancel it.`);

  for (const each of [task, ...downstream]) if (each.status === "completed") await countUnmet(tx, each, 1);
  await move(tx, task, "revise", { instructions });
  for (const dependent of downstream) if (dependent.status === "completed") await move(tx, dependent, "outdate");
  for (const each of [task, ...downstream]) await reconsider(tx, each);
}

/** Cancels a task and what is downstream of it. A failed one keeps its record, and counts as dealt with. */
export async function cancelTask(tx: JobTransaction, task: TaskRow, reason: string): Promise<TaskRow[]> {
  if (task.status === "completed") {
    throw new Refusal(
      "already_finished",
      `"${task.name}" is completed, so there is nothing to cancel. Revise it instead.`,
    );
  }
  if (task.status === "failed") tx.tasks.update(task, { dealtWith: true });
  tx.stir();
  return cancelAll(tx, [task], reason);
}

/** Takes back a subagent's accepted result. */
export async function rejectResult(tx: JobTransaction, task: TaskRow, reason: string): Promise<void> {
  const accepted = await acceptedDelivery(tx, task);
  if (accepted) await recordDelivery(tx, task, { ...accepted, verdict: "rejected", findings: [reason] });
  await move(tx, task, "reject", { cancelReason: reason, acceptedId: null });
}

/** Cancels everything unfinished under the lead. */
export async function disband(tx: JobTransaction, reason: string): Promise<TaskRow[]> {
  const children = await childrenOf(tx, await tx.root());
  for (const task of children) if (task.status === "failed") tx.tasks.update(task, { dealtWith: true });
  const cancelled = await cancelAll(tx, children, reason);
  for (const member of await teamOf(tx)) if (member.role === "teammate") await dismiss(tx, member);
  return cancelled;
}

/** Dismisses teammates that hold nothing unfinished, unless the pool still needs them. */
export async function retireMembers(tx: JobTransaction, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const retiring = new Set<MemberRow>();
  for (const name of names) {
    // Cancelling a member's own task, perhaps in this very call, has dismissed it already.
    if (!(await findMember(tx, name))?.dismissed) retiring.add(await recipientNamed(tx, name, "member"));
  }
  const unfinished = await unfinishedChildrenOf(tx, await tx.root());
  const staying = (await teamOf(tx)).filter((member) => member.role === "teammate" && !retiring.has(member));

  for (const member of retiring) {
    const refusal = (why: string): Refusal => new Refusal("member_busy", `"${member.name}" cannot retire: ${why}`);
    if (member.role === "lead") throw refusal("it leads the job.");
    const own = unfinished.find(({ ownerId }) => ownerId === member.id);
    if (own) throw refusal(`its task "${own.name}" is ${own.status}. Wait for that, or cancel it.`);
    const stranded = unfinished.find(
      ({ ownerId, assignment, profileKey }) =>
        ownerId === null &&
        canServe(member, assignment, profileKey) &&
        !staying.some((other) => canServe(other, assignment, profileKey)),
    );
    if (stranded) throw refusal(`nobody else could take "${stranded.name}". Add a member, or cancel the task.`);
    await dismiss(tx, member);
  }
}

/** Replaces the assignment of an unfinished task. Its member hears of it at its next step. */
export async function amendTask(tx: JobTransaction, task: TaskRow, assignment: Assignment): Promise<void> {
  if (isFinished(task.status)) {
    const advice = task.status === "cancelled" ? "Add a new task instead." : "Revise it in the same call.";
    throw new Refusal("already_finished", `"${task.name}" is ${task.status}, so it cannot be amended. ${advice}`);
  }
  if (task.landing) {
    throw new Refusal("already_finished", `"${task.name}" has passed, and is being merged. Revise it once it is.`);
  }
  checkKeepsPersons(task, assignment);
  const { leastRisk } = task.assignment;
  const rootsChanged = String(assignment.roots) !== String(task.assignment.roots);
  const writes = assignment.roots.length > 0;
  // A site that was chosen for reading only is no place to write.
  const site = writes === task.writes ? task.site : null;
  tx.tasks.update(task, { assignment: { ...assignment, ...(leastRisk && { leastRisk }) }, writes, site });
  tx.emit({ type: "task.amended", task: task.name });
  tx.stir();

  const owner = await ownerOf(tx, task);
  if (owner?.taskId !== task.id) return;
  tx.updateTurn(owner, { briefed: null });
  post(tx, HOST, owner, amended(task.name));
  await forgetReviews(tx, task, owner);
  if (!rootsChanged) return;
  // New roots need a new lock and a new snapshot, which the start of a run takes.
  if (owner.runId === null) await unlockRoots(tx, task.id);
  else await stopRun(tx, owner, "interrupted");
}

/** Refuses an amendment that would weaken what a person asked of a task. */
function checkKeepsPersons({ name, assignment: old }: TaskRow, { checks, risk = "D1" }: Assignment): void {
  const dropped = old.checks.find(
    ({ command, by }) => by === "person" && !checks.some((check) => check.command === command && check.by === by),
  );
  if (dropped) {
    const advice = "Keep it in checks. If it cannot pass, ask the person, or fail with the reason.";
    throw new Refusal("persons_check", `A person set the check \`${dropped.command}\` of "${name}". ${advice}`);
  }
  if (old.leastRisk && RISKS.indexOf(risk) < RISKS.indexOf(old.leastRisk)) {
    throw new Refusal("persons_risk", `A person set the risk of "${name}" to ${old.leastRisk}. It cannot be lowered.`);
  }
}
