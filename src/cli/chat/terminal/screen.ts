import { CURSOR_MARKER, type Terminal, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";

/** A terminal that knows these shows all that comes between them at once. */
const [BEGIN, END] = ["\x1b[?2026h", "\x1b[?2026l"];
const [CLEAR_LINE, CLEAR_BELOW] = ["\x1b[K", "\x1b[J"];

/**
 * Finished lines are written once, and are from then on the terminal's own. Only the few rows under them are drawn
 * again, so neither a long conversation nor a resize touches the scrollback.
 */
export class Screen {
  private rows: string[] = [];
  /** Where the cursor is among those rows. */
  private cursor = { row: 0, column: 0 };
  private drawnAt = 0;

  constructor(private readonly terminal: Terminal) {}

  /** The last column stays free, since a row that fills it wraps on some terminals. */
  get width(): number {
    return Math.max(8, this.terminal.columns - 1);
  }

  /** A row that has scrolled off could not be drawn again. */
  get height(): number {
    return Math.max(2, this.terminal.rows - 1);
  }

  draw(finished: string[], live: string[]): void {
    const { columns } = this.terminal;
    const isResized = columns !== this.drawnAt;
    const before = isResized || finished.length > 0 ? [] : this.rows;
    const marked = live.slice(-this.height);
    const row = marked.findIndex((line) => line.includes(CURSOR_MARKER));
    const rows = marked.map((line) => cutTo(line.replace(CURSOR_MARKER, "").trimEnd(), this.width));

    let text = up(isResized ? this.rowsAboveAt(columns) : this.cursor.row);
    if (before.length === 0) text += CLEAR_BELOW;
    text += finished.map((line) => `${line}\r\n`).join("");
    text += rows.map((line, index) => (line === before[index] ? "" : line + CLEAR_LINE)).join("\r\n");
    if (rows.length < before.length) text += `\r\n${CLEAR_BELOW}${up(1)}`;

    // An input method opens its window at the cursor, although the editor draws its own.
    const last = Math.max(0, rows.length - 1);
    const column = row < 0 ? 0 : visibleWidth(marked[row]?.split(CURSOR_MARKER)[0] ?? "");
    this.cursor = { row: row < 0 ? last : row, column };
    [this.rows, this.drawnAt] = [rows, columns];
    this.terminal.write(`${BEGIN}${text}${up(last - this.cursor.row)}\x1b[${column + 1}G${END}`);
  }

  /** For when something else has written to the terminal, or cleared it. */
  forget(): void {
    [this.rows, this.cursor] = [[], { row: 0, column: 0 }];
  }

  /** A terminal that gets narrower breaks the rows that no longer fit. */
  private rowsAboveAt(columns: number): number {
    const heights = this.rows
      .slice(0, this.cursor.row)
      .map((line) => Math.max(1, Math.ceil(visibleWidth(line) / columns)));
    return heights.reduce((sum, height) => sum + height, Math.floor(this.cursor.column / columns));
  }
}

function up(rows: number): string {
  return rows > 0 ? `\x1b[${rows}A\r` : "\r";
}

function cutTo(line: string, width: number): string {
  const spaced = line.replaceAll("\t", "   ");
  return visibleWidth(spaced) > width ? truncateToWidth(spaced, width, "…") : spaced;
}
