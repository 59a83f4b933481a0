import { Refusal } from "../../types/refusal.js";
import { literally, MASK } from "../../types/text.js";
import type { Scope } from "../../workspace/paths.js";

// A model reads a file with its secrets masked. What it writes back must not put the mask in their place.

/** Where a mask stands: what comes before it on its line, and the line above. */
interface Place {
  before: string;
  above: string;
}

/** A file's text as `read` shows it, which is line by line. */
export function masked(text: string, { redact }: Scope): string {
  if (!redact || redact(text) === text) return text;
  return text.replace(/[^\n]+/g, (line) => redact(line));
}

/** `content`, which is to replace `original`, with the secrets that its masks stand for. */
export function unmaskFile(content: string, original: string, scope: Scope): string {
  const shown = content.includes(MASK) ? masked(original, scope) : original;
  return shown === original ? content : carryOver(content, shown, valuesBehind(shown, original));
}

/** The two texts of an edit of `original`, with the secrets that their masks stand for. */
export function unmaskEdit(oldText: string, newText: string, original: string, scope: Scope): [string, string] {
  const shown = oldText.includes(MASK) ? masked(original, scope) : original;
  if (shown === original) return [oldText, newText];
  const all = valuesBehind(shown, original);
  const [values, ...others] = [...shown.matchAll(new RegExp(literally(oldText), "g"))].map(({ index }) => {
    const first = countIn(shown.slice(0, index));
    return all.slice(first, first + countIn(oldText));
  });
  if (!values) return [oldText, newText];
  if (others.some((other) => filled(oldText, other) !== filled(oldText, values))) {
    const message = `old_text fits several places, where ${MASK} hides different secrets. Add lines to make it unique.`;
    throw new Refusal("many_matches", message);
  }
  return [filled(oldText, values), carryOver(newText, oldText, values)];
}

/** Gives each mask in `text` the value that was hidden after the same words in `shown`. Any other mask is plain text. */
function carryOver(text: string, shown: string, values: string[]): string {
  const had = placesIn(shown).map((place, index) => ({ ...place, value: values[index] ?? MASK }));
  const places = placesIn(text);
  const found = places.map((place) => {
    const old = had.filter(({ before }) => before === place.before);
    if (new Set(old.map(({ value }) => value)).size <= 1) return old[0]?.value;
    // Secrets after the same words are told apart by their order.
    const alike = places.filter(({ before }) => before === place.before);
    const isSame = alike.length === old.length && alike.every(({ above }, index) => above === old[index]?.above);
    return isSame ? old[alike.indexOf(place)]?.value : undefined;
  });
  if (found.includes(undefined) && values.some((value) => value !== MASK && !found.includes(value))) {
    throw new Refusal(
      "masked_secret",
      `${MASK} hides a secret in this file, and it is unclear where that belongs now. Nothing was changed. ` +
        `Keep what stands before each ${MASK} as it is, or edit a passage that has none.`,
    );
  }
  return filled(text, found);
}

function valuesBehind(shown: string, original: string): string[] {
  const lines = original.split("\n");
  return shown.split("\n").flatMap((line, index) => {
    if (!line.includes(MASK)) return [];
    const pattern = new RegExp(`^${line.split(MASK).map(literally).join("(.+?)")}$`, "s");
    return pattern.exec(lines[index] ?? "")?.slice(1) ?? [];
  });
}

function placesIn(text: string): Place[] {
  return text.split("\n").flatMap((line, index, lines) =>
    [...line.matchAll(new RegExp(literally(MASK), "g"))].map((match) => ({
      before: line.slice(0, match.index).trim(),
      above: lines[index - 1]?.trim() ?? "",
    })),
  );
}

function countIn(text: string): number {
  return text.split(MASK).length - 1;
}

function filled(text: string, values: (string | undefined)[]): string {
  let next = 0;
  return text.replaceAll(MASK, () => values[next++] ?? MASK);
}
