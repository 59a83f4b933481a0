import stringWidth from "string-width";
import { type Line, paint, type Span, spansOf } from "./line.js";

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
