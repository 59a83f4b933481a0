import type { Writable } from "node:stream";
import type { Environment } from "../../types/json.js";
import { disarm, type Line, paint } from "./line.js";

export interface Output {
  readonly isTerminal: boolean;
  readonly colour: boolean;
  /** Aborted once the reader has gone, as after `| head`. Later writes are dropped. */
  readonly closed: AbortSignal;
  line(line: Line): void;
  lines(lines: readonly Line[]): void;
  /** One value on one line; indented for a terminal if `pretty`. */
  json(value: unknown, options?: { pretty?: boolean }): void;
  /** Unchanged. Only for text that is already safe, or that does not go to a terminal. */
  raw(text: string): void;
  /** Resolves when everything written has left the process. Rejects if a write failed, unless the reader left. */
  flush(): Promise<void>;
}

const READER_LEFT = ["EPIPE", "EIO", "ECONNRESET"];

export function outputTo(stream: Writable & { isTTY?: boolean }, env: Environment): Output {
  const isTerminal = stream.isTTY === true;
  const colour = isTerminal && !env.NO_COLOR && env.TERM !== "dumb";
  const closing = new AbortController();
  stream.on("error", (error) => closing.abort(error));

  function raw(text: string): void {
    if (!closing.signal.aborted) stream.write(text);
  }

  return {
    isTerminal,
    colour,
    closed: closing.signal,
    raw,
    line: (line) => raw(`${paint(line, colour)}\n`),
    lines: (lines) => raw(lines.map((line) => `${paint(line, colour)}\n`).join("")),
    json(value, { pretty = false } = {}) {
      const text = JSON.stringify(value, null, pretty && isTerminal ? 2 : 0);
      raw(`${text.split("\n").map(disarm).join("\n")}\n`);
    },
    async flush() {
      if (!closing.signal.aborted) {
        const error = await new Promise((written) => stream.write("", written));
        if (error) closing.abort(error);
      }
      const { aborted, reason } = closing.signal;
      if (aborted && !READER_LEFT.includes(reason.code)) throw reason;
    },
  };
}
