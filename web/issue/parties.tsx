import type { ComponentProps, ReactNode } from "react";
import type { Party } from "../../src/server/wire";
import { useList } from "../api/queries";
import { type Options, SelectField } from "../ui/fields";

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

export function AssigneeField({ current, ...props }: { current?: Party | null } & ComponentProps<"select">): ReactNode {
  const parties = useParties(["squad", "agent", "user"], current);
  return (
    <SelectField
      label="Assignee"
      options={[["", "Nobody"], ...parties]}
      hint="An agent or a squad starts at once, unless the issue is in the backlog or waits for a dependency."
      {...props}
    />
  );
}

export function assigneeOf(key: string): ReturnType<typeof partyOf> | null {
  return key ? partyOf(key) : null;
}
