// The entry point of the process that `--detach` leaves behind.
import { once } from "node:events";
import { createWriteStream, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { messageOf, Refusal } from "../../types/refusal.js";
import { type Cli, EXIT, interruptible, reportFault } from "../cli.js";
import { withMuster } from "../open.js";
import { type Output, outputTo } from "../terminal/output.js";
import type { BackgroundReply, BackgroundRequest } from "./detach.js";
import { removePidFile, writePidFile } from "./detach.js";
import { watchJob } from "./foreground.js";
import { type Begun, begin } from "./work.js";

const { env } = process;
const [{ flags, work, patient }] = (await once(process, "message")) as [BackgroundRequest];
const nowhere = outputTo(process.stdout, env);
const cli: Cli = { env, out: nowhere, err: nowhere, canAsk: false, program: "muster" };
let log: Output | undefined;

/** The job goes on even if the process that asked for it has gone. */
function tell(reply: BackgroundReply): Promise<unknown> {
  return new Promise((sent) => process.send?.(reply, sent));
}

async function leave(code: number): Promise<never> {
  await Promise.allSettled([log?.flush()]);
  process.exit(code);
}

async function fail(error: unknown): Promise<never> {
  if (log) return leave(reportFault(log, error));
  const message = messageOf(error);
  await tell(
    error instanceof Refusal
      ? { type: "refused", code: error.code, message, place: error.place }
      : { type: "failed", message },
  );
  return leave(EXIT.failed);
}

/** Removes the pid file before its last look, so that whoever resumes the job either is seen or finds no process. */
async function stay(logging: Cli, begun: Begun, folder: string, signal: AbortSignal): Promise<number> {
  const code = await watchJob(logging, begun, { json: flags.json, patient, signal });
  removePidFile(folder);
  const { endedAt, paused, seq } = await begun.job.status();
  if (signal.aborted || endedAt !== null || paused) return code;
  writePidFile(folder);
  await begun.job.resume();
  return stay(logging, { ...begun, after: seq }, folder, signal);
}

process.on("uncaughtException", fail);
await interruptible((signal) =>
  withMuster(cli, flags, async (muster) => {
    const begun = await begin(muster, work);
    const { id, folder, members } = await begun.job.status();
    if (begun.over) return tell({ type: "over", id }).then(() => EXIT.ok);

    const path = join(folder, "output.log");
    mkdirSync(folder, { recursive: true });
    log = outputTo(createWriteStream(path, { fd: openSync(path, "a", 0o600) }), env);
    writePidFile(folder);
    await tell({ type: "running", id, log: path, backend: members[0]?.backend ?? "in-process" });
    return stay({ ...cli, out: log, err: log }, begun, folder, signal);
  }),
).then(leave, fail);
