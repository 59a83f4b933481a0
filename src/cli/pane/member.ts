import type { Job } from "../../api.js";
import { openHost } from "../../open.js";
import { performHandedRuns } from "../../runtime/backends/handed-runs.js";
import type { Link, Orders } from "../../runtime/backends/link.js";
import { jobOf } from "../../runtime/job.js";
import type { JobEvent } from "../../types/event.js";
import { messageOf } from "../../types/refusal.js";
import { toned } from "../terminal/line.js";
import { eventLines } from "../views/event.js";
import { openScreen, type Screen } from "./screen.js";

/** Is a member's process until Muster dismisses it or dies, and then parks its run. */
export async function runMember({ options, jobId, member }: Orders, link: Link): Promise<void> {
  const host = await openHost(options);
  const job = jobOf(host, jobId);
  const warn = (error: unknown): void => screen.show([toned("bad", messageOf(error))]);
  const screen = openScreen(member, host.env, {
    onLine: (text) => job.send(member, text).catch(warn),
    interruptHint: `To stop this member: muster stop ${jobId} --task NAME. Closing the pane only restarts it.`,
  });
  const park = performHandedRuns(host, jobId, warn);
  const leaving = new AbortController();
  showTranscript(job, member, screen, leaving.signal).catch((error) => leaving.signal.aborted || warn(error));

  link.send(host.node);
  await link.next();
  leaving.abort();
  await park();
  await host.close();
}

async function showTranscript(job: Job, member: string, screen: Screen, signal: AbortSignal): Promise<void> {
  for await (const event of job.events({ follow: "end", signal })) {
    if (!concerns(event, member)) continue;
    // What a member says and is told is worth reading whole. Its calls and their results get a line each.
    const isProse = event.type === "step.reply" && event.parts.every(({ type }) => type !== "call");
    screen.show(eventLines(event, isProse || event.type === "step.input" ? "full" : "steps"));
  }
}

function concerns(event: JobEvent, member: string): boolean {
  if (event.type === "message.sent") return event.to === member;
  if ("member" in event) return event.member === member;
  return "task" in event ? event.task === member : event.type === "job.paused";
}
