import { useDroppable } from "@dnd-kit/core";
import type { ReactNode } from "react";
import type { IssueStatus } from "../../src/server/wire";
import { useList } from "../api/queries";
import { ShowOlder, useStretch } from "../ui/long-list";
import { useParam } from "../ui/page";
import { Loaded } from "../ui/states";
import { labelOf, Status } from "../ui/status";
import { Card, type Moves } from "./card";

export function Column({ status, moves }: { status: IssueStatus; moves: Moves }): ReactNode {
  const [project] = useParam("project");
  const stretch = useStretch();
  const issues = useList("GET /issues", { query: { status, project: project || undefined } }, stretch.most);
  const { setNodeRef, isOver } = useDroppable({ id: status });
  const count = issues.data?.length ?? 0;
  const width = count > 0 ? "md:min-w-39 md:flex-[2] md:overflow-y-auto" : "md:min-w-28 md:flex-1";
  return (
    <section
      ref={setNodeRef}
      aria-label={labelOf(status)}
      className={`relative flex flex-col gap-1.5 rounded-lg p-1.5 ${width} ${isOver ? "bg-hover" : "bg-panel"}`}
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
        {(items) => items.map((issue) => <Card key={issue.id} issue={issue} moves={moves} />)}
      </Loaded>
      <ShowOlder stretch={stretch} shown={issues.data} />
    </section>
  );
}
