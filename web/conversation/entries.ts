import type { Approval, Event, TaskStatus } from "../../src/server/wire";
import { pullNews } from "../job/pull-request";
import type { CallLine } from "../transcript/lines";
import { fieldsOf } from "../ui/output";

type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

const PERSON = "user";
const ROOT = "root";
const QUESTION = "ask_user";

export interface TurnEnd {
  kind: "end";
  turn: number;
  status: TaskStatus;
  /** Why it failed or was cancelled. */
  reason?: string;
  /** Absent from a job that was not a conversation at the time. */
  result?: EventOf<"job.finished">["turn"];
  isUndone: boolean;
  /** Its undo was the last thing done to the files, so a redo would put it back. */
  canRedo: boolean;
}

/** Every field is a plain value or part of an event, so an entry that has not changed compares as equal. */
export type Entry = { key: string } & (
  | { kind: "said"; text: string; to?: string }
  | { kind: "attached"; files: EventOf<"message.attached">["files"] }
  | { kind: "text"; text: string; from?: string }
  | { kind: "reasoning" | "summary" | "notice"; text: string }
  | { kind: "refused"; findings: string[] }
  | (CallLine & { isAbandoned?: boolean })
  | TurnEnd
);

export interface History {
  entries: Entry[];
  /** Fragments that began before this event have been replaced by what was stored, or given up. */
  settled: number;
  /** The last event that was read. */
  seq: number;
  /** The check that is running on the lead's work. */
  check?: string;
}

/** A job's events as the conversation between the person and `lead`. */
export function historyOf(events: Event[], lead: string, approvals: Approval[]): History {
  const entries: Entry[] = [];
  const calls = new Map<string, Extract<Entry, CallLine>>();
  const ends = new Map<number, TurnEnd>();
  const questions = new Map<string, string>();
  let [turn, settled, words] = [1, 0, ""];
  let check: string | undefined;
  let reason: string | undefined;

  function addReply({ seq, parts }: EventOf<"step.reply">): void {
    let index = 0;
    for (const [place, part] of parts.entries()) {
      const key = `${seq}.${place}`;
      if (part.type === "call") {
        const call = { key, kind: "call" as const, tool: part.name, args: part.args };
        calls.set(`${seq}.${index++}`, call);
        entries.push(call);
      } else if (part.text.trim()) entries.push({ key, kind: part.type, text: part.text });
    }
    words =
      parts
        .map((part) => (part.type === "text" ? part.text : ""))
        .join("")
        .trim() || words;
  }

  function addEnd({ seq, status, summary, turn: result }: EventOf<"job.finished">): void {
    // Words that end a turn are also its summary, perhaps cut short.
    const isRepeat = words !== "" && words.startsWith(summary?.trim().replace(/…$/, "") ?? "");
    if (summary && !isRepeat) entries.push({ key: `${seq}.summary`, kind: "text", text: summary });
    for (const call of calls.values()) call.isAbandoned = !call.result;
    calls.clear();
    const end = {
      key: String(seq),
      kind: "end" as const,
      turn,
      status,
      reason,
      result,
      isUndone: false,
      canRedo: false,
    };
    ends.set(turn, end);
    entries.push(end);
    words = "";
  }

  /** A question that was answered is shown as words, in place of its call. */
  function addAnswer({ seq, id, status, answer }: EventOf<"approval.decided">): void {
    const question = questions.get(id);
    // Release 0.1.0 left the answer out of the event.
    const text = answer ?? approvals.find((each) => each.id === id)?.answer;
    if (question === undefined || status !== "approved" || !text) return;
    const place = entries.findLastIndex(
      (entry) =>
        entry.kind === "call" && entry.tool === QUESTION && !entry.result && fieldsOf(entry.args).question === question,
    );
    if (place >= 0) entries.splice(place, 1);
    entries.push({ key: `${seq}.question`, kind: "text", text: question }, { key: String(seq), kind: "said", text });
  }

  function noteFiles({ files, turn: only }: EventOf<"job.files">): void {
    for (const end of ends.values()) {
      // Applying a branch does not bring back a turn that was taken off it.
      if (only === undefined ? files !== "applied" : end.turn === only) end.isUndone = files === "undone";
      end.canRedo = end.turn === only && end.isUndone;
    }
  }

  for (const event of events) {
    const key = String(event.seq);
    if ("member" in event && event.member !== lead) continue;
    if ("task" in event && event.task !== ROOT) continue;
    if (event.type.startsWith("step.") || event.type === "run.ended" || event.type === "check.finished") {
      [settled, check] = [event.seq, undefined];
    }
    switch (event.type) {
      case "job.created":
        entries.push({ key, kind: "said", text: event.goal });
        break;
      case "turn.started":
        for (const end of ends.values()) end.canRedo = false;
        entries.push({ key, kind: "said", text: event.text });
        break;
      case "message.sent": {
        const { from, to, text } = event;
        const last = entries.at(-1);
        // A turn that starts with words for a teammate has shown them already.
        const isShown = to !== lead && last?.kind === "said" && !last.to && last.text === `@${to} ${text}`;
        if (from === PERSON && !isShown) entries.push({ key, kind: "said", text, to: to === lead ? undefined : to });
        if (to === PERSON) entries.push({ key, kind: "text", text, from });
        break;
      }
      case "message.attached":
        entries.push({ key, kind: "attached", files: event.files });
        break;
      case "approval.requested":
        if (event.tool === QUESTION) questions.set(event.id, event.reason);
        break;
      case "approval.decided":
        addAnswer(event);
        break;
      case "step.reply":
        addReply(event);
        break;
      case "step.result": {
        const call = calls.get(`${event.reply}.${event.index}`);
        if (call) call.result = event;
        break;
      }
      case "step.activity":
        entries.push({
          key,
          kind: "call",
          tool: event.title,
          args: event.input ?? NO_ARGUMENTS,
          result: resultOf(event),
        });
        break;
      case "step.summary":
        entries.push({ key, kind: "summary", text: event.text });
        break;
      case "job.notice":
        entries.push({ key, kind: "notice", text: event.text });
        break;
      case "pull.updated":
        entries.push({ key, kind: "notice", text: pullNews(event) });
        break;
      case "check.started":
        check = event.command;
        break;
      case "delivery.judged":
        if (event.verdict !== "accepted") entries.push({ key, kind: "refused", findings: event.findings });
        break;
      case "task.moved":
        // A turn is a version of the root task. Release 0.1.0 stored no `turn.started`.
        turn = event.version;
        reason = event.failure?.message ?? event.reason;
        break;
      case "job.finished":
        addEnd(event);
        break;
      case "job.files":
        noteFiles(event);
        break;
    }
  }
  return { entries, settled, check, seq: events.at(-1)?.seq ?? 0 };
}

const NO_ARGUMENTS = {};
const results = new WeakMap<Event, CallLine["result"]>();

/** The same object each time, or the line would be drawn again with every new event. */
function resultOf(event: EventOf<"step.activity">): CallLine["result"] {
  if (!results.has(event)) results.set(event, { text: event.output, isError: event.isError });
  return results.get(event);
}
