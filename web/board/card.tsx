import { useDraggable } from "@dnd-kit/core";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";
import type { IssueListing, IssueStatus } from "../../src/server/wire";
import { STATUSES, StatusMenu } from "../issue/controls";
import { Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { Tag } from "../ui/display";
import { count } from "../ui/format";
import { Status } from "../ui/status";

export interface Moves {
  move(issue: IssueListing, status: IssueStatus): void;
  /** The last move that the server took. */
  last?: { issue: IssueListing; status: IssueStatus };
}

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
        {issue.held && <Tag title="It starts once its dependencies are in review or done">held</Tag>}
        {issue.openJobs > 0 && <Tag title="Jobs that have not ended">{count(issue.openJobs, "job")}</Tag>}
        {control}
      </div>
      {title ?? <p className="font-medium">{issue.title}</p>}
      {issue.assignee && (
        <p className="mt-1 text-dim text-xs">
          <Named who={issue.assignee} />
        </p>
      )}
    </div>
  );
}

export function Card({ issue, moves: { move, last } }: { issue: IssueListing; moves: Moves }): ReactNode {
  const { setNodeRef, listeners, isDragging } = useDraggable({ id: `${issue.status} ${issue.id}`, data: issue });
  const link = useRef<HTMLAnchorElement>(null);
  // A card that moved is a new element in another column, and the focus goes with it.
  const hasArrived = last?.issue.id === issue.id && last.status === issue.status;
  useEffect(() => {
    if (hasArrived) link.current?.focus();
  }, [hasArrived]);

  function step({ key, shiftKey }: KeyboardEvent): void {
    const next = STATUSES[STATUSES.indexOf(issue.status) + (STEPS[key] ?? 0)];
    if (shiftKey && next) move(issue, next);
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
            className="link line-clamp-3"
          >
            {issue.title}
          </Link>
        }
      />
    </div>
  );
}
