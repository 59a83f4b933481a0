import { decideApproval, requestApproval, waitFor } from "../../kernel/commands/approvals.js";
import { countInRound } from "../../kernel/commands/steps.js";
import type { ApprovalRow } from "../../store/schema.js";
import { decide } from "../../tools/gate.js";
import { type Request, Waiting } from "../../tools/job-tool.js";
import type { Scope } from "../../workspace/scope.js";
import type { Lease } from "./lease.js";

export type Approver = "ask" | "all" | "none";

const NOBODY_APPROVES = "Nobody is there to approve calls in this job.";

function denialOf({ answer, request }: ApprovalRow): string {
  const why = answer ?? "The person gave no reason.";
  return `This call needed approval (${request.reason}) and was denied. ${why} Go on without it, or report that the task needs it.`;
}

/** For each request, why it may not go ahead, or `null`. Throws `Waiting` while a person has yet to say. */
export async function permit(
  lease: Lease,
  scope: Scope,
  requests: Request[],
  approver: Approver,
): Promise<(string | null)[]> {
  const decisions = await Promise.all(requests.map(({ access }) => decide(access, scope)));
  if (decisions.every(({ verdict }) => verdict === "allow")) return requests.map(() => null);

  const answers = await lease.act(async (tx, { member, task }) => {
    const answers: (ApprovalRow | string | null)[] = [];
    for (const [index, { name: tool, args }] of requests.entries()) {
      const decision = decisions[index];
      if (decision?.verdict === "deny" && decision.write && task) countInRound(tx, task, "refusedWrites");
      if (decision?.verdict !== "ask") {
        answers.push(decision?.verdict === "deny" ? decision.reason : null);
        continue;
      }
      const approval = await requestApproval(tx, member, { tool, args, reason: decision.reason, like: decision.like });
      if (approval.status === "pending" && approver === "all") await decideApproval(tx, approval, "approved");
      if (approval.status === "pending" && approver === "none") {
        await decideApproval(tx, approval, "denied", { answer: NOBODY_APPROVES });
      }
      answers.push(approval);
    }
    return answers;
  });

  return answers.map((answer) => {
    if (answer === null || typeof answer === "string") return answer;
    if (answer.status === "pending") throw new Waiting(waitFor(answer));
    return answer.status === "approved" ? null : denialOf(answer);
  });
}
