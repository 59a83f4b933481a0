import type { ApprovalRow, MemberRow } from "../../store/schema.js";
import { HALTED_BY_PERSON } from "../../types/alert.js";
import { nameKey, PERSON } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { isFinished } from "../../types/task.js";
import { head, listed } from "../../types/text.js";
import { INTERRUPTED, NOT_RUN } from "../notices.js";
import { storedCall } from "../queries/log.js";
import { recipientNamed } from "../queries/members.js";
import { ownerOf, taskNamed } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";
import {
  allApprovals,
  approvalNamed,
  decideApproval,
  openApprovals,
  QUESTION,
  withdrawApprovals,
} from "./approvals.js";
import { reopenJob } from "./job.js";
import { checkMessage, post, tellLead } from "./messages.js";
import { addressIn, sendOut } from "./outbox.js";
import { cancelTask, reviseTask } from "./replan.js";
import { cancelAll, report, stopRun } from "./tasks.js";

// What a person can do to a job, from whatever screen.

/**
 * Messages a member. If the member has asked a question, this is the answer, unless `answers` says otherwise: it names
 * the question that is meant, or is `null` for a message that answers none.
 */
export async function sendAsPerson(
  tx: JobTransaction,
  to: string,
  text: string,
  interrupt = false,
  answers?: string | null,
): Promise<void> {
  const root = await tx.root();
  if (isFinished(root.status)) {
    throw new Refusal("job_finished", `This job is ${root.status}. Give it more work with \`muster continue\`.`);
  }
  const address = await addressIn(tx, to);
  if (address && interrupt) throw new Refusal("bad_request", "A peer's member cannot be interrupted. Send it plainly.");
  if (address) return sendOut(tx, null, address, text);

  checkMessage(tx, text);
  await tellMember(tx, await recipientNamed(tx, to, "person"), text, interrupt, answers);
}

/** The member's question that has this id, or without one, the one that is open. */
async function questionOf(tx: JobTransaction, member: MemberRow, code?: string): Promise<ApprovalRow | undefined> {
  if (code === undefined) {
    const open = await openApprovals(tx, member);
    return open.find(({ status, request }) => status === "pending" && request.tool === QUESTION);
  }
  const named = await approvalNamed(tx, code);
  if (named.request.tool === QUESTION && named.memberId === member.id) return named;
  throw new Refusal("bad_request", `${named.code} is not a question of "${member.name}".`, ["answers"]);
}

export async function tellMember(
  tx: JobTransaction,
  member: MemberRow,
  text: string,
  interrupt = false,
  answers?: string | null,
): Promise<void> {
  if (tx.job.halt === HALTED_BY_PERSON) {
    tx.updateJob({ halt: null });
    tx.stir();
  }
  const question = answers === null ? undefined : await questionOf(tx, member, answers);
  if (question) await decideApproval(tx, question, "approved", { answer: text });
  else {
    if (interrupt) await interruptStep(tx, member);
    post(tx, PERSON, member, text);
    // A call that waits for a subagent gives way to a person.
    if (member.turn.calls.length > 0 && (member.wait?.kind ?? "children") === "children") tx.wake(member, "message");
  }
  tx.count({ personSpoke: tx.job.counts.messages });
}

export async function interruptStep(tx: JobTransaction, member: MemberRow): Promise<void> {
  for (const call of member.turn.calls.filter(({ implied }) => !implied)) {
    const { name: tool } = await storedCall(tx, call);
    const text = call.started ? INTERRUPTED : NOT_RUN;
    tx.append(member, { type: "step.result", reply: call.reply, index: call.index, tool, text, isError: true });
  }
  tx.updateTurn(member, { calls: [] });
  await withdrawApprovals(tx, member);
  if (member.runId !== null) await stopRun(tx, member, "interrupted");
  else if (member.wait?.kind !== "retry") tx.members.update(member, { wait: null });
}

export async function decideAsPerson(
  tx: JobTransaction,
  code: string,
  status: "approved" | "denied",
  options: { answer?: string; always?: boolean },
): Promise<void> {
  const approval = await approvalNamed(tx, code);
  if (options.answer) checkMessage(tx, options.answer);
  if (approval.request.tool === QUESTION && status === "approved") {
    throw new Refusal("needs_answer", `${approval.code} is a question. Answer it with \`muster send lead TEXT\`.`);
  }
  if (approval.request.choices && status === "approved" && approval.status === "pending") {
    const advice = `Name one of ${listed(approval.request.choices)} with \`muster pick\`.`;
    throw new Refusal("needs_answer", `${approval.code} is a choice. ${advice}`);
  }
  await decideApproval(tx, approval, status, options);
}

/** Answers the choice that the job has put to a person. */
export async function chooseAsPerson(tx: JobTransaction, given: string): Promise<void> {
  const last = (await allApprovals(tx)).findLast(({ request }) => request.choices);
  if (last?.status !== "pending") {
    const why =
      last?.status === "approved" ? `${last.answer} has been picked` : "`muster status` shows where it stands";
    throw new Refusal("conflict", `Job ${tx.job.id} is not waiting for a pick: ${why}.`);
  }
  const { choices = [] } = last.request;
  const answer = choices.find((choice) => nameKey(choice) === nameKey(given.trim()));
  if (!answer)
    throw new Refusal("bad_request", `"${head(given, 80)}" cannot be picked. Name one of ${listed(choices)}.`);
  await decideApproval(tx, last, "approved", { answer });
}

/** Cancels the whole job, or one task of it. Stopping what has already ended does nothing. */
export async function stopAsPerson(tx: JobTransaction, name?: string): Promise<void> {
  const reason = "A person stopped it.";
  const task = name === undefined ? await tx.root() : await taskNamed(tx, name);
  if (task.kind === "root") {
    if (!isFinished(task.status)) await cancelAll(tx, [task], reason);
    return;
  }
  const cancelled = await cancelTask(tx, task, reason);
  if (cancelled.includes(task)) await report(tx, task);
  const others = cancelled.filter((each) => each !== task && each.kind === "team").map((each) => each.name);
  if (others.length > 0) await tellLead(tx, `Cancelled with "${task.name}": ${listed(others)}.`);
}

/** Takes a failure off the list of what needs a person, until the job fails again. */
export async function dismissFailure(tx: JobTransaction): Promise<void> {
  if ((await tx.root()).status !== "failed") {
    throw new Refusal("conflict", "This job has not failed, so there is nothing to dismiss.");
  }
  tx.updateJob({ dismissedAt: tx.now });
}

export async function reviseAsPerson(tx: JobTransaction, name: string, instructions: string): Promise<void> {
  checkMessage(tx, instructions);
  const task = await taskNamed(tx, name);
  if (task.parentId === null) return reopenJob(tx, instructions, "lead");

  const news = `A person asked for a revision of "${task.name}": ${instructions}`;
  const parent = await tx.tasks.get(task.parentId);
  if (parent.status === "in_progress" && parent.landing && (await ownerOf(tx, parent))?.turn.calls.length) {
    throw new Refusal("conflict", `"${parent.name}" has passed, and is being merged. Try again in a moment.`);
  }
  if (isFinished(parent.status)) {
    if (task.kind !== "team") {
      throw new Refusal("parent_finished", `"${task.name}" ended with "${parent.name}". Revise that task instead.`);
    }
    await reopenJob(tx, news, "team");
  } else await tellLead(tx, news, true);
  await reviseTask(tx, task, instructions);
}
