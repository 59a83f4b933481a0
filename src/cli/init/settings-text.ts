import { isDeepStrictEqual } from "node:util";
import { parseYaml } from "../../config/yaml.js";

// The text of muster.yaml is only ever added to, so that its comments and layout stay.

const PLAIN = /^[\w.][\w ./=-]*(:[\w./=-][\w ./=-]*)*$/;

export function checksBlock(commands: string[]): string[] {
  const items = commands.map((command) => `  - ${PLAIN.test(command) ? command : JSON.stringify(command)}`);
  return ["# These must pass before a change is accepted.", "checks:", ...items];
}

/** What the text of a settings file sets. It has been validated. */
export function settingsIn(text: string): Record<string, unknown> {
  return (parseYaml(text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), "muster.yaml") ?? {}) as Record<
    string,
    unknown
  >;
}

/** `text` with the checks at its end, or `null` if that would change what the rest of it means. */
export function withChecks(text: string, commands: string[]): string | null {
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  const gap = text.trim() === "" ? "" : end.repeat(/\n$/.test(text) ? 1 : 2);
  const result = text + gap + checksBlock(commands).join(end) + end;
  try {
    return isDeepStrictEqual(settingsIn(result), { ...settingsIn(text), checks: commands }) ? result : null;
  } catch {
    return null;
  }
}
