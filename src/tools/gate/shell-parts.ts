import { isAbsolute } from "node:path";
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word } from "unbash";
import { HOLE, isKnown, programOf, textOf, textOfParts } from "./shell-words.js";
import { innerOf, PLAIN_WRAPPERS } from "./wrappers.js";

/** How many wrappers and scripts deep a command is followed. */
const MAX_DEPTH = 24;
/** Bash runs substitutions that it finds in quoted array subscripts and in prompt strings. */
const LATE_EXPANSION = /\w\[[^\]\s]*(\$\(|`)|@P\}|\b(PS4|PROMPT_COMMAND|BASH_ENV|BASH_ALIASES|BASH_CMDS)\b/;

/** One program that a command line runs. */
export interface Part {
  /** Leading `NAME=value` words. */
  assignments: string[];
  words: string[];
  /** It adds nothing to the parts that it wraps, so it needs no allow rule of its own. */
  isPlain: boolean;
}

/** A file that the shell itself opens. */
export interface Opening {
  kind: "read" | "write";
  /** From the workspace; it holds a `HOLE` if it cannot be known. */
  path: string;
  /** The path assumes that every `cd` before it ran and worked. */
  isGuess: boolean;
}

export interface Analysis {
  parts: Part[];
  openings: Opening[];
  /** Some of what it runs is not among `parts`. */
  unsure: boolean;
}

interface Walk {
  found: Analysis;
  /** Where the shell stands, as a prefix for relative paths. A subshell gets a copy. */
  shell: { folder: string };
  depth: number;
}

/** Everything that a command line runs and opens, as far as its text tells. */
export function analyse(command: string): Analysis {
  const found: Analysis = { parts: [], openings: [], unsure: false };
  try {
    visitScript(command, { found, shell: { folder: "" }, depth: 0 });
  } catch (error) {
    // Nested deeper than the stack reaches.
    if (!(error instanceof RangeError)) throw error;
    found.unsure = true;
  }
  return found;
}

function visitScript(source: string, walk: Walk): void {
  if (!isKnown(source)) walk.found.unsure = true;
  visit(parse(source.replaceAll(HOLE, "$_")), walk);
}

function visit(node: SyntaxNode, walk: Walk): void {
  const { found } = walk;
  if (node.type === "Script" && "errors" in node && node.errors?.length) found.unsure = true;
  if ("script" in node && !node.script) found.unsure = true;
  if ((node.type === "Word" || node.type === "Assignment") && LATE_EXPANSION.test(node.text)) found.unsure = true;
  if (node.type === "Redirect") visitRedirect(node, walk);

  const forks = node.type === "Subshell" || "script" in node || (node.type === "Pipeline" && node.commands.length > 1);
  forEachChild(node, (child) => visit(child, forks ? { ...walk, shell: { ...walk.shell } } : walk));
  if (node.type !== "Command") return;

  const assignments = node.prefix.flatMap((item) => (item.type === "Assignment" ? textOf(item) : []));
  const words = node.name ? [node.name, ...node.args].map(textOf) : [];
  visitPart(assignments, words, inputOf(node), walk);
  if (words[0] === "cd" || words[0] === "pushd" || words[0] === "popd") {
    const target = node.args.find((arg) => !/^-[-LPe]/.test(arg.text));
    walk.shell.folder = `${target?.type === "Word" && target.text !== "-" ? pathOf(target, walk) : HOLE}/`;
  }
}

function visitPart(assignments: string[], words: string[], input: string | undefined, walk: Walk): void {
  const { found } = walk;
  if (assignments.length + words.length === 0) return;
  const [name = ""] = words;
  const inner = innerOf(words);
  const isPlain = assignments.length === 0 && (name === "cd" || (inner !== undefined && PLAIN_WRAPPERS.has(name)));
  found.parts.push({ assignments, words, isPlain });
  if (!isKnown(name)) found.unsure = true;
  if (!inner) return;

  if (inner.unsure || (inner.readsScript && input === undefined) || walk.depth >= MAX_DEPTH) found.unsure = true;
  if (walk.depth >= MAX_DEPTH) return;
  const deeper = { found, shell: programOf(name) === "eval" ? walk.shell : { ...walk.shell }, depth: walk.depth + 1 };
  for (const command of inner.commands) visitPart([], command, input, deeper);
  for (const script of inner.scripts) visitScript(script, deeper);
  if (inner.readsScript && input !== undefined) visitScript(input, deeper);
}

/** The text that a here-document or here-string feeds to a command. */
function inputOf(command: Command): string | undefined {
  const last = command.redirects.findLast((redirect) => {
    const { descriptor, operator } = redirect;
    return descriptor ? descriptor.type === "FileDescriptor" && descriptor.value === 0 : operator.startsWith("<");
  });
  if (last?.type === "HereString") return last.target && textOf(last.target);
  if (last?.type !== "HereDoc") return undefined;
  if (last.body.parts) return textOfParts(last.body.parts);
  return last.delimiter?.quoted ? last.body.text : last.body.text.replace(/\\([$`\\])/g, "$1");
}

function visitRedirect({ operator, target }: Redirect, walk: Walk): void {
  if (!target || target.parts?.[0]?.type === "ProcessSubstitution") return;
  if (operator === "<&" || (operator === ">&" && /^(\d+-?|-)$/.test(target.value))) return;
  const path = pathOf(target, walk);
  const isGuess = walk.shell.folder !== "" && path !== textOf(target);
  walk.found.openings.push({ kind: operator === "<" ? "read" : "write", path, isGuess });
}

function pathOf(word: Word, walk: Walk): string {
  const text = textOf(word);
  if (word.text.startsWith("~")) return /^~(\/|$)/.test(text) ? text : HOLE;
  // A quoted `~` is a name like any other.
  return isAbsolute(text) ? text : `${walk.shell.folder || (text.startsWith("~") ? "./" : "")}${text}`;
}
