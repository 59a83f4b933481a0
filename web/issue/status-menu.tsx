import { Menu } from "@base-ui/react/menu";
import type { ReactElement, ReactNode } from "react";
import type { IssueStatus } from "../../src/server/wire";
import { Status } from "../ui/status";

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
