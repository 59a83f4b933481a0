import type { Event } from "../../src/server/wire";

export interface CallLine {
  kind: "call";
  tool: string;
  args: unknown;
  /** Absent while the call runs or waits. */
  result?: { text: string; isError: boolean; images?: { id: string }[] };
}

export type Line = { key: string } & (CallLine | { kind: "input" | "text" | "reasoning" | "summary"; text: string });

/** A transcript as it is read: each result is folded into the line of its call. */
export function linesOf(events: Event[]): Line[] {
  const lines: Line[] = [];
  const calls = new Map<number, CallLine[]>();
  for (const event of events) {
    const key = String(event.seq);
    if (event.type === "step.input") lines.push({ key, kind: "input", text: event.text });
    if (event.type === "step.summary") lines.push({ key, kind: "summary", text: event.text });
    if (event.type === "step.activity") {
      const result = { text: event.output, isError: event.isError };
      lines.push({ key, kind: "call", tool: event.title, args: event.input ?? {}, result });
    }
    if (event.type === "step.reply") {
      const parts = event.parts.map(
        (part, index): Line => ({
          key: `${key}.${index}`,
          ...(part.type === "call"
            ? { kind: "call", tool: part.name, args: part.args }
            : { kind: part.type, text: part.text }),
        }),
      );
      calls.set(
        event.seq,
        parts.filter((part) => part.kind === "call"),
      );
      lines.push(...parts.filter((part) => part.kind === "call" || part.text.trim() !== ""));
    }
    if (event.type === "step.result") {
      const call = calls.get(event.reply)?.[event.index];
      if (call) call.result = event;
    }
  }
  return lines;
}
