import { REVIEWER_PROFILE } from "../config/defaults.js";
import type { Project } from "../config/project.js";
import type { Delegate } from "../kernel/commands/create.js";
import type { RunState } from "../kernel/commands/runs.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { JobCall, Request } from "../tools/job-tool.js";
import { narrow } from "../tools/policy.js";
import type { Access } from "../tools/tool.js";
import type { Assignment, Isolation } from "../types/assignment.js";
import { nameKey } from "../types/name.js";
import type { Policy } from "../types/policy.js";
import type { Profile } from "../types/profile.js";
import { type Place, Refusal } from "../types/refusal.js";
import { isInside } from "../types/task.js";
import { head, listed } from "../types/text.js";
import { findRepository } from "../workspace/git/repository.js";
import type { Scope } from "../workspace/paths.js";

const DEFAULT_PROFILE = "default";

/** Whoever hands work on. */
export interface Delegator {
  project: Project;
  profile: Profile;
  /** What it may do at this moment. */
  policy: Policy;
  /** For a delegate of the built-in runner that has no model to inherit. */
  model: string | null;
}

export function profileNamed({ profiles }: Project, name = DEFAULT_PROFILE, place?: Place): Profile {
  const profile = profiles.get(nameKey(name.trim()));
  if (profile) return profile;
  const known = listed([...profiles.values()].map((each) => each.name));
  throw new Refusal("unknown_profile", `There is no profile "${head(name, 80)}". The profiles are: ${known}.`, place);
}

/** A delegate runs as its delegator does, except where its profile says otherwise, and can never do more. */
export function delegateTo(profile: Profile, from: Delegator): Delegate {
  const runner = profile.runner ?? from.profile.runner ?? "model";
  const isSame = runner === from.profile.runner && (profile.runner === undefined || runner === "model");
  const { command, env, model, effort } = isSame ? from.profile : ({} as Partial<Profile>);
  const inherited = {
    command,
    env,
    effort,
    model: model ?? (runner === "model" ? (from.model ?? undefined) : undefined),
  };
  const set = Object.entries(profile).filter(([, value]) => value !== undefined);
  return {
    profile: { ...inherited, ...(Object.fromEntries(set) as unknown as Profile), runner },
    policy: narrow(from.policy, profile),
  };
}

/** The member that makes a call, as a delegator. A program cannot think for a delegate, so the lead's way stands in. */
export async function delegatorOf(
  tx: JobTransaction,
  { member }: Pick<RunState, "member">,
  policy: Policy,
  call: Pick<JobCall, "project">,
): Promise<Delegator> {
  const thinks = ({ runner }: Profile): boolean => runner !== "function" && runner !== "command";
  const profile = [member.profile, (await tx.lead()).profile].find(thinks) ?? profileNamed(call.project);
  return { project: call.project, profile, policy, model: tx.job.setup.model };
}

export async function appointReviewer(
  tx: JobTransaction,
  state: RunState,
  policy: Policy,
  call: JobCall,
): Promise<Delegate> {
  const profile = call.project.reviewer ?? { name: REVIEWER_PROFILE, description: "", instructions: "" };
  return delegateTo(profile, await delegatorOf(tx, state, policy, call));
}

/** Refuses roots that the delegator does not have. Those of a read-only delegate fall away, since it needs no lock. */
export function confine(assignment: Assignment, from: Policy, to: Policy | undefined, place: Place): Assignment {
  const beyond = assignment.roots.filter((root) => !isInside(root, from.roots));
  if (beyond.length > 0) {
    const message = `You cannot hand on roots that you do not have: ${listed(beyond)}. Yours are: ${listed(from.roots) || "none"}.`;
    throw new Refusal("roots_exceeded", message, [...place, "roots"]);
  }
  return to?.roots.length === 0 ? { ...assignment, roots: [] } : assignment;
}

/** Refuses a worktree where there can be none, before anything is created. */
export async function checkIsolation(
  asked: (Isolation | undefined)[],
  { dir, env }: Pick<Scope, "dir" | "env">,
): Promise<void> {
  if (!asked.includes("worktree") || (await findRepository(dir, env))) return;
  throw new Refusal(
    "not_a_repository",
    `A worktree needs a git repository, and ${dir} is in none. Use isolation: "shared".`,
  );
}

/** As much of a call as it takes to put a delegation to the gate. */
export interface Permitting extends Pick<JobCall, "project"> {
  permit(
    requests: (Omit<Request, "access"> & { access: Extract<Access, { kind: "delegate" }>[] })[],
  ): Promise<(string | null)[]>;
}

export async function permitProfiles(
  request: Omit<Request, "access">,
  names: (string | undefined)[],
  call: Permitting,
): Promise<void> {
  const profiles = new Set(names.map((name) => profileNamed(call.project, name).name));
  const access = [...profiles].map((profile) => ({ kind: "delegate" as const, profile }));
  const [refusal] = await call.permit([{ ...request, access }]);
  if (refusal) throw new Refusal("not_allowed", refusal);
}
