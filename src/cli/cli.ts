import type { Environment } from "../types/json.js";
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
