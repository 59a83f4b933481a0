import type { ApprovalRecord, JobStatus, TaskRecord } from "../../types/status.js";
import { table, wrap } from "../terminal/layout.js";
import { brief, type Line, paint, toned } from "../terminal/line.js";
import { isQuestion, requestLines } from "../views/call.js";
import type { Doing } from "../views/event.js";
import { attentionLines, headline } from "../views/job.js";
import { pullLines } from "../views/pull-request.js";
import { needsPerson, tally, taskRow } from "../views/task.js";
import { keyFor, type Prompt } from "./prompt.js";

export interface Board {
  status: JobStatus;
  doing: Doing;
  prompt?: Prompt;
  /** How many more requests wait behind the one shown. */
  queued: number;
}

export interface Viewport {
  columns: number;
  rows: number;
  colour: boolean;
}

/** The painted rows of the live view. One row of the terminal stays free, or it would scroll. */
export function frame(board: Board, view: Viewport, now: number): string[] {
  const { status, prompt } = board;
  const room = Math.max(1, view.rows - 1);
  const head = [painted(headline(status, now), view)];
  const needs = prompt
    ? promptRows(prompt, board.queued, view, room - 3)
    : wrapped([...attentionLines(status), ...pullLines(status)].slice(0, room), view).slice(0, Math.max(0, room - 3));
  const top = room > 5 ? [...head, ...needs] : [...needs, ...head];
  const foot = painted(toned("dim", `${tally(status.tasks)} · Ctrl-C parks the job`), view);
  const tasks = taskLines(board, room - top.length - 1).map((line) => painted(line, view));
  return [...top, ...tasks, foot].slice(0, room);
}

function urgency({ status, waitingFor }: TaskRecord): number {
  if (needsPerson(waitingFor)) return 0;
  if (status === "in_progress") return 1;
  if (status === "failed") return 2;
  return status === "completed" || status === "cancelled" ? 4 : 3;
}

/** As many tasks as fit: the most urgent ones, in the job's own order so that rows do not jump about. */
export function taskLines({ status, doing }: Pick<Board, "status" | "doing">, room: number): Line[] {
  if (room <= 0) return [];
  const { tasks } = status;
  const fits = tasks.length <= room;
  const chosen = new Set(fits ? tasks : tasks.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, room - 1));
  const rows = tasks
    .filter((task) => chosen.has(task))
    .map((task) => {
      const now = doing.tasks.get(task.name) ?? doing.members.get(task.owner ?? "");
      return taskRow(status, task, task.status === "in_progress" ? now : undefined);
    });
  return [...table(rows, "  "), ...(fits ? [] : [toned("dim", `  and ${tasks.length - chosen.size} more`)])];
}

function promptRows(prompt: Prompt, queued: number, view: Viewport, room: number): string[] {
  const { title: heading, rows } = layoutOf(prompt.approval, view);
  const title = heading + (queued > 0 ? ` and ${queued} more after this` : "");
  const keys = wrapped(keyLines(prompt), view).slice(-3);
  const space = Math.max(2, room - keys.length - 1);
  if (rows.length <= space) return [title, ...rows, ...keys];

  // Scrolling past the end must not pile up, and only here is the end known.
  prompt.scroll = Math.min(prompt.scroll, rows.length - space + 1);
  const end = prompt.scroll + space - 1;
  const position = toned("warn", `  ↑↓ to scroll: lines ${prompt.scroll + 1} to ${end} of ${rows.length}`);
  return [title, ...rows.slice(prompt.scroll, end), painted(position, view), ...keys];
}

function keyLines({ approval, typed }: Prompt): Line[] {
  if (typed !== null) {
    const label = isQuestion(approval) ? "Your answer" : "Why not? (Enter denies, Esc goes back)";
    return [[toned("strong", `  ${label}: `), `${typed}█`]];
  }
  if (approval.choices) {
    const keys = approval.choices.slice(0, 9).map((choice) => `[${keyFor(approval, choice)}] ${choice}`);
    return [toned("strong", `  ${keys.join("  ")}  [n] none`)];
  }
  if (approval.like.length === 0) return [toned("strong", "  [y] yes  [n] no")];
  return [
    toned("dim", `  Always allows, for this job: ${brief(approval.like.join(", "), 400)}`),
    toned("strong", "  [y] yes  [a] always  [n] no"),
  ];
}

function painted(line: Line, view: Viewport): string {
  return paint(line, view.colour).replaceAll("\t", "\\t");
}

function wrapped(lines: readonly Line[], view: Viewport): string[] {
  return lines.flatMap((line) => wrap(line, view.columns)).map((row) => paint(row, view.colour));
}

/** A request can hold a whole file, and the view is drawn several times a second. */
const laidOut = new WeakMap<ApprovalRecord, { columns: number; title: string; rows: string[] }>();

function layoutOf(approval: ApprovalRecord, view: Viewport): { title: string; rows: string[] } {
  const known = laidOut.get(approval);
  if (known?.columns === view.columns) return known;
  const [heading, ...body] = requestLines(approval);
  const layout = { columns: view.columns, title: painted(heading, view), rows: wrapped(body, view) };
  laidOut.set(approval, layout);
  return layout;
}
