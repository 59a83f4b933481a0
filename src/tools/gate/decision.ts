import type { Scope } from "../../workspace/paths.js";

export type Decision =
  | { verdict: "allow" }
  /** `like`: rules that would allow this call and its like. It is empty if no rule safely can. */
  | { verdict: "ask"; reason: string; like: string[] }
  /** `write`: it would have changed a file, which raises the risk of the task. */
  | { verdict: "deny"; reason: string; write?: true };

/** All that a decision on a name depends on. */
export type Standing = Pick<Scope, "policy" | "granted">;

export const ALLOW: Decision = { verdict: "allow" };

export function ask(reason: string, like: string[]): Decision {
  return { verdict: "ask", reason, like };
}

export function deny(reason: string): Decision {
  return { verdict: "deny", reason };
}

export function deniedByRule(rule: string, what: string): Decision {
  const advice = "Do not try another way to the same end: go on without it, or report that the task needs it.";
  return deny(`The rule ${rule} forbids ${what}. ${advice}`);
}

/** Deny beats ask beats allow. */
export function strictest(decisions: Decision[]): Decision {
  const denial = decisions.find((decision) => decision.verdict === "deny");
  const asks = decisions.filter((decision) => decision.verdict === "ask");
  if (denial || asks.length === 0) return denial ?? ALLOW;
  const reasons = new Set(asks.map((one) => one.reason));
  return ask([...reasons].join(" "), [...new Set(asks.flatMap((one) => one.like))]);
}

/** Whether a question that no rule demands may be skipped: a person granted it, or every allow list has a match. */
export function isSpared(scope: Standing, hasMatch: (rules: string[]) => boolean): boolean {
  return hasMatch(scope.granted) || (scope.policy.allow.length > 0 && scope.policy.allow.every(hasMatch));
}
