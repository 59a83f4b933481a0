import { clearScreenDown, createInterface, cursorTo, moveCursor } from "node:readline";
import type { Environment } from "../../types/json.js";
import { disarm, type Line, toned } from "../terminal/line.js";
import { outputTo } from "../terminal/output.js";

export interface Screen {
  show(lines: Line[]): void;
}

interface Keyboard {
  onLine(text: string): unknown;
  /** What Ctrl-C shows. */
  interruptHint: string;
}

/** A titled pane that scrolls above a line to type on. */
export function openScreen(title: string, env: Environment, { onLine, interruptHint }: Keyboard): Screen {
  const { stdin, stdout } = process;
  const out = outputTo(stdout, env);
  const prompt = createInterface({ input: stdin, output: stdout, prompt: `${disarm(title)}> ` });
  let isOpen = true;

  function show(lines: Line[]): void {
    if (lines.length === 0) return;
    const { rows } = prompt.getCursorPos();
    moveCursor(stdout, 0, -rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    out.lines(lines);
    // The prompt is drawn again from as many rows up as it had.
    out.raw("\n".repeat(rows));
    if (isOpen) prompt.prompt(true);
  }

  prompt
    .on("line", (text) => {
      if (text.trim()) onLine(text);
      prompt.prompt();
    })
    .on("SIGINT", () => show([toned("dim", interruptHint)]))
    // Suspended, the member would only lose its lease.
    .on("SIGTSTP", () => {})
    .on("error", () => {})
    .on("close", () => {
      isOpen = false;
    });
  out.raw(`\x1b]0;${disarm(title)}\x07`);
  show([toned("dim", `What you type here is sent to ${title}.`)]);
  return { show };
}
