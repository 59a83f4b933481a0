import type { Profile } from "../types/profile.js";
import { addRules } from "./settings-file.js";

const OWN_NAMES = new Map([
  ...["read", "write", "edit", "bash", "grep", "find", "task"].map((name) => [name, name] as const),
  ["glob", "find"],
  ["agent", "task"],
]);

/** Claude Code's variants: listing one grants Muster's tool, but ruling one out does not take that tool away. */
const VARIANTS = new Map([
  ["multiedit", "edit"],
  ["notebookedit", "edit"],
  ["ls", "find"],
]);

/** Splits `Read, Bash(git log, git diff) Grep` at the commas and spaces outside brackets. */
export function splitNames(text: string): string[] {
  return text.match(/[^\s,(]+(\([^)]*\)?)?/g) ?? [];
}

/** A profile's `tools` and `disallowedTools` as Muster's tool names and deny rules. */
export function toolCeiling(
  listed: string[] | undefined,
  disallowed: string[],
  permissions: Parameters<typeof addRules>[0],
): Pick<Profile, "tools" | "permissions"> {
  const barred = disallowed.filter((entry) => !VARIANTS.has(entry.toLowerCase()));
  const names = listed?.includes("*") ? undefined : listed?.map((entry) => toolName(entry.replace(/\s*\(.*/s, "")));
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
