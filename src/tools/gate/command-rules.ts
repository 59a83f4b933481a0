import { parseRule } from "../../config/rule.js";
import type { Part } from "./shell-parts.js";
import { HOLE, isKnown, programOf } from "./shell-words.js";

/** A `Bash(…)` rule. `ls *` has the two patterns `ls *` and `ls`. */
export interface CommandRule {
  text: string;
  patterns: string[];
}

export function commandRules(rules: readonly string[]): CommandRule[] {
  return rules.flatMap((text) => {
    const { tool, specifier } = parseRule(text);
    if (tool !== "Bash") return [];
    const pattern = (specifier ?? "*").replace(/:\*$/, " *").replace(/\s+/g, " ");
    // Commands are compared without their quotes, so a rule that has some must do without them too.
    const spellings = [...new Set([pattern, pattern.replace(/["']/g, "")])];
    return { text, patterns: spellings.flatMap((one) => (one.endsWith(" *") ? [one, one.slice(0, -2)] : one)) };
  });
}

/** For allow rules: the part as it is written matches, whatever its holes turn out to be. */
export function allows(rule: CommandRule, { assignments, words }: Part): boolean {
  return rule.patterns.some((pattern) => matches(pattern, [...assignments, ...words].join(" "), false));
}

/** For deny and ask rules: the part matches, however it is spelled. */
export function catches(rule: CommandRule, part: Part): boolean {
  return spellingsOf(part).some((text) => rule.patterns.some((pattern) => matches(pattern, text, false)));
}

/** Whether the part's holes could be filled so that it matches. */
export function couldCatch(rule: CommandRule, part: Part): boolean {
  if (part.words.every(isKnown)) return false;
  const spellings = spellingsOf({ ...part, assignments: [] });
  return spellings.some((text) => rule.patterns.some((pattern) => matches(pattern, text, true)));
}

/** Whether the rule's command stands anywhere in the text, for when the text's structure cannot be trusted. */
export function isNamedIn(rule: CommandRule, command: string): boolean {
  const words = command.replace(/["'\\]/g, "").split(/[\s;&|(){}`,=$<>]+/);
  const open = { ...rule, patterns: rule.patterns.flatMap((pattern) => [pattern, `${pattern} *`]) };
  return words.some((_, at) => catches(open, { assignments: [], words: words.slice(at, at + 16), isPlain: false }));
}

/** A rule for the part and its like: the same program and subcommand, or else just this. */
export function ruleLike({ assignments, words }: Part): string[] {
  if (![...assignments, ...words.slice(0, 1)].every(isKnown)) return [];
  const hasSubcommand = /^[a-z][\w:-]*$/.test(words[1] ?? "");
  const text = [...assignments, ...(hasSubcommand ? [...words.slice(0, 2), "*"] : words)].join(" ");
  // A rule cannot hold every text: a literal `*` would widen it, and brackets or quotes would change its meaning.
  return /[\0*()"'\n]|\s\s/.test(hasSubcommand ? text.slice(0, -1) : text) || !text.trim() ? [] : [`Bash(${text})`];
}

function spellingsOf({ assignments, words }: Part): string[] {
  // A variable that is not set leaves no word behind.
  const spellings = [words, words.filter((word) => word.replaceAll(HOLE, "") !== "")].flatMap(
    ([name = "", ...args]) => {
      const program = programOf(name);
      return [[name, ...args], [program, ...args], ...(program === "git" ? [[program, ...fromSubcommand(args)]] : [])];
    },
  );
  return [...new Set([[...assignments, ...words], ...spellings].map((one) => one.join(" ")))];
}

/** `git -C app push` is `git push`. */
function fromSubcommand(args: string[]): string[] {
  let next = 0;
  while (args[next]?.startsWith("-"))
    next += /^(-[Cc]|--git-dir|--work-tree|--namespace)$/.test(args[next] ?? "") ? 2 : 1;
  return args.slice(next);
}

/**
 * Wildcard matching without backtracking: `reached[i]` says that the text so far can bring the pattern to position i.
 * With `fillHoles`, a hole in the text may be anything; without, only a `*` takes it.
 */
function matches(pattern: string, text: string, fillHoles: boolean): boolean {
  let reached = new Uint8Array(pattern.length + 1);
  let next = new Uint8Array(pattern.length + 1);
  const skipStars = (): void => {
    for (let i = 0; i < pattern.length; i++) if (reached[i] && pattern[i] === "*") reached[i + 1] = 1;
  };
  reached[0] = 1;
  skipStars();
  for (let at = 0; at < text.length; at++) {
    const first = reached.indexOf(1);
    if (first < 0) return false;
    if (fillHoles && text[at] === HOLE) {
      reached.fill(1, first);
      continue;
    }
    next.fill(0);
    for (let i = first; i < pattern.length; i++) {
      if (reached[i] && pattern[i] === "*") next[i] = 1;
      else if (reached[i] && pattern[i] === text[at]) next[i + 1] = 1;
    }
    [reached, next] = [next, reached];
    skipStars();
  }
  return reached[pattern.length] === 1;
}
