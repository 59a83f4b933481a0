import { parseRule } from "../config/rule.js";
import type { Rules } from "../types/policy.js";
import { Refusal } from "../types/refusal.js";
import type { Scope } from "../workspace/paths.js";
import { decideCommand } from "./gate/commands.js";
import { ALLOW, ask, type Decision, deniedByRule, deny, isSpared, type Standing, strictest } from "./gate/decision.js";
import { decideRead, decideWrite, locate } from "./gate/files.js";
import { decideFetch, webUrl } from "./gate/hosts.js";
import { coversTool, offers } from "./policy.js";
import type { Access } from "./tool.js";

/**
 * The tools that each kind of access takes one of. It matters for what does not come through Muster's own tools: an
 * outside agent's calls, and the checks that a model writes.
 */
const TOOLS_FOR = { read: ["read", "grep", "find"], write: ["write", "edit"], command: ["bash"], fetch: ["fetch"] };
const DOING = { read: "read files", write: "write files", command: "run commands", fetch: "fetch pages" };
/** The rules that the gate applies to an access, and not to a tool's name. */
const ACCESS_RULES = ["Read", "Edit", "Bash", "WebFetch"];

/** The one permission gate: may a member do all of this now, must a person say, or is it out of the question? */
export async function decide(accesses: Access[], scope: Scope): Promise<Decision> {
  try {
    return strictest(await Promise.all(accesses.map((access) => decideOne(access, scope))));
  } catch (error) {
    if (error instanceof Refusal) return deny(error.message);
    throw error;
  }
}

async function decideOne(access: Access, scope: Scope): Promise<Decision> {
  if (access.kind === "delegate") return decideDelegation(access.profile, scope);
  if (access.kind === "person") return ask(access.reason, []);
  if (access.kind === "tool") return decideTool(access.name, access.asks, scope);
  if (!TOOLS_FOR[access.kind].some((tool) => offers(scope.policy, tool))) {
    return deny(`You may not ${DOING[access.kind]}. Use the tools that you have, or report that the task needs this.`);
  }
  if (access.kind === "command") return decideCommand(access, scope);
  if (access.kind === "fetch") return decideFetch(webUrl(access.url), scope);
  const target = await locate(scope, access.path);
  return access.kind === "read" ? decideRead(target, scope) : decideWrite(target, scope);
}

export function decideTool(name: string, asks: boolean, scope: Standing): Decision {
  return decideNamed({ what: `calling ${name}`, like: name, asks }, (rule) => coversTool(rule, name), scope);
}

/** What a call needs besides its own access, where a rule names its tool. */
export function accessByName(name: string, { ask, deny }: Pick<Rules, "ask" | "deny">): Access[] {
  const isNamed = [...ask, ...deny].some(
    (rule) => coversTool(rule, name) && !ACCESS_RULES.includes(parseRule(rule).tool),
  );
  return isNamed ? [{ kind: "tool", name, asks: false }] : [];
}

export function decideDelegation(profile: string, scope: Standing): Decision {
  const named = { what: `delegating to the profile "${profile}"`, like: `Agent(${profile})`, asks: false };
  return decideNamed(named, (rule) => coversProfile(rule, profile), scope);
}

function decideNamed(
  { what, like, asks }: { what: string; like: string; asks: boolean },
  covers: (rule: string) => boolean,
  scope: Standing,
): Decision {
  const denying = scope.policy.deny.find(covers);
  if (denying) return deniedByRule(denying, what);
  const asking = scope.policy.ask.find(covers);
  if (asking && !scope.granted.some(covers)) return ask(`The rule ${asking} asks before ${what}.`, [like]);
  return !asks || isSpared(scope, (rules) => rules.some(covers)) ? ALLOW : ask(`No rule allows ${what}.`, [like]);
}

function coversProfile(rule: string, profile: string): boolean {
  const { tool, specifier } = parseRule(rule);
  const names = (specifier ?? "*").toLowerCase().split(/\s*,\s*/);
  return tool === "Agent" && names.some((name) => name === "*" || name === profile.toLowerCase());
}
