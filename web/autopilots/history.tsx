import type { ReactNode } from "react";
import { Link } from "wouter";
import type { AutopilotRun } from "../../src/server/wire";
import { useList } from "../api/queries";
import { Rows } from "../ui/display";
import { ShowOlder, useStretch } from "../ui/long-list";
import { Section } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { Ago } from "../ui/time";

export function History({ id }: { id: string }): ReactNode {
  const stretch = useStretch();
  const runs = useList("GET /autopilots/{id}/runs", { id }, stretch.most);
  const users = useList("GET /users", {}).data ?? [];
  function sourceOf({ source, key, clickedBy }: AutopilotRun): string {
    if (source === "label") return `For the forge's issue ${key}`;
    if (source !== "click") return source === "schedule" ? "On schedule" : "By webhook";
    const clicker = users.find((user) => user.id === clickedBy);
    return clicker ? `By a click from ${clicker.name}` : "By a click";
  }
  return (
    <Section title="History">
      <Loaded query={runs}>
        {(items) => (
          <Rows items={items} empty={<Empty title="No runs to show" />}>
            {(run) => (
              <>
                <Status state={run.outcome} className="w-20" />
                <span className="min-w-0 flex-1">{sourceOf(run)}</span>
                {run.issueId && (
                  <Link href={`/issues/${run.issueId}`} className="link text-busy">
                    Its issue
                  </Link>
                )}
                <Ago at={run.createdAt} />
                {run.reason && <p className="w-full text-dim sm:pl-24">{run.reason}</p>}
              </>
            )}
          </Rows>
        )}
      </Loaded>
      <ShowOlder stretch={stretch} shown={runs.data} />
    </Section>
  );
}
