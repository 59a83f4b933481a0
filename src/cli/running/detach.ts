import { fork } from "node:child_process";
import { howToAttach } from "../../runtime/backends/tmux.js";
import type { Environment } from "../../types/json.js";
import { type Place, Refusal } from "../../types/refusal.js";
import type { Backend } from "../../types/status.js";
import { type Cli, EXIT } from "../cli.js";
import { toned } from "../terminal/line.js";
import { suggestions } from "../views/next.js";
import type { RunningFlags } from "./flags.js";
import type { Work } from "./work.js";

export interface BackgroundRequest {
  flags: RunningFlags;
  work: Work;
  /** Whether to stay through a pause, for an answer from another terminal. */
  patient: boolean;
}

type Begun = { type: "running"; id: string; log: string; backend: Backend } | { type: "over"; id: string };

export type BackgroundReply =
  Begun | { type: "refused"; code: string; message: string; place?: Place } | { type: "failed"; message: string };

/** The background process begins the work itself, so that no step is started here only to be cut short. */
export async function startBackground(env: Environment, request: BackgroundRequest): Promise<Begun & { pid?: number }> {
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
