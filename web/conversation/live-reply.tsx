import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import type { Fragment } from "../../src/server/wire";
import { subscribe } from "../api/stream";
import { plain } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { current, type Piece, splitFinished, withFragment } from "./pieces";

const SHOWN_LINES = 12;
const REASONING_CHARS = 600;

function Arriving({ kind, text }: Piece): ReactNode {
  if (kind === "reasoning") {
    const end = text.length > REASONING_CHARS ? `…${text.slice(-REASONING_CHARS)}` : text;
    return <p className="whitespace-pre-wrap px-1 py-1 text-dim italic">{plain(end)}</p>;
  }
  if (kind === "output") {
    // A progress bar draws its line again after a carriage return.
    const lines = text
      .trimEnd()
      .split(/\r?\n/)
      .slice(-SHOWN_LINES)
      .map((line) => line.slice(line.lastIndexOf("\r") + 1));
    return <pre className="code my-1 rounded-md border bg-panel px-3 py-2 sm:ml-6">{plain(lines.join("\n"))}</pre>;
  }
  const [finished, rest] = splitFinished(text);
  return (
    <div className="space-y-2 px-1 py-2">
      {finished && <Markdown text={finished} />}
      <Markdown text={rest} />
    </div>
  );
}

interface LiveProps {
  jobId: string;
  member: string;
  settled: number;
  seq: number;
}

/** What the member is in the middle of. Only this is drawn again when a fragment arrives. */
export function LiveReply({ jobId, member, ...log }: LiveProps): ReactNode {
  const [pieces, setPieces] = useState<Piece[]>([]);
  const take = useEffectEvent((fragment: Fragment) => {
    if (fragment.jobId === jobId && fragment.member === member) {
      setPieces((known) => current(withFragment(known, fragment), log));
    }
  });
  useEffect(() => subscribe((note) => "jobId" in note && take(note), jobId), [jobId]);
  return (
    <div data-live>
      {current(pieces, log).map((piece) => (
        <Arriving key={`${piece.after} ${piece.kind}`} {...piece} />
      ))}
    </div>
  );
}
