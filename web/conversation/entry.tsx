import { FileText, Info } from "lucide-react";
import { memo, type ReactNode } from "react";
import { EditDiff } from "../diff/edit-diff";
import { JobImage } from "../transcript/job-image";
import { Call, FoldedText } from "../transcript/steps";
import { Subagent } from "../transcript/transcript";
import { Fold } from "../ui/display";
import { firstLine, plain } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { fieldsOf, Output } from "../ui/output";
import { Status } from "../ui/status";
import type { Entry, TurnEnd } from "./entries";

type Shown<Each = Exclude<Entry, TurnEnd>> = Each extends unknown ? Omit<Each, "key"> & { jobId: string } : never;

function Said({ text, to }: { text: string; to?: string }): ReactNode {
  return (
    <p className="mt-3 mb-1 ml-auto w-fit max-w-[88%] whitespace-pre-wrap rounded-xl bg-hover px-3 py-2 wrap-anywhere">
      <span className="sr-only">You: </span>
      {to && <span className="font-medium text-busy">@{to} </span>}
      {text}
    </p>
  );
}

function Words({ text, from }: { text: string; from?: string }): ReactNode {
  return (
    <div className="px-1 py-2">
      {from && <p className="font-medium text-dim">{from}</p>}
      <Markdown text={text} />
    </div>
  );
}

/** What an edit replaced and with what, or what a file was given. */
function editOf(tool: string, args: unknown): { before: string; after: string } | undefined {
  const { old_text, new_text, content } = fieldsOf(args);
  const [before, after] = tool === "edit" ? [old_text, new_text] : tool === "write" ? ["", content] : [];
  return typeof before === "string" && typeof after === "string" ? { before, after } : undefined;
}

function LeadsCall({ jobId, tool, args, result, isAbandoned }: Extract<Shown, { kind: "call" }>): ReactNode {
  const isDone = result?.isError === false;
  // Its summary is shown as the reply.
  if (tool === "complete" && isDone) return null;
  const edit = isDone && editOf(tool, args);
  return (
    <>
      <Call {...{ jobId, tool, args, result, isAbandoned }}>
        <Subagent {...{ jobId, tool, args }} />
      </Call>
      {edit && (
        <div className="pb-1 sm:pl-6">
          <EditDiff {...edit} />
        </div>
      )}
    </>
  );
}

export const EntryView = memo(function EntryView(entry: Shown): ReactNode {
  switch (entry.kind) {
    case "said":
      return <Said text={entry.text} to={entry.to} />;
    case "text":
      return <Words text={entry.text} from={entry.from} />;
    case "call":
      return <LeadsCall {...entry} />;
    case "reasoning":
    case "summary":
      return <FoldedText kind={entry.kind} text={entry.text} />;
    case "notice":
      return (
        <p className="flex gap-2 px-1 py-1 text-dim text-xs">
          <Info className="mt-px" /> <span className="min-w-0">{plain(entry.text)}</span>
        </p>
      );
    case "attached":
      return (
        <ul aria-label="Attached" className="mb-1 flex flex-wrap items-end justify-end gap-2">
          {entry.files.map(({ name, image }, place) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: two files may have one name, and the list never changes
            <li key={place} className="flex max-w-full">
              {image ? (
                <JobImage jobId={entry.jobId} imageId={image.id} name={plain(name)} />
              ) : (
                <span className="card flex min-w-0 items-center gap-1.5 px-2 py-1">
                  <FileText className="text-dim" /> <span className="truncate">{plain(name)}</span>
                </span>
              )}
            </li>
          ))}
        </ul>
      );
    case "refused": {
      const findings = entry.findings.join("\n\n");
      const line = (
        <>
          <Status state="revise" />
          <span className="truncate text-dim">{plain(firstLine(findings))}</span>
        </>
      );
      return (
        <Fold line={line}>
          <Output text={findings} />
        </Fold>
      );
    }
  }
});
