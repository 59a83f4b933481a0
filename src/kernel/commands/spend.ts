import type { MemberRow } from "../../store/schema.js";
import type { JobTransaction } from "../transaction.js";
import { type Ask, fingerprintOf, openApprovals } from "./approvals.js";

/** These calls have been acted on, so their answers cannot be used again, and one that is still missing is not needed. */
export async function spendApprovals(
  tx: JobTransaction,
  member: MemberRow,
  calls: Pick<Ask, "tool" | "args">[],
): Promise<void> {
  for (const approval of calls.length > 0 ? await openApprovals(tx, member) : []) {
    if (!calls.some(({ tool, args }) => fingerprintOf(tool, args) === approval.fingerprint)) continue;
    tx.approvals.update(approval, { used: true });
    if (approval.status !== "pending") continue;
    tx.approvals.update(approval, { status: "withdrawn" });
    tx.emit({ type: "approval.decided", id: approval.code, member: member.name, status: "withdrawn" });
  }
}
