import { setTimeout as sleep } from "node:timers/promises";
import type { Key } from "ink";
import type { Job } from "../../api.js";
import { alertOf } from "../../types/alert.js";
import type { EventBody, JobEvent } from "../../types/event.js";
import { messageOf } from "../../types/refusal.js";
import { type ApprovalRecord, isAtRest, type JobStatus } from "../../types/status.js";
import type { Cli } from "../cli.js";
import { alertSequence } from "../terminal/alert.js";
import { type Line, paint, toned } from "../terminal/line.js";
import { pendingOf } from "../views/call.js";
import { eventLines, isLongWait, noteActivity } from "../views/event.js";
import { type Board, frame, taskLines, type Viewport } from "./frame.js";
import { type Answer, press, promptFor } from "./prompt.js";
import { openScreen } from "./screen.js";

const TICK_MS = 200;
/** The view shares a process with the job, so it reads the status for at most a twentieth of the time. */
const REST_FOR_EACH_READ = 20;
/** A key that was meant for the previous request must not answer one that nobody has read yet. */
const READING_MS = 400;

/** Shows a job until it ends, needs what cannot be given here, or `interrupted` fires. */
export async function showLive(cli: Cli, job: Job, after: number, interrupted: AbortSignal): Promise<void> {
  const board: Board = { status: await job.status(), doing: { members: new Map(), tasks: new Map() }, queued: 0 };
  const answered = new Set<string>();
  const history: Line[] = [];
  const leaving = new AbortController();
  const signal = AbortSignal.any([interrupted, leaving.signal]);
  const screen = openScreen(cli.canAsk ? onKey : undefined);
  let [seen, shownAt, readAgainAt] = [after, 0, 0];

  function viewport(): Viewport {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24, colour: cli.out.colour };
  }

  function alert(event: EventBody): void {
    const { message } = alertOf(event) ?? {};
    if (message) cli.out.raw(alertSequence(message));
  }

  function draw(rows?: string[]): void {
    const waiting = cli.canAsk ? pendingOf(board.status).filter(({ id }) => !answered.has(id)) : [];
    if (!waiting.some(({ id }) => id === board.prompt?.approval.id)) {
      board.prompt = waiting[0] && promptFor(waiting[0]);
      shownAt = Date.now();
      if (waiting[0]) alert({ type: "approval.requested", ...waiting[0] });
    }
    board.queued = waiting.length - 1;
    const approvals = board.status.approvals.filter(({ id }) => !answered.has(id));
    const current = { ...board, status: { ...board.status, approvals } };
    const past = history.splice(0).map((line) => paint(line, cli.out.colour));
    screen.draw(rows ?? frame(current, viewport(), Date.now()), past);
  }

  function onKey(input: string, key: Key): void {
    // In raw mode the terminal sends no signal itself.
    if (key.ctrl && input === "c") return void process.kill(process.pid, "SIGINT");
    const { prompt } = board;
    if (!prompt || signal.aborted || (prompt.typed === null && Date.now() - shownAt < READING_MS)) return;
    const next = press(prompt, input, key);
    if ("kind" in next) {
      answered.add(prompt.approval.id);
      give(job, prompt.approval, next).catch((error) => {
        answered.delete(prompt.approval.id);
        history.push(toned("bad", messageOf(error)));
      });
    } else board.prompt = next;
    draw();
  }

  async function listen(): Promise<void> {
    for await (const event of job.events({ after, follow: "end", signal })) {
      seen = event.seq;
      noteActivity(board.doing, event);
      if (isMemorable(event)) history.push(...eventLines(event, "progress"));
    }
  }

  async function refresh(): Promise<void> {
    while (!signal.aborted && !isOver(board.status, cli.canAsk)) {
      draw();
      await sleep(TICK_MS, undefined, { signal });
      // A pull request can come to rest without an event.
      const mayHaveChanged = seen > board.status.seq || board.status.publishing?.state === "pending";
      if (!mayHaveChanged || performance.now() < readAgainAt) continue;
      const began = performance.now();
      board.status = await job.status();
      readAgainAt = began + (performance.now() - began) * REST_FOR_EACH_READ;
    }
  }

  try {
    await Promise.race([listen(), refresh()]);
  } finally {
    leaving.abort();
    try {
      board.status = await job.status();
      // A job that ended or paused before the view opened may still have notices to show.
      for await (const event of job.events({ after: seen, follow: false })) {
        if (isMemorable(event)) history.push(...eventLines(event, "progress"));
      }
      board.doing = { members: new Map(), tasks: new Map() };
      draw(taskLines(board, Math.min(20, viewport().rows - 1)).map((line) => paint(line, cli.out.colour)));
    } finally {
      await screen.close();
      const { status, summary, paused, endedAt } = board.status;
      if (endedAt !== null) alert({ type: "job.finished", status, summary });
      else if (paused) alert({ type: "job.paused", waitingFor: paused });
    }
  }
}

function isOver(status: JobStatus, canAsk: boolean): boolean {
  // A job whose root task has finished still has its worktrees to remove, and only this process would do that.
  if (status.endedAt !== null) return isAtRest(status);
  return status.paused !== null && !(canAsk && pendingOf(status).length > 0);
}

/** What stays in the scrollback, because the rows of the view would soon overwrite it. */
function isMemorable(event: JobEvent): boolean {
  if (isLongWait(event)) return true;
  if (event.type === "delivery.judged") return event.verdict !== "accepted";
  return ["job.created", "job.notice", "pull.updated", "job.resumed", "message.sent", "approval.decided"].includes(
    event.type,
  );
}

function give(job: Job, { id, member }: ApprovalRecord, answer: Answer): Promise<void> {
  if (answer.kind === "approve") return job.approve(id, { always: answer.always });
  if (answer.kind === "pick") return job.pick(answer.text);
  return answer.kind === "deny" ? job.deny(id, answer.text || undefined) : job.send(member, answer.text);
}
