import { type MemberSpec, type TaskSpec, toAssignment } from "../../config/plan.js";
import type { Declared } from "../../kernel/commands/team.js";
import type { Check } from "../../types/assignment.js";
import { confine, type Delegator, delegateTo, profileNamed } from "../delegate.js";

export interface TeamSpec {
  members?: MemberSpec[];
  tasks?: TaskSpec[];
}

/** Turns members and tasks as a plan or a lead writes them into what the kernel adds. `by` wrote their checks. */
export function declare({ members = [], tasks = [] }: TeamSpec, by: Check["by"], from: Delegator): Declared[] {
  const one = (spec: MemberSpec & Pick<TaskSpec, "owner">, place: [string, number], isMember: boolean): Declared => {
    const profile = profileNamed(from.project, spec.profile, [...place, "profile"]);
    const delegate = isMember || spec.profile ? delegateTo(profile, from) : undefined;
    const declared = { name: spec.name, place, ...(isMember && { member: delegate }) };
    const hasTask = spec.goal !== undefined || spec.criteria?.length || spec.checks?.length || spec.depends_on?.length;
    if (isMember && !hasTask) return declared;

    const asked = toAssignment(spec, by, from.project.settings.limits, place);
    const assignment = confine(asked, from.policy, delegate?.policy, place);
    const needs = !isMember && spec.profile ? profile.name : undefined;
    return { ...declared, task: { assignment, dependsOn: spec.depends_on ?? [], profile: needs, owner: spec.owner } };
  };
  return [
    ...members.map((spec, index) => one(spec, ["members", index], true)),
    ...tasks.map((spec, index) => one(spec, ["tasks", index], false)),
  ];
}
