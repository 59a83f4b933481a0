import { DndContext, type DragEndEvent, DragOverlay, pointerWithin } from "@dnd-kit/core";
import { type ReactNode, useState } from "react";
import type { IssueListing, IssueStatus } from "../../src/server/wire";
import { moveIssue, STATUSES } from "../issue/controls";
import { NewIssue } from "../issue/issue-form";
import { ProjectFilter } from "../jobs/project-fields";
import { SearchBox } from "../jobs/search-box";
import { useAction } from "../ui/actions";
import { Page } from "../ui/page";
import { labelOf } from "../ui/status";
import { CardFace, type Moves } from "./card";
import { Column } from "./column";
import { QuickCreate } from "./quick-create";
import { useCardSensors } from "./sensors";

export function BoardPage(): ReactNode {
  const [dragged, setDragged] = useState<IssueListing>();
  const [last, setLast] = useState<{ issue: IssueListing; status: IssueStatus }>();
  const [aim, setAim] = useState<IssueStatus>();
  const sensors = useCardSensors();
  const moving = useAction(async (move: NonNullable<typeof last>) => {
    await moveIssue(move.issue, move.status);
    setLast(move);
  });
  const moves: Moves = {
    last,
    aim,
    setAim,
    move: (issue, status) => status !== issue.status && moving.mutate({ issue, status }),
  };

  function drop({ collisions }: DragEndEvent): void {
    // The event's `over` is a render behind its collisions.
    const column = collisions?.[0];
    if (dragged && column) moves.move(dragged, column.id as IssueStatus);
    setDragged(undefined);
  }
  return (
    <Page
      title="Issues"
      width="max-w-none"
      actions={
        <>
          <QuickCreate />
          <NewIssue />
        </>
      }
    >
      <div className="-mb-2 flex flex-wrap items-center gap-2">
        <SearchBox label="Search issues" placeholder="Search titles, descriptions and comments" />
        <ProjectFilter />
      </div>
      <DndContext
        sensors={sensors}
        collisionDetection={pointerWithin}
        onDragStart={({ active }) => setDragged(active.data.current as IssueListing)}
        onDragEnd={drop}
        onDragCancel={() => setDragged(undefined)}
      >
        <div className="flex flex-1 flex-col gap-2 md:max-h-[calc(100dvh-10.25rem)] md:flex-row md:overflow-x-auto">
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
        Drag a card to move it, use its status button, or choose a column with Shift and ← or →, then press Enter.{" "}
        <span role="status">{last && `Moved #${last.issue.number} to ${labelOf(last.status)}.`}</span>
      </p>
    </Page>
  );
}
