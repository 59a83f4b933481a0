import { dirname, join, resolve } from "node:path";
import { isFolder } from "../../config/files.js";
import { literal } from "../../config/rule.js";
import { isInside } from "../../types/task.js";
import {
  allowances,
  CONFIGURATION,
  configurationAbove,
  contains,
  isProtected,
  ownPaths,
  privatePaths,
  projectRoots,
  realOrSame,
  relativeTo,
  resolvePath,
  restrictions,
  type Scope,
  within,
} from "../../workspace/paths.js";
import { ALLOW, ask, type Decision, deniedByRule, deny, isSpared } from "./decision.js";

/** A path that a call names. Rules see both how it was written and where it leads. */
export interface Target {
  given: string;
  written: string;
  absolute: string;
  relative: string | null;
  isFolder: boolean;
}

export async function locate(scope: Scope, given: string): Promise<Target> {
  const path = given.replace(/^~(?=\/|$)/, () => scope.env.HOME ?? "/nonexistent");
  const real = await resolvePath(scope.dir, path);
  return { given, written: resolve(scope.dir, path), ...real, isFolder: isFolder(real.absolute) };
}

/** Tells whether a real path is one that no rule can open. `/proc` would show Muster's own environment. */
export function privacyOf(scope: Scope): (path: string) => boolean {
  const [closed, own] = [[...privatePaths(scope), "/proc"], ownPaths(scope)];
  return (path) =>
    closed.some((folder) => contains(folder, path) && !own.some((one) => contains(folder, one) && contains(one, path)));
}

export function decideRead(target: Target, scope: Scope): Decision {
  const { given, absolute } = target;
  if (privacyOf(scope)(absolute)) {
    const why = within(scope.seal?.hidden ?? [], absolute)
      ? "is closed to this job"
      : "holds Muster's state or credentials, which no agent may read";
    return deny(`${given} ${why}. Work from the project's files.`);
  }
  const ruled = byRules(target, scope, "Read");
  if (ruled) return ruled;
  if (within(ownPaths(scope), absolute) || isSpared(scope, matching(target, scope, "Read"))) return ALLOW;
  const folder = target.isFolder ? absolute : dirname(absolute);
  const isBroad = contains(folder, scope.dir) || folder === scope.env.HOME;
  return ask(`${absolute} is outside the workspace.`, [ruleFor("Read", isBroad ? absolute : folder, scope)]);
}

/** `roots` is where this write may go: the member's own, unless a command has been given more. */
export function decideWrite(target: Target, scope: Scope, roots = scope.policy.roots): Decision {
  const decision = weighWrite(target, scope, roots);
  return decision.verdict === "deny" ? { ...decision, write: true } : decision;
}

function weighWrite(target: Target, scope: Scope, roots: string[]): Decision {
  const { given, written, absolute, relative } = target;
  const named = written === absolute ? given : `${given}, which leads to ${relative ?? absolute},`;
  if (privacyOf(scope)(absolute) || isGuarded(target, scope)) {
    const advice = "If it has to change, say so in your result.";
    return deny(`${named} belongs to git, to Muster or to the user's credentials: no agent may write it. ${advice}`);
  }
  if (relative === null || !isInside(relative, roots)) {
    const where = roots.length > 0 ? `You may write only in: ${roots.join(", ")}.` : "Your task is read-only.";
    const place = relative === null ? "the workspace" : "your roots";
    return deny(`${named} is outside ${place}. ${where} If it has to change, say so in your result.`);
  }
  const holder = scope.busy.find((other) => isInside(relative, other.roots));
  if (holder)
    return deny(`The task "${holder.task}" is writing in ${relative}. Wait until it is done, or write elsewhere.`);
  return byRules(target, scope, "Edit") ?? ALLOW;
}

function isGuarded({ written, absolute, relative }: Target, scope: Scope): boolean {
  if ([relative, relativeTo(scope.dir, written)].some((path) => path !== null && isProtected(path))) return true;
  // Configuration may be a link to an ordinary folder.
  const configuration = [...CONFIGURATION.map((name) => join(scope.dir, name)), ...configurationAbove(scope)];
  return configuration.some((path) => contains(realOrSame(path), absolute));
}

/** What the deny and ask rules say, if anything. What may not be read may not be edited. */
export function byRules(target: Target, scope: Scope, tool: "Read" | "Edit"): Decision | undefined {
  const first = (rules: string[], tools: string[]): string | undefined =>
    restrictions(rules, tools, scope).find((rule) =>
      [target.written, target.absolute].some((path) => rule.matches(path, target.isFolder)),
    )?.text;
  const doing = `${tool === "Read" ? "reading" : "writing"} ${target.given}`;

  const denying = first(scope.policy.deny, [tool, "Read"]);
  if (denying) return deniedByRule(denying, doing);
  const asking = first(scope.policy.ask, [tool]);
  if (!asking || matching(target, scope, tool)(scope.granted)) return undefined;
  return ask(`The rule ${asking} asks before ${doing}.`, [ruleFor(tool, target.absolute, scope)]);
}

/** Tells whether a list of allowing rules covers the target: for a link, both the link and where it leads. */
export function matching(target: Target, scope: Scope, tool: "Read" | "Edit"): (rules: string[]) => boolean {
  return (rules) => {
    const compiled = allowances(rules, tool, scope);
    return [target.written, target.absolute].every((path) =>
      compiled.some((one) => one.matches(path, target.isFolder)),
    );
  };
}

export function ruleFor(tool: "Read" | "Edit", absolute: string, scope: Scope): string {
  const relative = relativeTo(projectRoots(scope)[0], absolute);
  return relative === "." ? tool : `${tool}(/${literal(relative ?? absolute)})`;
}
