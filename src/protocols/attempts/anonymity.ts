import { BUILT_IN_PROFILES } from "../../config/defaults.js";
import type { Profile } from "../../types/profile.js";
import { literally } from "../../types/text.js";

// Nothing that the host writes for the reviewer names a contender. An agent may sign its work, though.

const HIDDEN = "[contender]";
/** What outside agents call themselves, besides the runner's name. */
const TITLES: Record<string, string[]> = { claude: ["Claude Code"], codex: [], opencode: [], gemini: ["Gemini CLI"] };

/** The words that would give a contender away. */
export function namesOf({ name, runner = "model", model = "" }: Profile): string[] {
  const titles = TITLES[runner];
  const isOwn = !BUILT_IN_PROFILES.some((each) => each.name === name);
  return [model, model.split("/").at(-1) ?? "", ...(titles ? [runner, ...titles] : []), ...(isOwn ? [name] : [])];
}

/** What a patch shows of the project as it was: none of it is the attempt's own writing. */
export function linesBefore(patch: string): string {
  return patch
    .split("\n")
    .filter((line) => /^([ -]|@@)/.test(line))
    .join("\n");
}

/** A function that hides the names in a text. One that `known` holds is a word of the project's, and stays. */
export function withoutNames(names: string[], known: string): (text: string) => string {
  const asWord = (source: string): RegExp => new RegExp(`(?<![\\p{L}\\p{N}])(?:${source})(?![\\p{L}\\p{N}])`, "giu");
  const telling = names.filter((name) => name.length > 2 && !asWord(literally(name)).test(known));
  if (telling.length === 0) return String;
  const any = asWord(
    telling
      .sort((left, right) => right.length - left.length)
      .map(literally)
      .join("|"),
  );
  return (text) => text.replace(any, HIDDEN);
}
