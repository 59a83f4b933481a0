import { FileDiff, Redo2, Undo2 } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Delivery } from "../../src/server/wire";
import { api } from "../api/client";
import { TurnDiff } from "../diff/job-diff";
import { isOver } from "../job/phase";
import { CheckLine } from "../task/delivery";
import { ActionButton, Button, tell } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Tag } from "../ui/display";
import { cost, count, plain, some } from "../ui/format";
import { Reason } from "../ui/output";
import { Status } from "../ui/status";
import type { TurnEnd } from "./entries";

export function pathsOf({ result }: TurnEnd, delivery: Delivery | undefined): string[] {
  return result?.paths ?? delivery?.changedPaths ?? [];
}

interface Props extends TurnEnd {
  jobId: string;
  /** The turn's last delivery, which has its checks' output. */
  delivery?: Delivery;
  mayUndo: boolean;
  /** Where its diff is open, if it is. */
  diff?: "beside" | "below";
  showDiff(turn: number | null): void;
}

function Undo({ jobId: id, turn, isUndone, canRedo }: Props): ReactNode {
  async function undo(body: { turn: number } | { redo: true }): Promise<void> {
    const { paths } = await api("POST /jobs/{id}/undo", { id, body });
    if (paths.length === 0) tell("No file had to change.");
  }
  return (
    <>
      {canRedo && (
        <ActionButton look="quiet" act={() => undo({ redo: true })}>
          <Redo2 /> Redo
        </ActionButton>
      )}
      <FormDialog
        trigger={
          !isUndone && (
            <Button look="quiet">
              <Undo2 /> Undo
            </Button>
          )
        }
        title={`Undo turn ${turn}?`}
        description="Takes back what this turn changed, and tells the lead. Later changes are kept."
        verb="Undo"
        submit={() => undo({ turn })}
      />
    </>
  );
}

/** Closes a turn with its files, its checks and its cost. */
export const TurnEndView = memo(function TurnEndView(props: Props): ReactNode {
  const { jobId, turn, status, reason, result, delivery, isUndone, mayUndo, diff, showDiff } = props;
  const paths = pathsOf(props, delivery);
  const checks = delivery?.checks ?? [];
  const hasFailed = isOver(status) && status !== "completed";
  const isPlain = paths.length === 0 && checks.length === 0 && !hasFailed;
  const spent = result && cost({ ...result.usage, tokens: result.usage.inputTokens + result.usage.outputTokens });
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for a form's controls
    <div role="group" aria-label={`End of turn ${turn}`} className={isPlain ? "px-1" : "card my-1 bg-panel px-2 py-1"}>
      <div className="flex flex-wrap items-center gap-x-3">
        <p className={`text-dim text-xs tabular-nums ${isPlain ? "" : "pl-1 leading-7"}`}>
          Turn {turn}
          {spent && ` · ${spent}`}
        </p>
        {hasFailed && <Status state={status} />}
        {!hasFailed && !isPlain && <Status state={(result ?? delivery)?.checked ? "checked" : "unchecked"} />}
        {isUndone && paths.length > 0 && <Tag>undone</Tag>}
        {paths.length > 0 && (
          <div className="ml-auto flex">
            <Button look="quiet" aria-expanded={diff !== undefined} onClick={() => showDiff(diff ? null : turn)}>
              <FileDiff /> {count(paths.length, "file")}
            </Button>
            {mayUndo && <Undo {...props} />}
          </div>
        )}
      </div>
      {hasFailed && reason && (
        <div className="px-1 pb-1">
          <Reason text={reason} />
        </div>
      )}
      {paths.length > 0 && <p className="code px-1 pb-1">{plain(some(paths, 6))}</p>}
      {checks.map((check) => (
        <CheckLine key={check.setBy + check.command} check={check} />
      ))}
      {diff === "below" && <TurnDiff jobId={jobId} turn={turn} />}
    </div>
  );
});
