import { useDraggable } from "@dnd-kit/core";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { IssueListing, IssueStatus } from "../../src/server/wire";
import { STATUSES, StatusMenu, Trouble } from "../issue/controls";
import { ProjectTag } from "../issue/project";
import { Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { Tag } from "../ui/display";
import { count } from "../ui/format";
import { labelOf, Status } from "../ui/status";

export interface Moves {
  move(issue: IssueListing, status: IssueStatus): void;
  /** The last move that the server took. */
  last?: { issue: IssueListing; status: IssueStatus };
  /** The column that the keyboard has chosen for a card. Nothing moves until Enter, since each move has its triggers. */
  aim?: IssueStatus;
  setAim(status?: IssueStatus): void;
}

const ATTENTION = {
  mention: "Mentions you",
  hop_limit: "Needs your word",
  failure: "Needs you",
  pull_request: "Its pull request needs you",
};

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export function CardFace({
  issue,
  control,
  title,
}: {
  issue: IssueListing;
  control?: ReactNode;
  title?: ReactNode;
}): ReactNode {
  return (
    <div className="card flex flex-col gap-1 px-2.5 pt-1 pb-2.5 shadow-xs">
      <div className="flex h-7 items-center gap-2 text-dim text-xs">
        <span className="mr-auto tabular-nums">#{issue.number}</span>
        {issue.held && <Tag title="It starts once its dependencies are in review or done">waits</Tag>}
        {issue.openJobs > 0 && <Tag title="Jobs that have not ended">{count(issue.openJobs, "job")}</Tag>}
        {control}
      </div>
      {title ?? <p className="font-medium">{issue.title}</p>}
      <Trouble issue={issue} />
      {issue.attention && !issue.trouble && (
        <p className="font-medium text-warn text-xs">{ATTENTION[issue.attention]}</p>
      )}
      <p className="mt-1 flex flex-wrap items-center justify-between gap-1 text-dim text-xs empty:hidden">
        {issue.assignee && <Named who={issue.assignee} />}
        <ProjectTag issue={issue} />
      </p>
    </div>
  );
}

export function Card({ issue, moves: { move, last, aim, setAim } }: { issue: IssueListing; moves: Moves }): ReactNode {
  const { setNodeRef, listeners, isDragging } = useDraggable({ id: `${issue.status} ${issue.id}`, data: issue });
  const link = useRef<HTMLAnchorElement>(null);
  // A card that moved is a new element in another column, and the focus goes with it.
  const hasArrived = last?.issue.id === issue.id && last.status === issue.status;
  useEffect(() => {
    if (hasArrived) link.current?.focus();
  }, [hasArrived]);

  const [hasFocus, setFocus] = useState(false);
  const target = hasFocus ? aim : undefined;
  // A card that is taken away while it has the focus gets no blur event.
  useEffect(() => (hasFocus ? () => setAim(undefined) : undefined), [hasFocus, setAim]);

  function step(event: KeyboardEvent): void {
    const { key, shiftKey } = event;
    if (shiftKey && STEPS[key]) {
      const next = STATUSES[STATUSES.indexOf(target ?? issue.status) + STEPS[key]];
      if (next) setAim(next === issue.status ? undefined : next);
    } else if (target && (key === "Enter" || key === "Escape")) {
      if (key === "Enter") move(issue, target);
      setAim(undefined);
    } else return;
    event.preventDefault();
  }
  const trigger = (
    <Button look="quiet" aria-label={`Move #${issue.number}`}>
      <Status bare state={issue.status} />
    </Button>
  );
  return (
    <div
      ref={setNodeRef}
      {...listeners}
      className={`cursor-grab touch-manipulation select-none ${isDragging ? "opacity-40" : ""}`}
    >
      <CardFace
        issue={issue}
        control={
          <span className="-mr-1.5">
            <StatusMenu trigger={trigger} move={(status) => move(issue, status)} />
          </span>
        }
        title={
          <Link
            ref={link}
            href={`/issues/${issue.number}`}
            draggable={false}
            onKeyDown={step}
            onFocus={() => setFocus(true)}
            onBlur={() => setFocus(false)}
            className="link line-clamp-3"
          >
            {issue.title}
          </Link>
        }
      />
      {hasFocus && (
        <p role="status" className="px-1 text-busy text-xs">
          {target && `Enter moves it to ${labelOf(target)}. Escape leaves it.`}
        </p>
      )}
    </div>
  );
}
