import { isInside, rootsOverlap } from "../../types/task.js";
import { listed } from "../../types/text.js";
import { contains, restrictions, type Scope } from "../../workspace/paths.js";
import { isOpenOutput } from "../../workspace/sandbox/confinement.js";
import { sandboxStatus } from "../../workspace/sandbox/sandbox.js";
import type { Access } from "../tool.js";
import { allows, catches, commandRules, couldCatch, isNamedIn, ruleLike } from "./command-rules.js";
import { ALLOW, ask, type Decision, deniedByRule, deny, isSpared, strictest } from "./decision.js";
import { byRules, decideWrite, locate, matching, privacyOf, ruleFor, type Target } from "./files.js";
import { type Analysis, analyse, type Opening, type Part } from "./shell-parts.js";
import { HOLE, isKnown, shown } from "./shell-words.js";

const DEVICES = /^\/dev\/(null|zero|u?random|stdin|stdout|stderr|tty|fd\/\d+)$/;
/** Stands for whatever an unreadable command runs: only a rule for every command allows it. */
const ANYTHING: Part = { assignments: [], words: [HOLE], isPlain: false };

export async function decideCommand(access: Access & { kind: "command" }, scope: Scope): Promise<Decision> {
  const { command, network, unconfined } = access;
  if (!isKnown(command)) return deny("The command holds a NUL character. Remove it.");
  const status = unconfined || scope.policy.sandbox === "off" ? undefined : await sandboxStatus(scope.env);
  const sandbox = status?.kind ?? null;
  if (!sandbox && scope.policy.sandbox === "required") {
    const cause = status?.remedy ?? "Your own shell runs outside it.";
    return deny(`Commands must run in Muster's sandbox. ${cause} Use the file tools, or report that you need a shell.`);
  }

  const analysis = analyse(command);
  const writes = await Promise.all((access.writes ?? []).map((path) => locate(scope, path)));
  const roots = [...scope.policy.roots, ...writes.flatMap((target) => target.relative ?? [])];
  const decisions = [
    byCommandRules(command, analysis, scope),
    ...writes.map((target) => decideExtraWrite(target, scope)),
    ...(await Promise.all(analysis.openings.map((opening) => decideOpening(opening, scope, roots, sandbox)))),
  ];
  if (!sandbox) {
    decisions.push(unlessAllowed("The command would run without a sandbox.", analysis, scope));
    decisions.push(...(await deniedArguments(analysis, scope)));
  } else if (network) decisions.push(unlessAllowed("The command wants the network.", analysis, scope));
  return strictest(decisions);
}

function byCommandRules(command: string, { parts, unsure }: Analysis, scope: Scope): Decision {
  const [denying, asking] = [commandRules(scope.policy.deny), commandRules(scope.policy.ask)];
  const granted = commandRules(scope.granted);
  const isGranted = (part: Part): boolean => granted.some((rule) => allows(rule, part));
  const decisions: Decision[] = [];

  for (const part of parts) {
    const quoted = `\`${shown(part.words)}\``;
    const forbids = denying.find((rule) => catches(rule, part));
    if (forbids) return deniedByRule(forbids.text, quoted);
    const asks = isGranted(part) ? undefined : asking.find((rule) => catches(rule, part));
    const might = [...denying, ...(isGranted(part) ? [] : asking)].find((rule) => couldCatch(rule, part));
    if (asks) decisions.push(ask(`The rule ${asks.text} asks before ${quoted}.`, ruleLike(part)));
    else if (might && !unsure) decisions.push(ask(`${quoted} may turn out to match the rule ${might.text}.`, []));
  }
  if (!unsure) return strictest(decisions);

  const named = denying.find((rule) => isNamedIn(rule, command));
  if (named) return deniedByRule(named.text, "a command that this one names and may run");
  const [rule] = [...denying, ...asking];
  if (rule) decisions.push(ask(`What the command runs cannot be told from its text, so ${rule.text} may apply.`, []));
  return strictest(decisions);
}

function unlessAllowed(reason: string, { parts, unsure }: Analysis, scope: Scope): Decision {
  const needed = [...parts.filter((part) => !part.isPlain), ...(unsure ? [ANYTHING] : [])];
  const open = needed.filter(
    (part) => !isSpared(scope, (rules) => commandRules(rules).some((rule) => allows(rule, part))),
  );
  return open.length === 0 ? ALLOW : ask(reason, open.flatMap(ruleLike));
}

function decideExtraWrite(target: Target, scope: Scope): Decision {
  const { relative, absolute } = target;
  const unsaved = scope.unsaved?.filter((path) => relative !== null && rootsOverlap([path], [relative])) ?? [];
  if (unsaved.length > 0) {
    const reason = `It wants to write ${listed(unsaved)}, which is too large to keep a copy of. No undo can bring it back.`;
    const like = ruleFor("Edit", absolute, scope);
    const asks = scope.granted.includes(like) ? ALLOW : ask(reason, [like]);
    return strictest([asks, decideExtraWrite(target, { ...scope, unsaved: [] })]);
  }
  if (relative !== null && isInside(relative, scope.policy.roots)) return decideWrite(target, scope);
  const decision = decideWrite(target, scope, scope.outerRoots);
  if (decision.verdict === "deny" || relative === null) return decision;
  const holder = scope.busy.find((other) => rootsOverlap([relative], other.roots));
  if (holder)
    return deny(`The task "${holder.task}" is writing in ${holder.roots.join(", ")}. Name narrower \`writes\`.`);
  if (isSpared(scope, matching(target, scope, "Edit"))) return decision;
  return strictest([
    decision,
    ask(`It wants to write ${relative}, outside its roots.`, [ruleFor("Edit", absolute, scope)]),
  ]);
}

async function decideOpening(
  opening: Opening,
  scope: Scope,
  roots: string[],
  sandbox: string | null,
): Promise<Decision> {
  const { kind, path, isGuess } = opening;
  if (DEVICES.test(path)) return ALLOW;
  const unknown = ask(`Where the redirect to \`${shown([path])}\` leads cannot be told from the command's text.`, []);
  if (!isKnown(path)) {
    const hasRules = restrictions([...scope.policy.deny, ...scope.policy.ask], ["Edit"], scope).length > 0;
    return !sandbox || (kind === "write" && hasRules) ? unknown : ALLOW;
  }

  const target = await locate(scope, path);
  if (kind === "read") return byRules(target, scope, "Read") ?? ALLOW;
  const { absolute, relative } = target;
  const isTemporary = relative === null && contains("/tmp", absolute) && !privacyOf(scope)(absolute);
  if (sandbox === "bubblewrap" && isTemporary) return ALLOW;
  const isOutput = sandbox && relative && !isInside(relative, roots) && isOpenOutput(scope, absolute);
  const decision = decideWrite(target, scope, isOutput ? [relative] : roots);
  return !sandbox && isGuess ? strictest([decision, unknown]) : decision;
}

/** With no sandbox to hide a denied file, the most that can be done is to refuse a command that names it. */
async function deniedArguments({ parts }: Analysis, scope: Scope): Promise<Decision[]> {
  const rules = restrictions(scope.policy.deny, ["Read"], scope);
  if (rules.length === 0) return [];
  const args = parts.flatMap(({ words: [name, ...rest] }) => (name === "echo" || name === "printf" ? [] : rest));
  const targets = await Promise.all(args.filter(isKnown).map((arg) => locate(scope, arg).catch(() => undefined)));
  return targets.flatMap((target) => (target && byRules(target, scope, "Read")) ?? []);
}
