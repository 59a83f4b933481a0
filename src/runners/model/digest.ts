import type { Entry } from "../../types/transcript.js";
import type { Turn } from "./conversation.js";
import { IMAGE_NOTES } from "./prompts.js";

interface Piece {
  text: string;
  /** Its share of the room, relative to the others'. */
  weight: number;
}

/** What a member was told cannot be looked up again, as a file can. */
const TOLD = 8;
/** Below this a piece says nothing, and leaving some out is better than shortening all. */
const LEAST_BYTES = 120;

/** Turns as plain text of at most `bytes`. The longest pieces lose their middles first. */
export function digest(turns: Turn[], bytes: number): string {
  const pieces = turns.flatMap((turn) => turn.entries.flatMap(piecesOf));
  const sized = pieces.map(({ text, weight }) => ({ size: Buffer.byteLength(text), weight }));
  let room = bytes - 2 * pieces.length;
  let weights = pieces.reduce((sum, piece) => sum + piece.weight, 0);
  for (const { size, weight } of sized.sort((a, b) => a.size / a.weight - b.size / b.weight)) {
    if (size / weight > room / weights) break;
    room -= size;
    weights -= weight;
  }
  const share = weights > 0 ? Math.max(room / weights, LEAST_BYTES) : Number.POSITIVE_INFINITY;
  return clip(pieces.map(({ text, weight }) => clip(text, share * weight)).join("\n\n"), bytes);
}

export function clip(text: string, bytes: number): string {
  const encoded = Buffer.from(text);
  if (encoded.length <= bytes) return text;
  const gap = "\n[… left out …]\n";
  // A character that is cut in two becomes a replacement of three bytes.
  const half = Math.max(0, Math.floor((bytes - Buffer.byteLength(gap)) / 2) - 9);
  return encoded.toString("utf8", 0, half) + gap + encoded.toString("utf8", encoded.length - half);
}

function piecesOf(entry: Entry): Piece[] {
  const images = `\n${IMAGE_NOTES.summarised}`.repeat(entry.loaded?.length ?? 0);
  switch (entry.type) {
    case "step.summary":
      return [{ text: `[summary of earlier turns]\n${entry.text}`, weight: TOLD * 4 }];
    case "step.input":
      return [{ text: `[to the agent]\n${entry.text}${images}`, weight: TOLD }];
    case "step.result":
      return [
        {
          text: `[${entry.isError ? "error" : "result"} of call ${entry.index + 1}, ${entry.tool}]\n${entry.text}${images}`,
          weight: 1,
        },
      ];
    case "step.reply":
      return entry.parts
        .filter((part) => part.type !== "reasoning")
        .map((part) => ({
          text:
            part.type === "call" ? `[agent calls ${part.name}]\n${JSON.stringify(part.args)}` : `[agent]\n${part.text}`,
          weight: 1,
        }));
    default:
      return [];
  }
}
