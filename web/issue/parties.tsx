import type { ReactNode } from "react";
import type { Issue, Party } from "../../src/server/wire";
import { useList } from "../api/queries";
import { type Options, SelectField, type Values } from "../ui/fields";

type Reference<Type> = { type: Type; id: string };

export const KINDS = { user: "person", agent: "agent", squad: "squad" };

export function keyOf(party: Reference<string> | null | undefined): string {
  return party ? `${party.type}:${party.id}` : "";
}

export function partyOf<Type extends Party["type"]>(key: string): Reference<Type> {
  const [type, id = ""] = key.split(":");
  return { type: type as Type, id };
}

/** Whom the person may pick. `current` stays among them, so that saving a form does not replace it unasked. */
export function useParties(types: Party["type"][], current?: Party | null): Options {
  const parties: Party[] = (useList("GET /mentions", {}).data ?? []).filter(({ type }) => types.includes(type));
  if (current && !parties.some(({ id }) => id === current.id)) parties.push(current);
  return parties.map((party) => [keyOf(party), `${party.name} (${KINDS[party.type]})`]);
}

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
