import { diffLines } from "diff";
import { type ReactNode, useMemo, useState } from "react";
import { type ChangeData, Diff, markEdits, tokenize } from "react-diff-view";
import { Button } from "../ui/actions";
import { count, plain } from "../ui/format";
import "./diff.css";

const SHOWN_LINES = 14;
/** Past this many differing lines, a comparison would hold the page up, and one text simply replaces the other. */
const MOST_COMPARED = 500;

function changesOf(before: string, after: string): ChangeData[] {
  const parts = diffLines(before, after, { maxEditLength: MOST_COMPARED, ignoreNewlineAtEof: true }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  let [oldLine, newLine] = [0, 0];
  return parts.flatMap(({ value, added, removed }) =>
    (value ? value.replace(/\r?\n$/, "").split(/\r?\n/) : []).map((content): ChangeData => {
      if (added) return { type: "insert", isInsert: true, content, lineNumber: ++newLine };
      if (removed) return { type: "delete", isDelete: true, content, lineNumber: ++oldLine };
      return { type: "normal", isNormal: true, content, oldLineNumber: ++oldLine, newLineNumber: ++newLine };
    }),
  );
}

/** What one call replaced with what. It has no line numbers, since a call does not say where in the file it is. */
export function EditDiff({ before, after }: { before: string; after: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const all = useMemo(() => changesOf(plain(before), plain(after)), [before, after]);
  if (all.length === 0) return null;
  const changes = isWhole ? all : all.slice(0, SHOWN_LINES);
  const hunks = [{ content: "", oldStart: 1, newStart: 1, oldLines: all.length, newLines: all.length, changes }];
  const tokens = isWhole ? undefined : tokenize(hunks, { enhancers: [markEdits(hunks)] });
  return (
    <div className="card overflow-hidden">
      <Diff viewType="unified" diffType="modify" gutterType="none" hunks={hunks} tokens={tokens} />
      {all.length > SHOWN_LINES && (
        <Button look="quiet" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show all ${count(all.length, "line")}`}
        </Button>
      )}
    </div>
  );
}
