import type { ReactNode } from "react";
import type { Job } from "../../src/server/wire";
import { api } from "../api/client";
import { isOver } from "../job/phase";
import { ActionButton } from "../ui/actions";
import { Scroller } from "../ui/display";
import { firstLine, plain } from "../ui/format";
import { Status } from "../ui/status";

/** The commands that are still running. Closing a page does not leave a conversation, so a button ends them. */
export function Background({ job: { id, background = [], status, canManage } }: { job: Job }): ReactNode {
  if (background.length === 0) return null;
  return (
    <section aria-label="Background commands" className="card flex items-start gap-2 bg-panel py-1 pr-1 pl-2">
      <Scroller className="max-h-21 min-w-0 flex-1">
        {background.map(({ name, command }) => (
          <p key={name} className="flex h-7 items-center gap-2">
            <Status bare state="running" />
            <span className="shrink-0 font-medium">{name}</span>
            <span className="truncate font-mono text-xs">{plain(firstLine(command))}</span>
          </p>
        ))}
      </Scroller>
      {/* During a turn some belong to tasks, and end only with those. */}
      {canManage && isOver(status) && (
        <ActionButton act={() => api("POST /jobs/{id}/leave", { id })}>
          {background.length > 1 ? "Stop all" : "Stop"}
        </ActionButton>
      )}
    </section>
  );
}
