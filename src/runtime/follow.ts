import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../api.js";
import { eventsAfter } from "../kernel/queries/log.js";
import type { JobRow } from "../store/schema.js";
import type { JobEvent } from "../types/event.js";
import type { Context } from "./context.js";

const PAGE = 500;
/** A follower reads at most this often, so that it costs a busy job little. */
const GAP_MS = 10;
/** Hints may be lost, so a follower also looks by itself. */
const POLL_MS = 1000;

type Matters = (job: Readonly<JobRow>) => boolean;

/** Yields at once, and then whenever the job may have changed in a way that `matters`. */
async function* changes(context: Context, jobId: string, matters: Matters, signal?: AbortSignal): AsyncGenerator<void> {
  const { kernel, closed } = context;
  let wake = (): void => {};
  const alert = (): void => wake();
  const poll = setInterval(alert, POLL_MS);
  const stops = [
    kernel.onCommit(({ job }) => job.id === jobId && matters(job) && alert()),
    kernel.store.listen((id = jobId) => id === jobId && alert()),
  ];
  for (const each of [signal, closed]) each?.addEventListener("abort", alert);
  try {
    for (;;) {
      for (const each of [signal, closed]) each?.throwIfAborted();
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      yield;
      await woken;
    }
  } finally {
    clearInterval(poll);
    for (const stop of stops) stop();
    for (const each of [signal, closed]) each?.removeEventListener("abort", alert);
  }
}

export async function* followEvents(
  context: Context,
  jobId: string,
  options: Parameters<Job["events"]>[0] = {},
): AsyncGenerator<JobEvent> {
  const { follow = true, signal } = options;
  let { after = 0 } = options;
  for await (const _ of changes(context, jobId, () => true, signal)) {
    for (let more = true; more; ) {
      signal?.throwIfAborted();
      const { job, page } = await context.kernel.query(jobId, async (tx) => ({
        job: tx.job,
        page: tx.job.seq > after ? await eventsAfter(tx, after, PAGE) : [],
      }));
      yield* page;
      after = page.at(-1)?.seq ?? after;
      more = after < job.seq;
      if (!more && (!follow || job.endedAt !== null || (follow === true && job.paused))) return;
    }
    await sleep(GAP_MS);
  }
}

/** Resolves once the job is as `holds` says. */
export async function until(context: Context, jobId: string, holds: Matters, signal?: AbortSignal): Promise<void> {
  for await (const _ of changes(context, jobId, holds, signal)) {
    if (await context.kernel.query(jobId, async ({ job }) => holds(job))) return;
  }
}
