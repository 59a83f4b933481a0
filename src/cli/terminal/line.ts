import { stripVTControlCharacters } from "node:util";

export type Tone = "good" | "bad" | "warn" | "busy" | "dim" | "strong";
export type Span = string | { text: string; tone: Tone };
/** Views make lines, never escape sequences: `paint` is the one way to the terminal, and it disarms all text. */
export type Line = Span | Span[];

const CODES: Record<Tone, number> = { good: 32, bad: 31, warn: 33, busy: 36, dim: 2, strong: 1 };

/** Control characters but the tab, what reorders text, and the line separators of Unicode. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

export function toned(tone: Tone, text: string): Span {
  return { text, tone };
}

/** Spells out whatever a terminal would obey. The spelling is JSON's, so JSON keeps its value. */
export function disarm(text: string): string {
  return text.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function spansOf(line: Line): Span[] {
  return Array.isArray(line) ? line : [line];
}

export function paint(line: Line, colour: boolean): string {
  return spansOf(line)
    .map((span) => {
      if (typeof span === "string") return disarm(span);
      return colour ? `\x1b[${CODES[span.tone]}m${disarm(span.text)}\x1b[0m` : disarm(span.text);
    })
    .join("");
}

/** The start of a text, on one line. */
export function brief(text: string, most = 120): string {
  const chars = [
    ...stripVTControlCharacters(text.trimStart().slice(0, most * 8))
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return chars.length > most ? `${chars.slice(0, most - 1).join("")}…` : chars.join("");
}

/** A whole text, indented so that none of its lines can pass for one of Muster's own. */
export function block(text: string, indent = "  "): string[] {
  const lines = stripVTControlCharacters(text).trimEnd().split(/\r?\n/);
  return text.trim() ? lines.map((line) => indent + line) : [];
}
