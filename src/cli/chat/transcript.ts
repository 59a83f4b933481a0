import { HALTED_BY_PERSON } from "../../types/alert.js";
import type { JobEvent, TurnResult } from "../../types/event.js";
import { isObject } from "../../types/json.js";
import { LEAD, PERSON, ROOT } from "../../types/name.js";
import type { WaitingFor } from "../../types/task.js";
import { addUsage, callsOf, NO_USAGE, type ToolCall, totalOf, wordsOf } from "../../types/transcript.js";
import { block, brief, type Line, type Span, toned } from "../terminal/line.js";
import { count, some, spending } from "../views/figures.js";
import { pullNews } from "../views/pull-request.js";
import { NOT_CHECKED, waitOf } from "../views/task.js";
import { callLines, failureLines } from "./calls.js";

/**
 * One piece of a conversation as it is shown. A `reply` is Markdown, `steps` follow one another without a gap, and
 * `exact` lines are left for the terminal to break, so that they can be copied.
 */
export type Block = { kind: "person" | "reply"; text: string } | { kind: "steps" | "note" | "exact"; lines: Line[] };

type Of<Type> = Extract<JobEvent, { type: Type }>;

const steps = (...lines: Line[]): Block[] => [{ kind: "steps", lines }];
const note = (...lines: Line[]): Block[] => [{ kind: "note", lines }];

/** Turns a job's events into a conversation, and keeps where that stands. Each event costs the same however many came before. */
export class Transcript {
  seq = 0;
  lead = LEAD;
  /** Those whom a person can address. */
  readonly names = new Set<string>();
  /** When the turn that is under way began. */
  turnAt: number | null = null;
  paused: WaitingFor | null = null;
  usage = NO_USAGE;
  /** The size of the lead's last request. */
  contextTokens = 0;
  /** The person's messages that nobody has read yet. */
  unread: { to: string; blocks: Block[] }[] = [];
  /** The lead's latest result, of which the conversation shows only a part. */
  lastResult = "";
  private calls: ToolCall[] = [];
  private turnText = "";
  /** The members whose next words answer the person. */
  private readonly addressed = new Set<string>();

  /** The person has cut the turn short, and it waits for their word. */
  get isInterrupted(): boolean {
    return this.paused?.kind === "person" && this.paused.reason === HALTED_BY_PERSON;
  }

  add(event: JobEvent): Block[] {
    this.seq = event.seq;
    if ("usage" in event && event.usage) this.usage = addUsage(this.usage, event.usage);
    switch (event.type) {
      case "job.created":
      case "turn.started":
        [this.turnAt, this.turnText] = [event.at, "goal" in event ? event.goal : event.text];
        return [{ kind: "person", text: this.turnText }];
      case "job.finished":
        [this.turnAt, this.paused] = [null, null];
        return [...this.takeUnread(), ...note(closingLine(event))];
      case "job.paused":
        this.paused = event.waitingFor;
        return pauseBlocks(event.waitingFor);
      case "job.resumed":
      case "run.started":
      case "approval.decided":
        this.paused = null;
        return [];
      case "member.joined":
        if (this.names.size === 0) this.lead = event.member;
        this.names.add(event.member);
        return [];
      case "message.sent":
        return this.message(event);
      case "message.attached":
        return this.attached(event);
      case "step.input":
        return this.takeUnread(event.member);
      case "step.reply":
        return event.member === this.lead ? this.reply(event) : this.answer(event);
      case "step.result":
        if (event.member !== this.lead) return [];
        this.lastResult = event.text;
        return [{ kind: "steps", lines: callLines(this.calls[event.index], event) }];
      default:
        return "member" in event && event.member !== this.lead ? [] : plainBlocks(event);
    }
  }

  private message({ from, to, text }: Of<"message.sent">): Block[] {
    if (to === this.lead && this.names.has(from)) return steps([toned("busy", `${from} → ${to}: `), brief(text, 300)]);
    if (from !== PERSON) return [];
    const shown = to === this.lead ? text : `@${to} ${text}`;
    if (to !== this.lead) this.addressed.add(to);
    if (to === this.lead || shown !== this.turnText)
      this.unread.push({ to, blocks: [{ kind: "person", text: shown }] });
    return [];
  }

  private attached({ to, files }: Of<"message.attached">): Block[] {
    const blocks = steps(
      ...files.map(({ name, image }) => toned("dim", `  + ${brief(name)}${image ? " (image)" : ""}`)),
    );
    const message = this.unread.findLast((each) => each.to === to);
    message?.blocks.push(...blocks);
    return message ? [] : blocks;
  }

  private takeUnread(member?: string): Block[] {
    const read = this.unread.filter(({ to }) => to === (member ?? to));
    this.unread = this.unread.filter((message) => !read.includes(message));
    return read.flatMap(({ blocks }) => blocks);
  }

  private reply(event: Of<"step.reply">): Block[] {
    this.calls = callsOf(event);
    this.contextTokens = event.usage?.inputTokens ?? this.contextTokens;
    const summaries = this.calls.map(({ name, args }) => (name === "complete" && isObject(args) ? args.summary : ""));
    return [wordsOf(event), ...summaries].flatMap((text) =>
      typeof text === "string" && text.trim() ? { kind: "reply", text } : [],
    );
  }

  private answer(event: Of<"step.reply">): Block[] {
    const text = wordsOf(event);
    if (!text.trim() || !this.addressed.has(event.member)) return [];
    if (callsOf(event).length === 0) this.addressed.delete(event.member);
    return note(toned("busy", `${event.member}:`), ...block(text));
  }
}

/** What an event shows whatever came before it. */
function plainBlocks(event: JobEvent): Block[] {
  switch (event.type) {
    case "job.notice":
      return note([toned("warn", "note: "), brief(event.text, 2000)]);
    case "pull.updated":
      return note(pullNews(event));
    case "job.files": {
      const what = event.turn === undefined ? "The job's changes are" : `Turn ${event.turn} is`;
      return note(`${what} ${event.files ?? "put back"}: ${some(event.paths, 8)}`);
    }
    case "check.finished":
      return event.task === ROOT ? steps([...checkMark(event.passed), brief(event.command)]) : [];
    case "delivery.judged":
      if (event.verdict === "accepted") {
        return event.task === ROOT
          ? []
          : steps([
              toned("good", `✓ ${event.task}`),
              event.checked ? ": " : " (not checked): ",
              brief(event.summary, 200),
            ]);
      }
      if (event.task !== ROOT)
        return steps(toned("warn", `↻ ${event.task} is sent back: ${brief(event.findings[0]?.split("\n")[0] ?? "")}`));
      return steps(toned("warn", "↻ Not accepted:"), ...failureLines(event.findings.join("\n"), 6));
    case "task.moved":
      if (event.failure)
        return steps(
          toned("bad", `✗ ${event.task === ROOT ? "" : `${event.task}: `}${brief(event.failure.message, 400)}`),
        );
      return [];
    case "step.activity":
      return steps([toned(event.isError ? "bad" : "good", event.isError ? "✗ " : "● "), brief(event.title)]);
    case "step.summary":
      return steps(toned("dim", "● The earlier turns were summarised."));
    default:
      return [];
  }
}

export function checkMark(passed: boolean): Span[] {
  return [passed ? toned("good", "✓ check passed ") : toned("bad", "✗ check failed ")];
}

function pauseBlocks(wait: WaitingFor): Block[] {
  // A request is put to the person by the view.
  if ("id" in wait) return [];
  if (wait.kind === "budget") return note(toned("warn", wait.reason.replace(/Raise --.*/, "Raise it with /budget.")));
  if (wait.kind !== "person") return note(toned("warn", `It waits for ${waitOf(wait)}`));
  if (wait.reason === HALTED_BY_PERSON) return note(toned("warn", "Interrupted. Say what to do instead."));
  return note(toned("warn", brief(wait.reason, 2000)), "Once that is mended, any message goes on from here.");
}

function closingLine({ status, turn }: Of<"job.finished">): Line {
  const title = `${turn ? `Turn ${turn.number}` : "The job"}${status === "completed" ? "" : ` ${status}`}`;
  const parts = [[toned(status === "failed" ? "bad" : "dim", `── ${title}`)], ...(turn ? figuresOf(turn) : [])];
  return parts.flatMap((part, index) => (index === 0 ? part : [toned("dim", " · "), ...part]));
}

function figuresOf({ paths, checks, checked, usage }: TurnResult): Span[][] {
  const cost = [toned("dim", spending(totalOf(usage)))];
  if (paths.length === 0) return [cost];
  const results = checks.map(({ command, passed }) => [
    toned(passed ? "good" : "bad", `${passed ? "✓" : "✗"} ${brief(command, 60)}`),
  ]);
  const isPlain = checked || checks.some(({ passed }) => !passed);
  return [[`${count(paths.length, "file")}: ${some(paths)}`], ...results, ...(isPlain ? [] : [[NOT_CHECKED]]), cost];
}
