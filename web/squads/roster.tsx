import type { ReactNode } from "react";
import type { Squad } from "../../src/server/wire";
import { Named } from "../ui/avatar";
import { Status } from "../ui/status";

type SquadMember = Squad["leader"];

export function rosterOf({ leader, members }: Squad): SquadMember[] {
  return [leader, ...members.filter(({ id }) => id !== leader.id)];
}

export function MemberLine({ member }: { member: SquadMember }): ReactNode {
  return (
    <span className="flex min-w-0 flex-1 items-center gap-2">
      <Named who={member} />
      <span className="min-w-12 flex-1 truncate text-dim">{member.role}</span>
      {member.status && <Status state={member.status} />}
    </span>
  );
}
