import { REVIEWER_PROFILE } from "../config/defaults.js";
import type { Project } from "../config/project.js";
import type { Delegate } from "../kernel/commands/create.js";
import type { RunState } from "../kernel/commands/runs.js";
import { asJoined } from "../kernel/rules/escalation.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { Contender } from "../store/schema.js";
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
const AGENTS = ["claude", "codex", "opencode", "gemini"] as const;

/** Whoever hands work on. */
export interface Delegator {
  project: Project;
  profile: Profile;
  /** What it may do at this moment. */
  policy: Policy;
  /** For a delegate of the built-in runner that has no model to inherit. */
  model: string | null;
  /** The job's contenders for a failed task. */
  escalate?: string[];
}

export function profileNamed({ profiles }: Project, name = DEFAULT_PROFILE, place?: Place): Profile {
  const profile = profiles.get(nameKey(name.trim()));
  if (profile) return profile;
  const known = listed([...profiles.values()].map((each) => each.name));
  throw new Refusal("unknown_profile", `There is no profile "${head(name, 80)}". The profiles are: ${known}.`, place);
}

/** A delegate runs as its delegator does, except where its profile says otherwise, and can never do more. */
export function delegateTo(profile: Profile, from: Delegator): Delegate {
  return withSuccessors(inherit(profile, from), from);
}

/** Adds the contenders that take over what a delegate fails. None of them can do more than it could. */
export function withSuccessors(first: Contender, from: Delegator): Delegate {
  const names = first.profile.escalate ?? from.escalate ?? [];
  const successors = names.map((name, index) => contenderNamed(name, { ...from, ...first }, ["escalate", index]));
  return { profile: first.profile, policy: first.policy, ...(successors.length > 0 && { successors }) };
}

/** A profile, or else an outside agent or a model that takes the place of the delegator's own. */
export function contenderNamed(given: string, from: Delegator, place: Place): Contender {
  const name = given.trim();
  const { profiles } = from.project;
  const profile = profiles.get(nameKey(name));
  // A program's way of running is its own.
  if (profile) return inherit(profile, thinks(from.profile) ? from : { ...from, profile: profileNamed(from.project) });

  const { runner, model, command, env, effort, ...rest } = from.profile;
  const agent = AGENTS.find((each) => each === name.toLowerCase());
  if (agent) return { profile: agent === runner ? from.profile : { ...rest, runner: agent }, policy: from.policy };
  if (name.includes("/")) {
    const own = { ...rest, ...(runner === "model" && effort && { effort }), runner: "model" as const, model: name };
    return { profile: own, policy: from.policy };
  }
  const known = listed([...profiles.values()].map((each) => each.name));
  const advice = `Name a model as provider/id, an outside agent (${AGENTS.join(", ")}) or a profile (${known}).`;
  throw new Refusal("unknown_contender", `There is no contender ${JSON.stringify(head(given, 80))}. ${advice}`, place);
}

function inherit(profile: Profile, from: Delegator): Contender {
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
  // What a contender hands on starts with the cheaper one again.
  const ways = [member, await tx.lead()].map((each) => asJoined(each).profile);
  const { model, escalate } = tx.job.setup;
  return { project: call.project, profile: ways.find(thinks) ?? profileNamed(call.project), policy, model, escalate };
}

/** Whether it can read a briefing and choose its calls, as a program cannot. */
export function thinks({ runner }: Profile): boolean {
  return runner !== "function" && runner !== "command";
}

export async function appointReviewer(
  tx: JobTransaction,
  state: RunState,
  policy: Policy,
  call: JobCall,
): Promise<Delegate> {
  const profile = call.project.reviewer ?? { name: REVIEWER_PROFILE, description: "", instructions: "" };
  return inherit(profile, await delegatorOf(tx, state, policy, call));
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
