import stringWidth from "string-width";
import { disarm, type Line, type Span, spansOf } from "./line.js";

/** It has no width itself, but makes the character before it an emoji of two columns. */
const EMOJI_FORM = "\ufe0f";

/** Breaks a line at the edge of the screen and nowhere else, so that every space in a command stays. */
export function wrap(line: Line, columns: number): Span[][] {
  let row: Span[] = [];
  const rows = [row];
  let used = 0;
  for (const span of spansOf(line)) {
    const like = (text: string): Span => (typeof span === "string" ? text : { ...span, text });
    let piece = "";
    for (const char of disarm(typeof span === "string" ? span : span.text).replaceAll("\t", "\\t")) {
      const width = char <= "~" || char === EMOJI_FORM ? 1 : stringWidth(char);
      if (used + width > columns && char !== EMOJI_FORM) {
        row.push(like(piece));
        [row, piece, used] = [[], "", 0];
        rows.push(row);
      }
      piece += char;
      used += width;
    }
    row.push(like(piece));
  }
  return rows;
}
