import type { CommandArgument, WordPart } from "unbash";

/** Stands for whatever only the running shell will know: a variable, a substitution, a glob. No command holds a NUL. */
export const HOLE = "\0";

export function isKnown(text: string): boolean {
  return !text.includes(HOLE);
}

/** A word as the program will get it, without its quotes. */
export function textOf(word: CommandArgument): string {
  if (word.type === "Assignment") return `${word.name}=${word.value.type === "Word" ? textOf(word.value) : HOLE}`;
  return word.parts ? textOfParts(word.parts) : word.value;
}

export function textOfParts(parts: readonly WordPart[]): string {
  return parts.map(textOfPart).join("");
}

function textOfPart(part: WordPart): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return textOfParts(part.parts);
    default:
      return HOLE;
  }
}

/** `/bin/RM` is `rm`: macOS finds programs in any letter case. */
export function programOf(word: string): string {
  return word.slice(word.lastIndexOf("/") + 1).toLowerCase();
}

/** For a message. */
export function shown(words: readonly string[]): string {
  const text = words.join(" ").replaceAll(HOLE, "…");
  return text.length > 120 ? `${text.slice(0, 120)}…` : text;
}
