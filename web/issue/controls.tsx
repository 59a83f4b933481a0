import { Menu } from "@base-ui/react/menu";
import { CircleHelp, CirclePause, CircleX } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { Link } from "wouter";
import type { Input, IssueListing, IssueStatus } from "../../src/server/wire";
import { api } from "../api/client";
import { tell } from "../ui/actions";
import { Status } from "../ui/status";
import { ProjectTag } from "./project";

const TROUBLES = {
  asks: ["Needs an answer", CircleHelp, "text-warn"],
  paused: ["Paused", CirclePause, "text-warn"],
  failed: ["Failed", CircleX, "text-bad"],
} as const;

/** What keeps an issue's work from going on, as a link to the job where that is mended. */
export function Trouble({ issue: { trouble } }: { issue: IssueListing }): ReactNode {
  if (!trouble) return null;
  const [label, Icon, tone] = TROUBLES[trouble.kind];
  return (
    <Link
      href={`/jobs/${trouble.jobId}`}
      title={`Open the job of ${trouble.agentName}`}
      draggable={false}
      className={`inline-flex min-h-6 shrink-0 items-center gap-1 font-medium text-xs hover:underline ${tone}`}
    >
      <Icon /> {label}
    </Link>
  );
}

export function IssueLine({ issue }: { issue: IssueListing }): ReactNode {
  return (
    <span className="flex min-w-0 flex-1 basis-72 items-center gap-2">
      <Status bare state={issue.status} />
      <span className="text-dim tabular-nums">#{issue.number}</span>
      <Link href={`/issues/${issue.number}`} className="link truncate">
        {issue.title}
      </Link>
      <ProjectTag issue={issue} />
      <Trouble issue={issue} />
    </span>
  );
}

export const STATUSES: IssueStatus[] = ["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"];

export function StatusMenu({ trigger, move }: { trigger: ReactElement; move(status: IssueStatus): void }): ReactNode {
  return (
    <Menu.Root>
      <Menu.Trigger render={trigger} />
      <Menu.Portal>
        <Menu.Positioner align="start" sideOffset={4} className="z-40">
          <Menu.Popup className="card w-40 p-1 shadow-lg outline-none">
            {STATUSES.map((status) => (
              <Menu.Item
                key={status}
                onClick={() => move(status)}
                className="flex cursor-pointer rounded px-2 py-1 data-highlighted:bg-hover"
              >
                <Status state={status} />
              </Menu.Item>
            ))}
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}

/** A change can succeed and still fail to wake the assignee, which the person must hear of. */
export async function changeIssue(id: string, body: Input<"PATCH /issues/{id}">["body"]): Promise<void> {
  const { triggers } = await api("PATCH /issues/{id}", { id, body });
  for (const { outcome, target, message } of triggers)
    if (outcome === "blocked") tell(`${target.name} was not woken: ${message}`);
}

/** A move is from where the person saw the issue, and is refused if it has left there meanwhile. */
export function moveIssue(issue: IssueListing, status: IssueStatus): Promise<void> {
  return changeIssue(issue.id, { status, expected: { status: issue.status } });
}
