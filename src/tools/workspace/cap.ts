export const MAX_LINES = 2000;
export const MAX_BYTES = 50 * 1024;
/** Of a line that is only quoted. */
export const MAX_COLUMNS = 400;

/** How many of these lines, from the first, fit in one result. */
export function fitting(lines: readonly string[]): number {
  let bytes = 0;
  const over = lines.findIndex((line, index) => {
    bytes += Buffer.byteLength(line);
    return index >= MAX_LINES || bytes > MAX_BYTES;
  });
  return over < 0 ? lines.length : over;
}

/** Each line keeps its line break. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function numbered(lines: readonly string[], first: number): string[] {
  return lines.map((line, index) => `${first + index}\t${line}`);
}

/** The text, and then any notes about it, set apart. */
export function withNotes(text: string, ...notes: string[]): string {
  if (notes.length === 0) return text;
  return `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${notes.map((note) => `[${note}]`).join("\n")}`;
}
