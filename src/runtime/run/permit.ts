import { decideApproval, requestApproval, waitFor } from "../../kernel/commands/approvals.js";
import { countInRound } from "../../kernel/commands/steps.js";
import { ownerOf } from "../../kernel/queries/members.js";
import type { ApprovalRow } from "../../store/schema.js";
import { decide } from "../../tools/gate.js";
import { type Request, Waiting } from "../../tools/job-tool.js";
import { coversTool } from "../../tools/policy.js";
import type { Scope } from "../../workspace/paths.js";
import type { Lease } from "./lease.js";

export type Approver = "ask" | "all" | "none";

const NOBODY_APPROVES = "Nobody is there to approve calls in this job.";

function denialOf({ answer, request }: ApprovalRow): string {
  const why = answer ?? "The person gave no reason.";
  return `This call needed approval (${request.reason}) and was denied. ${why} Go on without it, or report that the task needs it.`;
}

/** A member whose profile has no shell is still held to the checks that its delegator set. */
function withDelegatorsTools(lease: Lease, scope: Scope): Promise<Scope> {
  return lease.act(async (tx, { member, task }) => {
    const delegator = task?.parentId ? await ownerOf(tx, await tx.tasks.get(task.parentId)) : null;
    if (!delegator) return scope;
    const { tools, deny } = delegator.policy;
    const lifted = member.profile.permissions?.deny.filter((rule) => coversTool(rule, "bash") && !deny.includes(rule));
    return {
      ...scope,
      policy: { ...scope.policy, tools, deny: scope.policy.deny.filter((rule) => !lifted?.includes(rule)) },
    };
  });
}

/** For each request, why it may not go ahead, or `null`. Throws `Waiting` while a person has yet to say. */
export async function permit(
  lease: Lease,
  scope: Scope,
  requests: Request[],
  approver: Approver,
): Promise<(string | null)[]> {
  const decisions = await Promise.all(
    requests.map(async ({ access, delegated }) =>
      decide(access, delegated ? await withDelegatorsTools(lease, scope) : scope),
    ),
  );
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
