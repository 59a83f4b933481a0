import { visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { alertOf } from "../../../types/alert.js";
import type { Fragment, JobEvent } from "../../../types/event.js";
import { ROOT } from "../../../types/name.js";
import type { JobStatus } from "../../../types/status.js";
import { isFinished } from "../../../types/task.js";
import { totalOf } from "../../../types/transcript.js";
import { taskLines } from "../../live/frame.js";
import { alertSequence, titleSequence } from "../../terminal/alert.js";
import { block, brief, type Line, paint, toned } from "../../terminal/line.js";
import { pendingOf } from "../../views/call.js";
import { noteActivity } from "../../views/event.js";
import { dollars, tokens } from "../../views/figures.js";
import { waitOf } from "../../views/task.js";
import { lastLines } from "../calls.js";
import type { Chat } from "../chat.js";
import type { Block } from "../transcript.js";
import { renderMarkdown } from "./markdown.js";
import { Requests } from "./requests.js";
import { Stream } from "./stream.js";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPIN_MS = 120;
/** Of a long message, such as a paste, only the start is shown again. */
const MESSAGE_LINES = 12;
const LOOK_MS = 5000;
const BOARD_ROWS = 8;
/** A paragraph that is still coming is drawn many times, so a long one is not parsed. */
const LIVE_CHARS = 4000;
/** The display may share a process with the job, so it reads the status for at most a tenth of the time. */
const REST_FOR_EACH_READ = 10;

interface Host {
  chat(): Chat;
  colour: boolean;
  width(): number;
  /** Sends a sequence that draws nothing. */
  signal(sequence: string): void;
  changed(): void;
}

/** What the terminal shows of a conversation: the lines that are finished, and the rows about what is going on. */
export class Display {
  readonly requests = new Requests((blocks) => this.print(blocks));
  private finished: string[] = [];
  private lastKind: Block["kind"] | undefined;
  private stream = new Stream(0);
  private doing = { members: new Map<string, string>(), tasks: new Map<string, string>() };
  private status: JobStatus | undefined;
  private reading: Promise<void> | undefined;
  private looking: NodeJS.Timeout | undefined;
  private isStale = false;
  /** The requests that the person is to be alerted to, unless they turn out to be answered already. */
  private readonly alerts = new Map<string, string>();

  constructor(private readonly host: Host) {}

  print(blocks: Block[]): void {
    for (const each of blocks) {
      const lines = this.linesOf(each);
      if (lines.length === 0) continue;
      const isJoined = each.kind === "steps" && (this.lastKind === "steps" || this.lastKind === "person");
      this.finished = this.finished.concat(isJoined || !this.lastKind ? [] : [""], lines);
      this.lastKind = each.kind;
    }
    this.host.changed();
  }

  event(event: JobEvent, blocks: Block[]): void {
    const { lead } = this.host.chat().transcript;
    const isLeads = "member" in event ? event.member === lead : "task" in event && event.task === ROOT;
    noteActivity(this.doing, event);
    this.print(this.stream.merge(event, blocks, isLeads));

    const alert = alertOf(event);
    if (alert && event.type === "approval.requested") this.alerts.set(event.id, alert.message);
    else if (alert) this.host.signal(alertSequence(alert.message));
    if (event.type === "run.started" && isLeads) this.host.signal(titleSequence("Muster: working"));
    if (event.type === "approval.decided") this.requests.update(this.pending().filter(({ id }) => id !== event.id));
    if (!event.type.startsWith("step.") || event.type === "step.result") this.refresh();
  }

  fragment(fragment: Fragment): void {
    if (fragment.member !== this.host.chat().transcript.lead) return;
    this.stream.add(fragment);
    this.host.changed();
  }

  switched(): void {
    [this.stream, this.status] = [new Stream(this.host.chat().transcript.seq), undefined];
    this.doing = { members: new Map(), tasks: new Map() };
    this.requests.update([]);
    this.refresh();
  }

  takeFinished(): string[] {
    const paragraphs = this.stream.takeFinished();
    if (paragraphs.length > 0) this.print(paragraphs);
    return this.finished.splice(0);
  }

  /** The rows between the conversation and the editor. The newest of them count most. */
  rows(): string[] {
    const { unread, turnAt } = this.host.chat().transcript;
    const queued = unread.flatMap(({ blocks }) =>
      blocks.flatMap((each) => ("text" in each ? toned("dim", `› ${brief(each.text)}`) : [])),
    );
    const progress = turnAt === null ? [] : [...this.board(turnAt), ...queued, ...this.activity(turnAt)];
    const draft = this.draftRows();
    return [
      ...draft,
      ...(progress.length > 0 && draft.length > 0 ? [""] : []),
      ...progress.map((line) => this.paint(line)),
    ];
  }

  /** What stays true for a while: the model, the spending, and what runs in the background. */
  facts(fallback: string | undefined): string[] {
    const { transcript, pending } = this.host.chat();
    const lead = this.status?.members[0];
    const { costUsd, tokens: spent } = totalOf(transcript.usage);
    const running = this.status?.background?.map(({ name }) => name) ?? [];
    const facts = [
      (pending.planFirst ?? this.status?.planning) && "plan first",
      running.length > 0 && `running: ${running.join(", ")}`,
      lead ? (lead.model ?? lead.runner) : fallback,
      spent > 0 && (dollars(costUsd) || `${tokens(spent)} tokens`),
    ];
    return facts.filter((fact) => typeof fact === "string");
  }

  private paint(line: Line): string {
    return paint(line, this.host.colour);
  }

  /** Breaks a line between words, and indents what follows. */
  wrap(line: Line): string[] {
    const [text, width] = [this.paint(line).replaceAll("\t", "   "), this.host.width()];
    if (visibleWidth(text) <= width) return [text];
    return wrapTextWithAnsi(text, width - 2).map(
      (row, index) => `${index > 0 ? "  " : ""}${row}${this.host.colour ? "\x1b[0m" : ""}`,
    );
  }

  private linesOf(each: Block): string[] {
    if ("lines" in each)
      return each.lines.flatMap((line) => (each.kind === "exact" ? this.paint(line) : this.wrap(line)));
    if (each.kind === "reply") return renderMarkdown(each.text, this.host.width(), this.host.colour);
    const lines = block(each.text, "").map((line) => (line.length > 2000 ? `${line.slice(0, 2000)}…` : line));
    const rest = lines.length - MESSAGE_LINES;
    const shown = rest > 1 ? [...lines.slice(0, MESSAGE_LINES), `… and ${rest} more lines`] : lines;
    const rows = shown.flatMap((line) => wrapTextWithAnsi(paint(line, false), this.host.width() - 2));
    return rows.map((row, index) => this.paint([toned("busy", index === 0 ? "› " : "  "), toned("strong", row)]));
  }

  private draftRows(): string[] {
    const draft = this.stream.current;
    if (!draft) return [];
    const width = this.host.width();
    const wrapped = (text: string): string[] =>
      block(text, "").flatMap((line) => wrapTextWithAnsi(paint(line, false), width));
    const text = draft.text.slice(draft.shown);
    if (text.length > LIVE_CHARS) return wrapped(text.slice(-LIVE_CHARS));
    if (text.trim()) return renderMarkdown(text, width, this.host.colour);
    if (draft.output) return lastLines(draft.output, 6).map((line) => this.paint(line));
    return wrapped(draft.reasoning)
      .slice(-4)
      .map((row) => this.paint(toned("dim", row)));
  }

  private board(turnAt: number): Line[] {
    const { status, doing } = this;
    const tasks = status?.tasks.filter(
      (task) => task.name !== ROOT && (!isFinished(task.status) || (task.endedAt ?? 0) > turnAt),
    );
    if (!status || !tasks?.some((task) => !isFinished(task.status))) return [];
    return taskLines({ status: { ...status, tasks }, doing }, BOARD_ROWS);
  }

  private activity(turnAt: number): Line[] {
    const { paused, lead } = this.host.chat().transcript;
    if (paused) return [];
    const wait = this.status?.tasks[0]?.waitingFor;
    const doing = this.doing.tasks.get(ROOT) ?? this.doing.members.get(lead);
    const isWaiting = wait && wait.kind !== "worker" && (doing === undefined || wait.kind === "lock");
    const what = isWaiting ? `waits for ${waitOf(wait)}` : (doing ?? "working");
    const now = Date.now();
    const spinner = SPINNER[Math.floor(now / SPIN_MS) % SPINNER.length];
    return [
      [toned("busy", `${spinner} `), toned("dim", `${Math.max(0, Math.floor((now - turnAt) / 1000))}s · `), what],
    ];
  }

  private pending(): ReturnType<typeof pendingOf> {
    return this.status ? pendingOf(this.status) : [];
  }

  private refresh(): void {
    this.isStale = true;
    this.reading ??= (async () => {
      while (this.isStale) {
        this.isStale = false;
        const [{ job }, began] = [this.host.chat(), performance.now()];
        // Whatever keeps the status from being read also ends the events, and is reported there.
        const status = await job?.status().catch(() => undefined);
        if (status && job === this.host.chat().job) this.take(status);
        await new Promise((rested) => setTimeout(rested, (performance.now() - began) * REST_FOR_EACH_READ).unref());
      }
      this.reading = undefined;
    })();
  }

  private take(status: JobStatus): void {
    this.status = status;
    const { chat } = this.host;
    // A request comes after all that led to it.
    if (status.seq > chat().transcript.seq) this.isStale = true;
    const isKnown = ({ id }: { id: string }): boolean => status.seq <= chat().transcript.seq || this.alerts.has(id);
    const pending = this.pending().filter(isKnown);
    for (const { id } of pending) {
      const message = this.alerts.get(id);
      if (message) this.host.signal(alertSequence(message));
      this.alerts.set(id, "");
    }
    this.requests.update(pending);
    // A background command can end with no event.
    clearTimeout(this.looking);
    if (status.background?.length) this.looking = setTimeout(() => this.refresh(), LOOK_MS).unref();
    this.host.changed();
  }
}
