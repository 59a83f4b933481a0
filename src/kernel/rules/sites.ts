import type { JobSetup, Lock, TaskRow } from "../../store/schema.js";
import type { Profile } from "../../types/profile.js";
import { rootsOverlap } from "../../types/roots.js";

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
