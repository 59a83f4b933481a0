import type { Advert, NodeId, NodeRow } from "../../store/cluster-schema.js";
import type { JobRow, JobSetup, Lock, TaskRow } from "../../store/schema.js";
import type { Profile } from "../../types/profile.js";
import { rootsOverlap } from "../../types/task.js";

// A site is a workspace: one of these two, or the id of the task whose worktree it is.

/** The user's directory. */
export const SHARED_SITE = 0;
/** A worktree that only follows the job's branch, for work that changes nothing. */
export const TIP_SITE = -1;

export function isOutsider(profile: Profile): boolean {
  return profile.runner !== "model" && profile.runner !== "function";
}

/** Where a member works while it holds no task. */
export function restingSite(setup: JobSetup): number {
  return setup.isolation === "worktree" ? TIP_SITE : SHARED_SITE;
}

export function siteFor(setup: JobSetup, task: TaskRow, profile: Profile, parentSite: number): number {
  if (task.kind === "review") return parentSite;
  if (task.kind !== "subagent" && setup.isolation === "worktree") {
    // Even a check leaves files behind, which must not reach other tasks.
    return task.writes || task.assignment.checks.length > 0 ? task.id : TIP_SITE;
  }
  const asked = task.assignment.isolation ?? profile.isolation;
  const runsAnAgent = task.kind !== "root" || setup.led;
  const byDefault = setup.isolatesOutsiders && isOutsider(profile) && runsAnAgent;
  if (task.writes && (asked ? asked === "worktree" : byDefault)) return task.id;
  return task.kind === "subagent" ? parentSite : SHARED_SITE;
}

/** The lock that keeps a task from writing at a site. Parents and their children never block each other. */
export function blockingLock(locks: readonly Lock[], task: TaskRow, site: number): Lock | undefined {
  return locks.find(
    (lock) =>
      lock.site === site &&
      lock.taskId !== task.id &&
      lock.taskId !== task.parentId &&
      lock.parentId !== task.id &&
      rootsOverlap(lock.roots, task.assignment.roots),
  );
}

/** Whether a node has the job's files, or the job has none yet. */
export function isAt({ place }: Readonly<JobRow>, node: NodeId): boolean {
  return !place || place.home === node.home;
}

/** Whether one process can see if the other lives, and end what it started. Machines may share a name by accident. */
export function areNeighbours(one: NodeId, other: NodeId): boolean {
  return one.host === other.host && (one.home === other.home || one.space === other.space);
}

/** Whether the job has files that no other host can get. */
export function isBound({ place, setup, holder, counts }: Readonly<JobRow>): boolean {
  if (!place) return false;
  return setup.branch ? !place.remote : holder !== null || counts.segments > 0;
}

/** What a node would need to run a member, if anything. A tool counts as custom if any of `nodes` advertises it. */
export function lackOf(advert: Advert, profile: Profile, nodes: readonly NodeRow[]): string | undefined {
  const { name, runner = "model", command, tools = [] } = profile;
  if (runner === "function") return advert.functions.includes(name) ? undefined : `the runner "${name}"`;
  // A profile that brings its own command is part of the project.
  if (runner !== "model" && !command?.length && !advert.runners.includes(runner)) return `the runner "${runner}"`;
  const tool = tools.find(
    (each) => !advert.tools.includes(each) && nodes.some((row) => row.advert.tools.includes(each)),
  );
  return tool && `the tool "${tool}"`;
}
