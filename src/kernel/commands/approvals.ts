import { createHash } from "node:crypto";
import type { ApprovalRow, MemberRow } from "../../store/schema.js";
import { type Builder, statement } from "../../store/statement.js";
import type { Json } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import type { WaitingFor } from "../../types/task.js";
import { head, listed } from "../../types/text.js";
import { taskOf } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";

/** The tool whose "approvals" are questions, answered in words. */
export const QUESTION = "ask_user";

/** A person is asked about a host only once in a job. */
const HOST_RULE = "WebFetch(domain:";

export interface Ask {
  tool: string;
  args: Json;
  reason: string;
  like: string[];
  choices?: string[];
}

const approvals = (db: Builder) => db.selectFrom("approvals").selectAll().orderBy("id");

const all = statement<{ jobId: string }, ApprovalRow>((db, p) => approvals(db).where("jobId", "=", p.jobId));
const unused = statement<{ jobId: string; memberId: number }, ApprovalRow>((db, p) =>
  approvals(db).where("jobId", "=", p.jobId).where("used", "=", false).where("memberId", "=", p.memberId),
);
const denials = statement<{ jobId: string; fingerprint: string }, ApprovalRow>((db, p) =>
  approvals(db).where("jobId", "=", p.jobId).where("fingerprint", "=", p.fingerprint).where("status", "=", "denied"),
);

export function fingerprintOf(...parts: Json[]): string {
  const sortKeys = (_: string, value: Json): Json =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([left], [right]) => (left < right ? -1 : 1)))
      : value;
  return createHash("sha256").update(JSON.stringify(parts, sortKeys)).digest("base64url");
}

export function allApprovals(tx: JobTransaction): Promise<ApprovalRow[]> {
  return tx.approvals.where(all, {});
}

/** A member's requests that are pending, or decided and not yet acted on. */
export async function openApprovals(tx: JobTransaction, member: MemberRow): Promise<ApprovalRow[]> {
  return tx.job.counts.approvals === 0 ? [] : tx.approvals.where(unused, { memberId: member.id });
}

export async function approvalNamed(tx: JobTransaction, code: string): Promise<ApprovalRow> {
  const known = await allApprovals(tx);
  const approval = known.find((each) => each.code === code.trim().toLowerCase());
  if (approval) return approval;
  const pending = known.filter(({ status }) => status === "pending").map((each) => each.code);
  const hint = pending.length > 0 ? `Pending: ${listed(pending)}.` : "None is pending.";
  throw new Refusal("unknown_approval", `Job ${tx.job.id} has no approval "${head(code, 40)}". ${hint}`);
}

/** The member's open request for this very call, made now if there is none. */
export async function requestApproval(tx: JobTransaction, member: MemberRow, ask: Ask): Promise<ApprovalRow> {
  const fingerprint = fingerprintOf(ask.tool, ask.args);
  const earlier = (await openApprovals(tx, member)).find((each) => each.fingerprint === fingerprint);
  if (earlier) return earlier;

  const denial = (await tx.approvals.where(denials, { fingerprint })).at(-1);
  const task = (await taskOf(tx, member))?.name ?? null;
  const request = { ...ask, task, deniedBefore: denial ? (denial.answer ?? "No reason was given.") : null };
  const code = tx.newId().slice(-6);
  const { tool, args, reason } = ask;
  tx.emit({ type: "approval.requested", id: code, member: member.name, tool, args, reason });
  return tx.approvals.add({
    ...tx.nextKey("approvals"),
    code,
    memberId: member.id,
    fingerprint,
    request,
    status: "pending",
    answer: null,
    used: false,
    createdAt: tx.now,
  });
}

export function waitFor({ code, request }: ApprovalRow): WaitingFor {
  if (request.tool === QUESTION) return { kind: "person", reason: request.reason, id: code };
  return { kind: "approval", id: code };
}

export async function decideApproval(
  tx: JobTransaction,
  approval: ApprovalRow,
  status: "approved" | "denied",
  { answer = null, always = false }: { answer?: string | null; always?: boolean } = {},
): Promise<void> {
  if (approval.status !== "pending") {
    throw new Refusal("already_decided", `Approval ${approval.code} is already ${approval.status}.`);
  }
  const member = await tx.members.get(approval.memberId);
  tx.approvals.update(approval, { status, answer });
  const lasting = approval.request.like.filter((rule) => always || rule.startsWith(HOST_RULE));
  if (status === "approved" && lasting.length > 0) await grant(tx, lasting);
  tx.emit({ type: "approval.decided", id: approval.code, member: member.name, status, ...(answer && { answer }) });
  tx.wake(member, "answer");
}

async function grant(tx: JobTransaction, rules: string[]): Promise<void> {
  tx.updateJob({ granted: [...new Set([...tx.job.granted, ...rules])] });
  // Others may be asking the same. Only the gate can tell, so they put their calls to it again.
  for (const { status, request, memberId } of await allApprovals(tx)) {
    if (status === "pending" && request.like.length > 0) tx.wake(await tx.members.get(memberId), "answer");
  }
}

/** Its answer cannot be used again, and one that is still missing is not needed. */
function retire(tx: JobTransaction, member: MemberRow, approval: ApprovalRow): void {
  tx.approvals.update(approval, { used: true });
  if (approval.status !== "pending") return;
  tx.approvals.update(approval, { status: "withdrawn" });
  tx.emit({ type: "approval.decided", id: approval.code, member: member.name, status: "withdrawn" });
}

/** The calls that asked are gone, so neither their questions nor their answers stand. */
export async function withdrawApprovals(tx: JobTransaction, member: MemberRow): Promise<void> {
  for (const approval of await openApprovals(tx, member)) retire(tx, member, approval);
}

/** These calls have been acted on, which uses up their approvals. */
export async function spendApprovals(
  tx: JobTransaction,
  member: MemberRow,
  calls: Pick<Ask, "tool" | "args">[],
): Promise<void> {
  for (const approval of calls.length > 0 ? await openApprovals(tx, member) : []) {
    if (calls.some(({ tool, args }) => fingerprintOf(tool, args) === approval.fingerprint))
      retire(tx, member, approval);
  }
}
