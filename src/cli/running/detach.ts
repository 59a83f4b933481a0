import { fork } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { howToAttach } from "../../runtime/backends/tmux.js";
import type { Environment } from "../../types/json.js";
import { type Place, Refusal } from "../../types/refusal.js";
import type { Backend } from "../../types/status.js";
import { identify, isAlive } from "../../workspace/process.js";
import { type Cli, EXIT } from "../cli.js";
import { toned } from "../terminal/line.js";
import { suggestions } from "../views/next.js";
import type { RunningFlags, Work } from "./work.js";

export interface BackgroundRequest {
  flags: RunningFlags;
  work: Work;
  /** Whether to stay through a pause, for an answer from another terminal. */
  patient: boolean;
}

type Started = { type: "running"; id: string; log: string; backend: Backend } | { type: "over"; id: string };

export type BackgroundReply =
  Started | { type: "refused"; code: string; message: string; place?: Place } | { type: "failed"; message: string };

/** The background process begins the work itself, so that no step is started here only to be cut short. */
export async function startBackground(
  env: Environment,
  request: BackgroundRequest,
): Promise<Started & { pid?: number }> {
  const child = fork(new URL("./background.js", import.meta.url), {
    env,
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const reply = await new Promise<BackgroundReply>((resolve, reject) => {
    child.once("message", resolve).on("error", reject);
    child.once("close", (code, signal) =>
      resolve({ type: "failed", message: `The background process ended early (${signal ?? `exit ${code}`}).` }),
    );
    child.send(request);
  });
  if (child.connected) child.disconnect();
  child.unref();

  if (reply.type === "refused") throw new Refusal(reply.code, reply.message, reply.place);
  if (reply.type === "failed") throw new Error(reply.message);
  return { ...reply, pid: child.pid };
}

export async function runDetached(cli: Cli, flags: RunningFlags, work: Work): Promise<number> {
  const reply = await startBackground(cli.env, { flags, work, patient: true });
  if (reply.type === "over") return (await import("./foreground.js")).runInForeground(cli, flags, work);

  const { id, pid, log, backend } = reply;
  if (flags.json) cli.out.json({ id, pid, log });
  else {
    cli.out.lines([
      ["Job ", toned("strong", id), ` runs in the background, as process ${pid}.`],
      `Its output goes to ${log}`,
      ...(backend === "tmux" && !cli.env.TMUX ? [howToAttach(id)] : []),
      ...suggestions(cli.program, [
        [`status ${id}`, "where it stands, and whether it needs you"],
        [`logs ${id} --follow`, "watch it"],
        [`stop ${id}`, "cancel it"],
      ]),
    ]);
  }
  return EXIT.ok;
}

/** Names the background process that runs a job. It is only a hint: a second process does no harm. */
const PID_FILE = "background.json";

export function writePidFile(folder: string): void {
  writeFileSync(join(folder, PID_FILE), JSON.stringify(identify(process.pid)));
}

export function removePidFile(folder: string): void {
  rmSync(join(folder, PID_FILE), { force: true });
}

export function hasLiveProcess(folder: string): boolean {
  try {
    return isAlive(JSON.parse(readFileSync(join(folder, PID_FILE), "utf8")));
  } catch {
    return false;
  }
}
