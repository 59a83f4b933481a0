import { approvalNamed } from "../../kernel/commands/approvals.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { needsClient, tellNews, toldSoFar } from "../../protocols/client/report.js";
import { followEvents } from "../../runtime/job.js";
import type { JobEvent } from "../../types/event.js";
import { paint } from "../terminal/line.js";
import { eventLines } from "../views/event.js";
import type { ClientJobs } from "./jobs.js";

/** How often a wait makes sure that the job has a process. */
const CHECK_MS = 1000;
/** Clients time a call out unless they hear of progress. */
const QUIET_MS = 10_000;

export interface Caller {
  /** Aborted when the client stops waiting. */
  signal: AbortSignal;
  progress(message: string): void;
}

/** Blocks on the job's events until there is something for its lead, and tells of it. */
export async function waitForNews(jobs: ClientJobs, id: string, caller: Caller, seconds?: number): Promise<string> {
  const { host } = jobs;
  const [stopped, patience] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([caller.signal, stopped.signal, patience.signal]);
  const timers = [
    setInterval(() => jobs.keepGoing(id).catch((error) => stopped.abort(error)), CHECK_MS),
    setInterval(() => caller.progress("The team is at work."), QUIET_MS),
    seconds && setTimeout(() => patience.abort(), seconds * 1000),
  ];
  try {
    const after = await host.kernel.query(id, async (tx) =>
      (await needsClient(tx)) ? null : (await toldSoFar(tx)).seq,
    );
    for await (const event of after === null ? [] : followEvents(host, id, { after, follow: "end", signal })) {
      if (MAY_BE_NEWS.has(event.type) && (await host.kernel.query(id, (tx) => isNews(tx, event)))) break;
      const [line] = event.type === "task.moved" ? eventLines(event, "progress") : [];
      if (line) caller.progress(paint(line, false));
    }
  } catch (error) {
    if (!patience.signal.aborted) throw error;
  } finally {
    for (const timer of timers) clearTimeout(timer);
  }
  // News that nobody is listening for any more stays news.
  caller.signal.throwIfAborted();
  const news = await host.kernel.command(id, tellNews);
  // The next wait reports a process that cannot be started. This one must not lose its news to that.
  await jobs.keepGoing(id).catch(() => {});
  return news;
}

const MAY_BE_NEWS = new Set<JobEvent["type"]>(["message.sent", "approval.requested", "job.paused"]);

/** An event may have been overtaken by the time that it is read. */
async function isNews(tx: JobTransaction, event: JobEvent): Promise<boolean> {
  if (await needsClient(tx)) return true;
  if (event.type === "approval.requested") return (await approvalNamed(tx, event.id)).status === "pending";
  return event.type === "job.paused" && tx.job.paused !== null && tx.job.paused.kind !== "approval";
}
