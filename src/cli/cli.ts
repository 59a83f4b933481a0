import { EventEmitter } from "node:events";
import { constants } from "node:os";
import type { Environment } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { toned } from "./terminal/line.js";
import type { Output } from "./terminal/output.js";

/** What a command gets from the process that it runs in. */
export interface Cli {
  env: Environment;
  out: Output;
  err: Output;
  /** Whether a person is at the keyboard. */
  canAsk: boolean;
  /** What the commands that a view suggests start with; `null` to suggest none. */
  program: string | null;
}

export const EXIT = { ok: 0, failed: 1, refused: 2, paused: 3 } as const;

/** Ends a command that a signal could not stop in its usual way. */
export class Interrupted extends Error {
  constructor(
    readonly exitCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Prints what went wrong and gives the exit code. Only a fault of Muster's own shows a stack trace. */
export function reportFault(err: Output, error: unknown): number {
  if (error instanceof Interrupted) {
    err.line(error.message);
    return error.exitCode;
  }
  const expected = error instanceof Refusal || (error instanceof Error && "syscall" in error);
  const text = !expected && error instanceof Error && error.stack ? error.stack : messageOf(error);
  const [first = "", ...rest] = text.split("\n");
  err.lines([[toned("bad", "error: "), first], ...rest]);
  return error instanceof Refusal ? EXIT.refused : EXIT.failed;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const interrupts = new EventEmitter();

/** Hears the exit code of each signal that `interruptible` takes. Returns a function that stops it. */
export function onInterrupt(listener: (exitCode: number) => void): () => void {
  interrupts.on("signal", listener);
  return () => interrupts.off("signal", listener);
}

/**
 * Runs `use` with a signal whose reason is the exit code that the shell expects. Asking twice exits at once,
 * which is no worse than any other crash.
 */
export async function interruptible<T>(use: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let firstAt = 0;

  function interrupt(name: (typeof SIGNALS)[number]): void {
    const code = 128 + constants.signals[name];
    // One Ctrl-C arrives twice when a wrapper such as npm passes on what the terminal already sent.
    if (controller.signal.aborted && Date.now() - firstAt > 500) process.exit(code);
    firstAt ||= Date.now();
    controller.abort(code);
    interrupts.emit("signal", code);
  }

  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await use(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
