import { execFile } from "node:child_process";
import type { Environment } from "../../types/json.js";

const PATIENCE_MS = 30_000;

/** A terminal that can show one job's processes in panes. It is asked for one pane at a time. */
export interface Terminal {
  open(command: string[]): Promise<Pane>;
}

export interface Pane {
  /** How to get to see it, if it has opened where the person is not looking. */
  directions?: string;
  /** Removes what is left of it once its process has ended. */
  close?(): Promise<unknown>;
}

/** Calls a terminal's command-line tool. A failure is worded by the tool itself. */
export function toolOf(program: string, env: Environment): (...args: string[]) => Promise<string> {
  return (...args) =>
    new Promise((resolve, reject) => {
      execFile(program, args, { env, timeout: PATIENCE_MS }, (error, stdout, stderr) => {
        if (!error) return resolve(stdout.trim());
        const why = error.code === "ENOENT" ? "it is not installed" : stderr.trim() || "it gave no answer";
        reject(new Error(`${program}: ${why}`));
      });
    });
}
