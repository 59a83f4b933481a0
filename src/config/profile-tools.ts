import type { Profile } from "../types/profile.js";
import { addRules } from "./settings-file.js";

const OWN_NAMES = new Map([
  ...["read", "write", "edit", "bash", "grep", "find", "fetch", "task"].map((name) => [name, name] as const),
  ["glob", "find"],
  ["agent", "task"],
  ["webfetch", "fetch"],
]);

/** Claude Code's variants: listing one grants Muster's tool, but ruling one out does not take that tool away. */
const VARIANTS = new Map([
  ["multiedit", "edit"],
  ["ls", "find"],
]);

/** The tools that need no translation: those of MCP servers, memory and coordination, and patterns for them. */
const OTHER_NAMES = /^((mcp_|memory|task|team|issue|squad|catalog)_|(complete|fail|ask_user|verdict|bash_stop)$)|\*$/i;

export const READING_TOOLS = ["read", "grep", "find"];

/** Whether Muster has a tool for this name. It cannot know of those that a library's caller adds. */
export function isToolHere(name: string): boolean {
  return OWN_NAMES.has(name.toLowerCase()) || VARIANTS.has(name.toLowerCase()) || OTHER_NAMES.test(name);
}

/** Whether a rule for this name would take more away than its author meant: `NotebookEdit` reads as `Edit`. */
export function isVariant(name: string): boolean {
  return VARIANTS.has(name.toLowerCase()) || name.toLowerCase() === "notebookedit";
}

/** Splits `Read, Bash(git log, git diff) Grep` at the commas and spaces outside brackets. */
export function splitNames(text: string): string[] {
  return text.match(/[^\s,(]+(\([^)]*\)?)?/g) ?? [];
}

/** `Bash` for `Bash(git *)`. */
export function bareName(entry: string): string {
  return entry.replace(/\s*\(.*/s, "").trim();
}

/** Another tool's list, with the reading tools added if it would otherwise leave the agent with none. */
export function withFallback(listed: string[]): string[] {
  return listed.length > 0 && !listed.map(bareName).some(isToolHere) ? [...listed, ...READING_TOOLS] : listed;
}

/** A profile's `tools` and `disallowedTools` as Muster's tool names and deny rules. */
export function toolCeiling(
  listed: string[] | undefined,
  disallowed: string[],
  permissions: Parameters<typeof addRules>[0],
): Pick<Profile, "tools" | "permissions"> {
  const barred = disallowed.filter((entry) => !isVariant(entry));
  const names = listed?.includes("*") ? undefined : listed?.map((entry) => toolName(bareName(entry)));
  const tools = names && [...new Set(names)].filter((name) => !barred.map(toolName).includes(name));
  // As a rule, `Write` would also deny `edit`; where there is a list, leaving it off says exactly what was meant.
  const deny = barred.map(toolName).filter((name) => !(tools && [...OWN_NAMES.values()].includes(name)));
  return {
    ...(tools && { tools }),
    ...((permissions || deny.length > 0) && { permissions: addRules(permissions, { deny }) }),
  };
}

function toolName(entry: string): string {
  const lower = entry.toLowerCase();
  return OWN_NAMES.get(lower) ?? VARIANTS.get(lower) ?? entry.replace(/^(mcp__.+)__\*$/, "$1");
}
