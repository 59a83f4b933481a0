import stringWidth from "string-width";
import { disarm, type Line, paint, type Span, spansOf } from "./line.js";

/** ASCII and the views' own marks. Measuring any other character first compiles a pattern of every emoji. */
const NARROW = /^[ -~‖…↻○●✓✗]*$/;

const widthOf = (text: string): number => (NARROW.test(text) ? text.length : stringWidth(text));

/** Aligns cells in columns. Empty cells at the end of a row leave no padding behind. */
export function table(rows: readonly Line[][], indent = ""): Line[] {
  const sizes = rows.map((row) => row.map((cell) => widthOf(paint(cell, false))));
  const widths: number[] = [];
  for (const row of sizes) for (const [at, size] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, size);

  return rows.map((row, index) => {
    const own = sizes[index] ?? [];
    const last = own.findLastIndex((size) => size > 0);
    const cells = row.slice(0, last + 1).flatMap((cell, at): Span[] => {
      const gap = at === last ? 0 : (widths[at] ?? 0) - (own[at] ?? 0) + 2;
      return [...spansOf(cell), " ".repeat(gap)];
    });
    return [indent, ...cells];
  });
}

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
