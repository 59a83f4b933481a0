import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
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

/** How often a server is asked whether it has opened a pull request. */
const OPENING_MS = 500;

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
  const leaving = new AbortController();
  const shown = AbortSignal.any([signal, leaving.signal]);
  let isOpened = false;
  // A server watches every pull request, also for someone who has only asked to have it opened.
  if (options.server && begun.publishes && begun.watches === false) {
    untilWatched(job, shown).then(
      () => {
        isOpened = true;
        leaving.abort();
      },
      () => {},
    );
  }
  try {
    await show(cli, begun, { ...options, signal: shown }, () => isOpened);
  } catch (error) {
    if (!shown.aborted) throw error;
  } finally {
    leaving.abort();
  }

  const status = await job.status();
  const notes = json ? cli.err : cli.out;
  if (signal.aborted && (!isFinished(status.status) || (status.publishing && !isAtRest(status)))) {
    notes.lines((options.server ? unwatchedLines : parkedLines)(status, cli.program));
    return signal.reason;
  }
  const code = isOpened ? EXIT.ok : exitCodeOf(status, begun);
  if (json && code === EXIT.ok) return code;
  // Where no turn has run, the person knows the job's result already.
  const isOnlyPull = begun.publishes && status.endedAt !== null && status.endedAt === begun.before?.endedAt;
  if (isOnlyPull) notes.lines([...pullLines(status), ...nextLines(status, false, cli.program)]);
  else notes.lines(closingLines(status, await diffOf(job, status), cli.program));
  return code;
}

async function untilWatched(job: Job, signal: AbortSignal): Promise<void> {
  const isWatched = ({ publishing }: JobStatus): boolean => publishing?.state === "watching";
  // Following the events reports whatever keeps the server from answering.
  while (!(await job.status().then(isWatched, () => false))) await sleep(OPENING_MS, undefined, { signal });
}

/** `isDone`: the signal means that the work is done, so the events up to now still belong to it. */
async function show(
  cli: Cli,
  { job, after, over }: Begun,
  { json, patient, signal }: WatchOptions,
  isDone: () => boolean,
): Promise<void> {
  if (over) {
    if (json) cli.out.json(await lastEnding(job));
    return;
  }
  if (!json && cli.out.isTerminal && !cli.env.CI && cli.env.TERM !== "dumb") {
    const { showLive } = await import("../live/show.js");
    return showLive(cli, job, after, signal);
  }
  let seen = after;
  async function print(events: AsyncIterable<JobEvent>): Promise<void> {
    for await (const event of events) {
      seen = event.seq;
      if (json) cli.out.json(event);
      else cli.out.lines(eventLines(event, "progress"));
    }
  }
  await print(job.events({ after, follow: patient ? "end" : true, signal })).catch((error) => {
    if (!isDone()) throw error;
    return print(job.events({ after: seen, follow: false }));
  });
}

async function lastEnding(job: Job): Promise<JobEvent | null> {
  let ending: JobEvent | null = null;
  for await (const event of job.events({ follow: false })) if (event.type === "job.finished") ending = event;
  return ending;
}

function exitCodeOf({ status, pullRequest, publishing }: JobStatus, { publishes, watches, before }: Begun): number {
  if (!isFinished(status) || publishing?.state === "stopped") return EXIT.paused;
  const isThisWork = publishes || pullRequest?.number !== before?.pullRequest?.number;
  if (isThisWork && pullRequest && pullRequest.state !== "open")
    return pullRequest.state === "merged" ? EXIT.ok : EXIT.failed;
  // Someone has ended the watch, and a script must not take that for a merge.
  if (watches && pullRequest?.state === "open") return EXIT.failed;
  return status === "completed" ? EXIT.ok : EXIT.failed;
}

/** The closing lines matter most when the project's folder is gone, and git can say nothing. */
async function diffOf(job: Job, { dir }: JobStatus): Promise<Diff> {
  return job.diff().catch((error) => {
    if (existsSync(dir)) throw error;
    return { paths: [], patch: "" };
  });
}
