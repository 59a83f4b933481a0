import {
  DndContext,
  type DragEndEvent,
  DragOverlay,
  MouseSensor,
  pointerWithin,
  TouchSensor,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import { type ReactNode, useState } from "react";
import type { IssueListing, IssueStatus } from "../../src/server/wire";
import { changeIssue, STATUSES } from "../issue/controls";
import { NewIssue } from "../issue/issue-form";
import { ProjectFilter } from "../jobs/project-fields";
import { useAction } from "../ui/actions";
import { Page } from "../ui/page";
import { labelOf } from "../ui/status";
import { CardFace, type Moves } from "./card";
import { Column } from "./column";
import { QuickCreate } from "./quick-create";

export function BoardPage(): ReactNode {
  const [dragged, setDragged] = useState<IssueListing>();
  const [last, setLast] = useState<{ issue: IssueListing; status: IssueStatus }>();
  const sensors = useSensors(
    useSensor(MouseSensor, { activationConstraint: { distance: 5 } }),
    useSensor(TouchSensor, { activationConstraint: { delay: 250, tolerance: 5 } }),
  );
  const moving = useAction(async (move: NonNullable<typeof last>) => {
    await changeIssue(move.issue.id, { status: move.status });
    setLast(move);
  });
  const moves: Moves = { last, move: (issue, status) => status !== issue.status && moving.mutate({ issue, status }) };

  function drop({ over }: DragEndEvent): void {
    if (dragged && over) moves.move(dragged, over.id as IssueStatus);
    setDragged(undefined);
  }
  return (
    <Page
      title="Issues"
      width="max-w-none"
      actions={
        <>
          <ProjectFilter />
          <QuickCreate />
          <NewIssue />
        </>
      }
    >
      <DndContext
        sensors={sensors}
        collisionDetection={pointerWithin}
        onDragStart={({ active }) => setDragged(active.data.current as IssueListing)}
        onDragEnd={drop}
        onDragCancel={() => setDragged(undefined)}
      >
        <div className="flex flex-1 flex-col gap-2 md:max-h-[calc(100dvh-7.5rem)] md:flex-row md:overflow-x-auto">
          {STATUSES.map((status) => (
            <Column key={status} status={status} moves={moves} />
          ))}
        </div>
        <DragOverlay dropAnimation={null}>
          {dragged && (
            <div className="cursor-grabbing rounded-lg shadow-xl">
              <CardFace issue={dragged} />
            </div>
          )}
        </DragOverlay>
      </DndContext>
      <p className="-my-2 text-dim text-xs">
        Drag a card to move it, use its status button, or press Shift with ← or → on it.{" "}
        <span role="status">{last && `Moved #${last.issue.number} to ${labelOf(last.status)}.`}</span>
      </p>
    </Page>
  );
}
