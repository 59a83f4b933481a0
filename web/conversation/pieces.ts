import type { Fragment } from "../../src/server/wire";

/** All that has arrived of one reply's words or reasoning, or of one command's output. */
export interface Piece extends Pick<Fragment, "kind" | "after" | "text"> {
  /** The offset at which the next fragment belongs. */
  end: number;
}

const GAP = " … ";
/** Only the end of a running command's output is shown. */
const OUTPUT_CHARS = 4000;

export function withFragment(pieces: Piece[], { kind, after, offset, text }: Fragment): Piece[] {
  const known = pieces.find((piece) => piece.kind === kind && piece.after === after);
  const end = offset + text.length;
  if (!known) return [...pieces, { kind, after, end, text: offset > 0 ? GAP.trimStart() + text : text }];
  if (offset === 0) {
    // A reply is being tried again. If that begins with reasoning, the failed attempt's words go too.
    const isOfAttempt = (piece: Piece): boolean => piece === known || (kind === "reasoning" && piece.after === after);
    return [...pieces.filter((piece) => !isOfAttempt(piece)), { kind, after, end, text }];
  }
  // An earlier offset is a new attempt whose start was lost.
  const joined = offset < known.end ? GAP.trimStart() + text : known.text + (offset > known.end ? GAP : "") + text;
  const grown = { kind, after, end, text: kind === "output" ? joined.slice(-OUTPUT_CHARS) : joined };
  return pieces.map((piece) => (piece === known ? grown : piece));
}

/**
 * The pieces that nothing has replaced. Fragments outrun events, so a piece stays beside a later one until the log has
 * been read as far as that. If it still has no stored step then, it was an attempt that failed.
 */
export function current(pieces: Piece[], { settled, seq }: { settled: number; seq: number }): Piece[] {
  const since = Math.max(settled, ...pieces.map(({ after }) => (after <= seq ? after : 0)));
  return pieces.filter(({ after }) => after >= since);
}

/** Splits Markdown at its last blank line outside a code block, so that only the end is parsed again as it grows. */
export function splitFinished(text: string): [string, string] {
  let [cut, fence] = [0, ""];
  for (const { 1: mark, index } of text.matchAll(/^ *(`{3,}|~{3,})|\n\n(?=[^\s])/gm)) {
    if (!mark) cut = fence ? cut : index;
    else if (!fence) fence = mark;
    else if (mark.startsWith(fence)) fence = "";
  }
  return [text.slice(0, cut), text.slice(cut)];
}
