import { clearScreenDown, createInterface, cursorTo, moveCursor } from "node:readline";
import type { Job } from "../../api.js";
import { openHost } from "../../open.js";
import type { Link, Orders } from "../../runtime/backends/link.js";
import { executeHandedRuns } from "../../runtime/backends/pane-runs.js";
import { jobOf } from "../../runtime/job.js";
import type { JobEvent } from "../../types/event.js";
import type { Environment } from "../../types/json.js";
import { messageOf } from "../../types/refusal.js";
import { disarm, type Line, toned } from "../terminal/line.js";
import { outputTo } from "../terminal/output.js";
import { eventLines } from "../views/event.js";

/** Is a member's process until Muster dismisses it or dies, and then parks its run. */
export async function runMember({ options, jobId, member }: Orders, link: Link): Promise<void> {
  const host = await openHost(options);
  const job = jobOf(host, jobId);
  const warn = (error: unknown): void => screen.show([toned("bad", messageOf(error))]);
  const screen = openScreen(member, host.env, {
    onLine: (text) => job.send(member, text).catch(warn),
    interruptHint: `To stop this member: muster stop ${jobId} --task NAME. Closing the pane only restarts it.`,
  });
  const park = executeHandedRuns(host, jobId, warn);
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

export interface Screen {
  show(lines: Line[]): void;
}

interface Keyboard {
  onLine(text: string): unknown;
  /** What Ctrl-C shows. */
  interruptHint: string;
}

/** A titled pane that scrolls above a line to type on. */
function openScreen(title: string, env: Environment, { onLine, interruptHint }: Keyboard): Screen {
  const { stdin, stdout } = process;
  const out = outputTo(stdout, env);
  const prompt = createInterface({ input: stdin, output: stdout, prompt: `${disarm(title)}> ` });
  let isOpen = true;

  function show(lines: Line[]): void {
    if (lines.length === 0) return;
    const { rows } = prompt.getCursorPos();
    moveCursor(stdout, 0, -rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    out.lines(lines);
    // The prompt is drawn again from as many rows up as it had.
    out.raw("\n".repeat(rows));
    if (isOpen) prompt.prompt(true);
  }

  prompt
    .on("line", (text) => {
      if (text.trim()) onLine(text);
      prompt.prompt();
    })
    .on("SIGINT", () => show([toned("dim", interruptHint)]))
    // Suspended, the member would only lose its lease.
    .on("SIGTSTP", () => {})
    .on("error", () => {})
    .on("close", () => {
      isOpen = false;
    });
  out.raw(`\x1b]0;${disarm(title)}\x07`);
  show([toned("dim", `What you type here is sent to ${title}.`)]);
  return { show };
}
