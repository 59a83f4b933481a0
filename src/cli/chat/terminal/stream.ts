import type { Fragment, JobEvent } from "../../../types/event.js";
import { wordsOf } from "../../../types/transcript.js";
import { toned } from "../../terminal/line.js";
import type { Block } from "../transcript.js";

/** Of reasoning and of output, only the end is ever shown. */
const TAIL_CHARS = 4000;

/** A reply or a command of the lead's that has no event yet. */
export interface Draft {
  after: number;
  text: string;
  /** How much of the text is in the scrollback. */
  shown: number;
  /** A piece of the text was missed, so none of it may stay on the screen. */
  hasGap: boolean;
  reasoning: string;
  output: string;
}

/** Where the last paragraph that nothing can change any more ends. */
function lastBreak(text: string): number {
  let [end, fence] = [0, ""];
  for (const { 0: found, 1: mark, index } of text.matchAll(/^ *(`{3,}|~{3,})|\n\n(?=\S)/gm)) {
    if (!mark) end = fence ? end : index + found.length;
    else if (!fence) fence = mark;
    else if (mark.startsWith(fence)) fence = "";
  }
  return end;
}

/** Joins the lead's fragments to its events, so that every word is shown early and stays on the screen once. */
export class Stream {
  /** Oldest first. Fragments may run ahead of the events. */
  private drafts: Draft[] = [];
  /** The lead's last event that took the place of a draft. */
  private closedAt = 0;

  constructor(private seq: number) {}

  get current(): Draft | undefined {
    return this.drafts[0];
  }

  add({ kind, after, offset, text }: Fragment): void {
    if (after < this.closedAt) return;
    let draft = this.drafts.find((each) => each.after === after);
    if (!draft) {
      draft = { after, text: "", shown: 0, hasGap: false, reasoning: "", output: "" };
      this.drafts.push(draft);
    }
    if (kind !== "text") draft[kind] = (draft[kind] + text).slice(-TAIL_CHARS);
    else {
      draft.hasGap ||= offset !== draft.text.length;
      draft.text += text;
    }
  }

  /** The paragraphs that have become whole. */
  takeFinished(): Block[] {
    const draft = this.current;
    if (!draft || draft.hasGap || draft.after > this.seq) return [];
    const rest = draft.text.slice(draft.shown);
    const text = rest.slice(0, lastBreak(rest));
    draft.shown += text.length;
    return text.trim() ? [{ kind: "reply", text }] : [];
  }

  /** An event's blocks, less what has been shown of them. `isLeads`: it is about the lead or its task. */
  merge(event: JobEvent, blocks: Block[], isLeads: boolean): Block[] {
    this.seq = event.seq;
    if (!isLeads || !["step.reply", "step.result", "check.finished", "run.ended"].includes(event.type)) return blocks;
    const closed = this.drafts.filter(({ after }) => after < event.seq);
    [this.drafts, this.closedAt] = [this.drafts.filter((draft) => !closed.includes(draft)), event.seq];
    const draft = closed.findLast(({ text }) => text.trim());
    if (!draft) return blocks;

    if (event.type !== "step.reply") {
      const rest: Block[] = draft.hasGap ? [] : [{ kind: "reply", text: draft.text.slice(draft.shown) }];
      return [
        ...rest,
        { kind: "steps", lines: [toned("dim", "(This reply was cut short, and is not kept.)")] },
        ...blocks,
      ];
    }
    const whole = wordsOf(event);
    if (!whole.trim() || !whole.startsWith(draft.text.slice(0, draft.shown))) return blocks;
    return [{ kind: "reply", text: whole.slice(draft.shown) }, ...blocks.slice(1)];
  }
}
