import { fork } from "node:child_process";
import { type Place, Refusal } from "../../nouns/refusal.js";
import { type Cli, EXIT } from "../cli.js";
import { toned } from "../terminal/line.js";
import { suggestions } from "../views/next.js";
import type { RunningFlags } from "./flags.js";
import type { Work } from "./work.js";

export interface BackgroundRequest {
  flags: RunningFlags;
  work: Work;
}

export type BackgroundReply =
  | { type: "running"; id: string; log: string }
  | { type: "over"; id: string }
  | { type: "refused"; code: string; message: string; place?: Place }
  | { type: "failed"; message: string };

/** The background process begins the work itself, so that no step is started here only to be cut short. */
export async function runDetached(cli: Cli, flags: RunningFlags, work: Work): Promise<number> {
  const child = fork(new URL("./background.js", import.meta.url), {
    env: cli.env,
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const reply = await new Promise<BackgroundReply>((resolve, reject) => {
    child.once("message", resolve).once("error", reject);
    child.once("close", (code, signal) =>
      resolve({ type: "failed", message: `The background process ended early (${signal ?? `exit ${code}`}).` }),
    );
    child.send({ flags, work } satisfies BackgroundRequest);
  });
  child.unref();

  if (reply.type === "refused") throw new Refusal(reply.code, reply.message, reply.place);
  if (reply.type === "failed") throw new Error(reply.message);
  if (reply.type === "over") return (await import("./attend.js")).runHere(cli, flags, work);

  const { id, log } = reply;
  if (flags.json) cli.out.json({ id, pid: child.pid, log });
  else {
    cli.out.lines([
      ["Job ", toned("strong", id), ` runs in the background, as process ${child.pid}.`],
      `Its output goes to ${log}`,
      ...suggestions(cli.program, [
        [`status ${id}`, "where it stands, and whether it needs you"],
        [`logs ${id} --follow`, "watch it"],
        [`stop ${id}`, "cancel it"],
      ]),
    ]);
  }
  return EXIT.ok;
}
