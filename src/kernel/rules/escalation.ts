import type { Contender, MemberRow, TaskRow } from "../../store/schema.js";

/** The failures that say that the contender could not do the work. Any other would meet the next one too. */
const ESCALATING = ["rejected", "loop", "no_delivery", "step_limit"];

/** A member as it joined, whichever contender it is now. */
export function asJoined({ profile, policy }: Pick<MemberRow, "profile" | "policy">): Contender {
  const { contenders } = profile;
  return (contenders?.at && contenders.all[0]) || { profile, policy };
}

/** Who takes over a task that has failed with this code, if anyone does. */
export function nextContender(owner: MemberRow, task: TaskRow, code: string): Contender | undefined {
  if (!ESCALATING.includes(code)) return undefined;
  return owner.profile.contenders?.all[(task.totals.escalations ?? 0) + 1];
}
