import { existsSync } from "node:fs";
import type { Job } from "../../api.js";
import type { JobEvent } from "../../types/event.js";
import { type Diff, isAtRest, type JobStatus } from "../../types/status.js";
import { isFinished } from "../../types/task.js";
import { type Cli, EXIT, interruptible } from "../cli.js";
import { withMuster } from "../open.js";
import { eventLines } from "../views/event.js";
import { nextLines, parkedLines, unwatchedLines } from "../views/next.js";
import { pullLines } from "../views/pull-request.js";
import { closingLines } from "../views/status.js";
import type { RunningFlags } from "./work.js";
import { type Begun, begin, type Work } from "./work.js";

/** Runs a job in this process until it ends, needs a person who is not there, or is interrupted. Gives the exit code. */
export function runInForeground(cli: Cli, flags: RunningFlags, work: Work): Promise<number> {
  return interruptible((signal) =>
    withMuster(cli, flags, async (muster) => watchJob(cli, await begin(muster, work), { ...flags, signal })),
  );
}

interface WatchOptions {
  json?: boolean;
  server?: string;
  /** Whether to stay through a pause, for an answer from elsewhere. */
  patient?: boolean;
  signal: AbortSignal;
}

export async function watchJob(cli: Cli, begun: Begun, options: WatchOptions): Promise<number> {
  const { job } = begun;
  const { json, signal } = options;
  try {
    await show(cli, begun, options);
  } catch (error) {
    if (!signal.aborted) throw error;
  }

  const status = await job.status();
  const notes = json ? cli.err : cli.out;
  if (signal.aborted && (!isFinished(status.status) || (status.publishing && !isAtRest(status)))) {
    notes.lines((options.server ? unwatchedLines : parkedLines)(status, cli.program));
    return signal.reason;
  }
  const code = exitCodeOf(status, begun);
  if (json && code === EXIT.ok) return code;
  // Where no turn has run, the person knows the job's result already.
  const isOnlyPull = begun.publishes && status.endedAt !== null && status.endedAt === begun.before?.endedAt;
  if (isOnlyPull) notes.lines([...pullLines(status), ...nextLines(status, false, cli.program)]);
  else notes.lines(closingLines(status, await diffOf(job, status), cli.program));
  return code;
}

async function show(cli: Cli, { job, after, over }: Begun, { json, patient, signal }: WatchOptions): Promise<void> {
  if (over) {
    if (json) cli.out.json(await lastEnding(job));
    return;
  }
  if (!json && cli.out.isTerminal && !cli.env.CI && cli.env.TERM !== "dumb") {
    const { showLive } = await import("../live/show.js");
    return showLive(cli, job, after, signal);
  }
  for await (const event of job.events({ after, follow: patient ? "end" : true, signal })) {
    if (json) cli.out.json(event);
    else cli.out.lines(eventLines(event, "progress"));
  }
}

async function lastEnding(job: Job): Promise<JobEvent | null> {
  let ending: JobEvent | null = null;
  for await (const event of job.events({ follow: false })) if (event.type === "job.finished") ending = event;
  return ending;
}

function exitCodeOf({ status, pullRequest, publishing }: JobStatus, { publishes, before }: Begun): number {
  if (!isFinished(status) || publishing?.state === "stopped") return EXIT.paused;
  const isThisWork = publishes || pullRequest?.number !== before?.pullRequest?.number;
  if (isThisWork && pullRequest && pullRequest.state !== "open")
    return pullRequest.state === "merged" ? EXIT.ok : EXIT.failed;
  return status === "completed" ? EXIT.ok : EXIT.failed;
}

/** The closing lines matter most when the project's folder is gone, and git can say nothing. */
async function diffOf(job: Job, { dir }: JobStatus): Promise<Diff> {
  return job.diff().catch((error) => {
    if (existsSync(dir)) throw error;
    return { paths: [], patch: "" };
  });
}
