import type { MemberRow } from "../../store/schema.js";
import type { JobTransaction } from "../transaction.js";
import { type Ask, fingerprintOf, openApprovals, retire } from "./approvals.js";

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
