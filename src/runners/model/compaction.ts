import type { Summary } from "../../types/transcript.js";
import { type Connection, callModel } from "./call.js";
import type { Conversation, Turn } from "./conversation.js";
import { clip, digest } from "./digest.js";
import { faultOf, Rejection } from "./faults.js";
import { SUMMARY_INSTRUCTIONS, summaryRequest } from "./prompts.js";
import { userMessage } from "./replay.js";
import { BYTES_PER_TOKEN } from "./usage.js";

// Shares of the context window.
const NEARLY_FULL = 0.8;
const FULL = 0.95;
const FOR_TRANSCRIPT = 0.6;
const FOR_SUMMARY = 0.2;
/** The share of the history that stays word for word. */
const KEPT = 0.25;
/** A summary of less than this is not worth asking for. */
const LEAST_TRANSCRIPT_BYTES = 1000;

export interface Cut {
  turns: Turn[];
  keepFrom: number;
}

/** What to summarise before the next request, if that is near the window. `fixed`: its tokens outside the history. */
export function cutAhead(conversation: Conversation, fixed: number, { target }: Connection): Cut | null {
  const { window, maxOutputTokens = 0 } = target;
  const limit = Math.min(window * NEARLY_FULL, Math.max(window - maxOutputTokens, window / 2));
  if (Math.max(fixed + conversation.tokens, conversation.reported) < limit || fixed >= limit) return null;
  const newest = conversation.turns.at(-1)?.tokens ?? 0;
  return cutKeeping(conversation, limit - fixed, fixed + newest < window * FULL);
}

/** All but the newest input, for a person who has asked for it. */
export function cutAll(conversation: Conversation): Cut | null {
  return cutKeeping(conversation, 0, true);
}

/** What to summarise after the provider refused a request. Each call cuts more, until there is nothing left to cut. */
export function cutAfterRefusal(conversation: Conversation, { target }: Connection): Cut | null {
  const newest = conversation.turns.at(-1)?.tokens ?? 0;
  return cutKeeping(conversation, target.window, newest < target.window / 2) ?? cutKeeping(conversation, 0, false);
}

function cutKeeping(
  { turns, tokens, lastSeq, situation }: Conversation,
  room: number,
  keepNewest: boolean,
): Cut | null {
  // The last summary was not enough. Each one adds a situation, so keeping some turns again might never end.
  const keepsNothing = turns.at(-1)?.entries[0].seq === situation;
  let left = Math.min(room, tokens) * KEPT;
  const last = turns.findLastIndex((turn, index) => {
    left -= turn.tokens;
    return keepsNothing || (left < 0 && !(keepNewest && index === turns.length - 1));
  });
  const cut = turns.slice(0, last + 1);
  if (cut.every(({ entries: [entry] }) => entry.type === "step.summary" || entry.seq === situation)) return null;
  return { turns: cut, keepFrom: turns[last + 1]?.entries[0].seq ?? lastSeq + 1 };
}

/** Asks for a summary, and again with half the text for as long as the provider finds the request too long. */
export async function summarise({ turns, keepFrom }: Cut, connection: Connection): Promise<Summary> {
  const { options, target } = connection;
  let bytes = target.window * FOR_TRANSCRIPT * BYTES_PER_TOKEN;
  while (true) {
    const transcript = digest(turns, bytes);
    try {
      const { draft, usage } = await callModel(connection, {
        ...options,
        tools: undefined,
        headers: { ...options.headers, "x-muster-purpose": "compaction" },
        prompt: [{ role: "system", content: SUMMARY_INSTRUCTIONS }, userMessage({ text: summaryRequest(transcript) })],
      });
      const text = draft.text().trim();
      if (text) return { text: clip(text, target.window * FOR_SUMMARY * BYTES_PER_TOKEN), keepFrom, usage };
      await connection.run.report({ usage });
      throw faultOf({ message: "the summary was empty" }, target, true);
    } catch (error) {
      bytes = Buffer.byteLength(transcript) / 2;
      if (!(error instanceof Rejection) || error.of !== "size" || bytes < LEAST_TRANSCRIPT_BYTES) throw error;
    }
  }
}
