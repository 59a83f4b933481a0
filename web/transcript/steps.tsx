import type { ReactNode } from "react";
import { Fold } from "../ui/display";
import { firstLine, plain } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Arguments, fieldsOf, Output } from "../ui/output";
import { Status } from "../ui/status";
import { JobImage } from "./job-image";
import type { CallLine } from "./lines";

/** The arguments that say most about a call, best first. */
const TELLING = "command pattern path url to name goal key question plan summary reason body status".split(" ");
const NAMES = { input: "Was told", reasoning: "Thought", summary: "Summary of earlier steps" };

interface CallProps extends Omit<CallLine, "kind"> {
  jobId: string;
  /** No result will come. */
  isAbandoned?: boolean;
  /** Goes between the arguments and the result. */
  children?: ReactNode;
}

/** A call and its result as one line that opens, with the result's images under it. */
export function Call({ jobId, tool, args, result, isAbandoned, children }: CallProps): ReactNode {
  const fields = fieldsOf(args);
  const telling = TELLING.map((key) => fields[key]).find((value) => typeof value === "string") ?? "";
  const isPlan = tool === "propose_plan" && telling !== "";
  const line = (
    <>
      <Status bare state={result ? (result.isError ? "failed" : "done") : isAbandoned ? "cancelled" : "waiting"} />
      <span className="max-w-1/2 shrink-0 truncate font-semibold">{plain(tool)}</span>
      <span className="max-w-3/5 truncate font-mono text-xs">
        {plain(firstLine(isPlan ? telling.replace(/^#+ /, "") : telling))}
      </span>
      <span className="min-w-0 flex-1 truncate text-right text-dim text-xs">
        {plain(firstLine(result?.text ?? ""))}
      </span>
    </>
  );
  return (
    <>
      <Fold line={line}>
        {isPlan ? <Markdown text={telling} /> : <Arguments args={args} />}
        {children}
        {result && <Output text={result.text} />}
      </Fold>
      {result?.images && (
        <div className="flex flex-wrap gap-2 py-1 sm:pl-6">
          {[...new Set(result.images.map(({ id }) => id))].map((id) => (
            <JobImage key={id} jobId={jobId} imageId={id} name={plain(firstLine(telling) || `Image from ${tool}`)} />
          ))}
        </div>
      )}
    </>
  );
}

export function FoldedText({ kind, text }: { kind: keyof typeof NAMES; text: string }): ReactNode {
  const heading = (
    <>
      <span className="shrink-0 font-medium">{NAMES[kind]}</span>
      <span className="truncate text-dim">{plain(text.slice(0, 200).replace(/\s+/g, " "))}</span>
    </>
  );
  return (
    <Fold line={heading}>
      <Output text={text} />
    </Fold>
  );
}
