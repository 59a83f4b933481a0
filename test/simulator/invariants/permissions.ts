import type { Policy } from "../../../src/types/policy.js";
import type { Change } from "../ledger.js";
import { world } from "../world.js";

export const GROWS = "no permission grows";

export function within(path: string, roots: readonly string[]): boolean {
  return roots.some((root) => root === "." || `${path}/`.startsWith(`${root}/`));
}

export function overlap(left: readonly string[], right: readonly string[]): boolean {
  return left.some((root) => within(root, right)) || right.some((root) => within(root, left));
}

function isNarrower(policy: Policy, outer: Policy): boolean {
  const keeps = (list: "allow" | "ask" | "deny" | "tools") =>
    outer[list].every((rule) => policy[list].map(String).includes(String(rule)));
  return (
    policy.roots.every((root) => within(root, outer.roots)) && (["allow", "ask", "deny", "tools"] as const).every(keeps)
  );
}

export function checkPermissions({ before, after }: Change): void {
  const { members, tasks } = after;
  for (const member of members) {
    const old = before?.members[member.id - 1];
    if (old?.policy === member.policy || member.role === "lead") continue;
    const parent = tasks[(tasks.find(({ ownerId }) => ownerId === member.id)?.parentId ?? 1) - 1];
    const delegator = old ?? members[(parent?.ownerId ?? 1) - 1];
    // After a contender has taken over, the limit is still what the member could do as it joined.
    const limit = delegator?.profile.contenders?.all[0]?.policy ?? delegator?.policy;
    const isConfined = old || member.policy.roots.every((root) => within(root, parent?.assignment.roots ?? []));
    const detail = `"${member.name}" may do more than "${delegator?.name}"`;
    world.expect(limit && isNarrower(member.policy, limit) && isConfined, GROWS, detail);
  }
  for (const { id, name, parentId, assignment } of tasks) {
    if (parentId === null || before?.tasks[id - 1]?.assignment === assignment) continue;
    const outer = tasks[parentId - 1]?.assignment.roots ?? [];
    const beyond = assignment.roots.find((root) => !within(root, outer));
    world.expect(!beyond, GROWS, `"${name}" was given ${beyond}, which its parent does not have`);
  }
}
