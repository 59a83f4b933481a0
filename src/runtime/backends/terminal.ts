import { execFile } from "node:child_process";
import type { MusterOptions } from "../../api.js";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import type { Backend } from "../../types/status.js";
import { findProgram } from "../../workspace/process.js";
import type { Context } from "../context.js";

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

/** Functions cannot be passed to another process. */
export function needsThisProcess({ tools = {}, model }: MusterOptions): boolean {
  return Object.keys(tools).length > 0 || typeof model === "object";
}

/** The backend that a job gets. One that was asked for by name and cannot be had is refused. */
export function chooseBackend({ env, options }: Context, asked: Backend | "auto" = "in-process"): Backend {
  const isInTerminal = asked === "auto" && (env.TMUX ? "tmux" : env.ITERM_SESSION_ID && "iterm2");
  const backend = asked === "auto" ? isInTerminal || "in-process" : asked;
  const obstacle = backend === "in-process" ? null : obstacleTo(backend, env, options);
  if (!obstacle) return backend;
  if (asked === "auto") return "in-process";
  throw new Refusal("no_backend", `Members cannot run in ${backend}. ${obstacle}, or use the backend in-process.`);
}

function obstacleTo(backend: Backend, env: Environment, options: MusterOptions): string | null {
  if (needsThisProcess(options)) return "Your own tools and model objects exist only in this process. Do without them";
  if (backend === "tmux")
    return findProgram("tmux", env, "/") ? null : "It is not installed. Install tmux 3.0 or later";
  if (!env.ITERM_SESSION_ID) return "This terminal is not iTerm2. Start Muster there";
  return findProgram("it2", env, "/") ? null : "That needs it2. Run `pip install it2` and enable iTerm2's Python API";
}
