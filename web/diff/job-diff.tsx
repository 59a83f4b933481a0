import { memo, type ReactNode } from "react";
import { Diff, markEdits, tokenize } from "react-diff-view";
import type { Job, Reply } from "../../src/server/wire";
import { useFixed, useRead } from "../api/queries";
import { Fold, Tag } from "../ui/display";
import { plain, some } from "../ui/format";
import { Empty, Loaded } from "../ui/states";
import { type ChangedFile, filesOf } from "./files";
import "./diff.css";

/** Files open by themselves until this many lines are shown. */
const OPEN_LINES = 1500;

function Lines({ file: { type, hunks }, marksEdits }: { file: ChangedFile; marksEdits: boolean }): ReactNode {
  const tokens = marksEdits ? tokenize(hunks, { enhancers: [markEdits(hunks)] }) : undefined;
  return <Diff viewType="unified" diffType={type} hunks={hunks} tokens={tokens} />;
}

const Patch = memo(function Patch({ patch }: { patch: string }): ReactNode {
  let shown = 0;
  return filesOf(patch).map((file) => {
    const changes = file.hunks.flatMap((hunk) => hunk.changes);
    const fits = shown + changes.length <= OPEN_LINES;
    if (fits) shown += changes.length;
    const line = (
      <>
        <span className="truncate font-medium font-mono text-xs">{file.path}</span>
        {file.labels.map((label) => (
          <Tag key={label}>{label}</Tag>
        ))}
        {changes.length > 0 && (
          <>
            <span className="ml-auto text-good text-xs">+{changes.filter(({ type }) => type === "insert").length}</span>
            <span className="text-bad text-xs">−{changes.filter(({ type }) => type === "delete").length}</span>
          </>
        )}
      </>
    );
    return (
      <Fold key={file.type + file.path} line={line} startsOpen={fits && changes.length > 0}>
        <div className="card overflow-hidden">
          {changes.length > 0 ? (
            <Lines file={file} marksEdits={fits} />
          ) : (
            <p className="p-3 text-dim">
              {file.labels.includes("binary") ? "A binary file has no lines to show." : "No lines changed."}
            </p>
          )}
        </div>
      </Fold>
    );
  });
});

export function Changes({
  diff: { patch, ignored },
  files,
}: {
  diff: Reply<"GET /jobs/{id}/diff">;
  files?: Job["files"];
}): ReactNode {
  if (!patch.trim() && !ignored) return <Empty title="No changes" />;
  return (
    <div>
      {files && <p className="mb-2 text-dim">These changes have been {files}.</p>}
      {patch.split(/^(?=# Not accepted: )/m).map((part) => {
        const mark = /^# (Not accepted: .*)\n/.exec(part)?.[1];
        return (
          <div key={mark ?? ""}>
            {mark && <p className="my-2 font-medium text-warn">{plain(mark)}</p>}
            <Patch patch={mark ? part.slice(part.indexOf("\n") + 1) : part} />
          </div>
        );
      })}
      {ignored && (
        <p className="mt-2 text-warn">Ignored files of yours that it changed or deleted: {plain(some(ignored, 20))}</p>
      )}
    </div>
  );
}

/** What the host saw change, in the whole job or in one task. */
export function JobDiff({ job, task }: { job: Job; task?: string }): ReactNode {
  const diff = useRead("GET /jobs/{id}/diff", { id: job.id, query: { task } });
  return <Loaded query={diff}>{(loaded) => <Changes diff={loaded} files={job.files} />}</Loaded>;
}

/** What a turn that has ended changed. An undo does not alter that. */
export function TurnDiff({ jobId, turn }: { jobId: string; turn: number }): ReactNode {
  const diff = useFixed("GET /jobs/{id}/diff", { id: jobId, query: { turn } });
  return <Loaded query={diff}>{(loaded) => <Changes diff={loaded} />}</Loaded>;
}
