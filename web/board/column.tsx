import { useDroppable } from "@dnd-kit/core";
import { type ReactNode, useState } from "react";
import type { IssueStatus } from "../../src/server/wire";
import { useList } from "../api/queries";
import { Button } from "../ui/actions";
import { ShowOlder, useStretch } from "../ui/long-list";
import { useParam } from "../ui/page";
import { Loaded } from "../ui/states";
import { labelOf, Status } from "../ui/status";
import { Card, type Moves } from "./card";

/** On a phone the columns are stacked, so each shows this many cards until it is opened. */
const FEW = 3;

export function Column({ status, moves }: { status: IssueStatus; moves: Moves }): ReactNode {
  const [project] = useParam("project");
  const [search] = useParam("search");
  const [isOpen, setOpen] = useState(false);
  const stretch = useStretch();
  const query = { status, project: project || undefined, q: search.trim().slice(0, 200) || undefined };
  const issues = useList("GET /issues", { query }, stretch.most);
  const { setNodeRef, isOver } = useDroppable({ id: status });
  const count = issues.data?.length ?? 0;
  const width = count > 0 ? "md:min-w-37 md:flex-[2] md:overflow-y-auto" : "md:min-w-28 md:flex-1";
  return (
    <section
      ref={setNodeRef}
      aria-label={labelOf(status)}
      className={`relative flex flex-col gap-1.5 rounded-lg p-1.5 ${width} ${isOver || moves.aim === status ? "bg-hover outline-2 outline-brand -outline-offset-2" : "bg-panel"}`}
    >
      <h2 className="flex items-center gap-2 px-1.5 py-1">
        <Status state={status} />{" "}
        {count > 0 && (
          <span className="text-dim tabular-nums">
            {count}
            {count === stretch.most && "+"}
          </span>
        )}
      </h2>
      <Loaded query={issues}>
        {(items) =>
          items.map((issue, at) => (
            <div
              key={issue.id}
              className={
                isOpen || at < FEW || issue.trouble || issue.attention || issue.id === moves.last?.issue.id
                  ? undefined
                  : "max-md:hidden"
              }
            >
              <Card issue={issue} moves={moves} />
            </div>
          ))
        }
      </Loaded>
      <div className={isOpen ? "empty:hidden" : "empty:hidden max-md:hidden"}>
        <ShowOlder stretch={stretch} shown={issues.data} />
      </div>
      {count > FEW && (
        <div className="text-center md:hidden">
          <Button look="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? "Show fewer" : "Show more"}
          </Button>
        </div>
      )}
    </section>
  );
}
