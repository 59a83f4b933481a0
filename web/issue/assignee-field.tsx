import type { ReactNode } from "react";
import type { Issue } from "../../src/server/wire";
import { SelectField, type Values } from "../ui/fields";
import { keyOf, partyOf, useParties } from "./parties";

export function AssigneeField({ issue }: { issue?: Issue }): ReactNode {
  const parties = useParties(["squad", "agent", "user"], issue?.assignee);
  return (
    <SelectField
      label="Assignee"
      name="assignee"
      defaultValue={keyOf(issue?.assignee)}
      options={[["", "Nobody"], ...parties]}
      hint="An agent or a squad starts work at once, unless the issue is in the backlog."
    />
  );
}

export function assigneeOf({ text }: Values): ReturnType<typeof partyOf> | null {
  return text("assignee") ? partyOf(text("assignee")) : null;
}
