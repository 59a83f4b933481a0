import { parseRule } from "../config/rule.js";
import { type Policy, type Rules, type SandboxMode, STRICTNESS } from "../types/policy.js";
import type { Profile } from "../types/profile.js";
import { intersectRoots } from "../types/task.js";

/** The tools that a rule's name stands for, where it is not simply a tool's own. */
const FAMILIES = new Map([
  ["read", ["read", "grep", "find"]],
  ["edit", ["write", "edit"]],
  ["agent", ["task", "task_status", "task_steer", "task_stop"]],
  ["glob", ["find"]],
  // The second is an outside agent's own, where it does not say what it fetches.
  ["webfetch", ["fetch", "WebFetch"]],
]);

/** What the settings let a job's lead do. */
export function basePolicy({ permissions, sandbox }: { permissions: Rules; sandbox: SandboxMode }): Policy {
  return { roots: ["."], allow: [permissions.allow], ask: permissions.ask, deny: permissions.deny, tools: [], sandbox };
}

/** Puts a profile's ceiling on a policy. */
export function narrow(policy: Policy, { readOnly, permissions, tools, sandbox }: Profile): Policy {
  return intersect(policy, {
    roots: readOnly ? [] : ["."],
    allow: permissions?.allow.length ? [permissions.allow] : policy.allow,
    ask: permissions?.ask ?? [],
    deny: permissions?.deny ?? [],
    tools: tools ? [tools] : [],
    sandbox: sandbox ?? "off",
  });
}

/** What both allow. */
export function intersect(a: Policy, b: Policy): Policy {
  return {
    roots: intersectRoots(a.roots, b.roots),
    allow: distinctLists([...a.allow, ...b.allow]),
    ask: [...new Set([...a.ask, ...b.ask])],
    deny: [...new Set([...a.deny, ...b.deny])],
    tools: distinctLists([...a.tools, ...b.tools]),
    sandbox: STRICTNESS.indexOf(a.sandbox) >= STRICTNESS.indexOf(b.sandbox) ? a.sandbox : b.sandbox,
  };
}

/** Whether a member with this policy has the tool at all. */
export function offers(policy: Policy, toolName: string): boolean {
  // Whoever can start a command must be able to end it.
  if (toolName === "bash_stop") return offers(policy, "bash");
  const isListed = policy.tools.every((list) => list.some((name) => namesTool(name, toolName)));
  return isListed && !isDenied(policy, toolName);
}

export function isDenied({ deny }: Pick<Policy, "deny">, toolName: string): boolean {
  return deny.some((rule) => coversTool(rule, toolName));
}

/** Whether a rule is about every call of the tool. */
export function coversTool(rule: string, toolName: string): boolean {
  const { tool, specifier } = parseRule(rule);
  if (specifier && specifier !== "*" && specifier !== "domain:*") return false;
  return FAMILIES.get(tool.toLowerCase())?.includes(toolName) ?? namesTool(tool, toolName);
}

function namesTool(name: string, toolName: string): boolean {
  const [wanted, actual] = [name.toLowerCase(), toolName.toLowerCase()];
  if (wanted.endsWith("*")) return actual.startsWith(wanted.slice(0, -1));
  const isServer = wanted.startsWith("mcp__") && wanted.split("__").length === 2;
  return wanted === actual || (isServer && actual.startsWith(`${wanted}__`));
}

function distinctLists(lists: string[][]): string[][] {
  return [...new Map(lists.map((list) => [JSON.stringify([...new Set(list)].sort()), list])).values()];
}
