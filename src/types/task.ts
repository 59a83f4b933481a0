export type TaskStatus =
  "pending" | "blocked" | "claimable" | "in_progress" | "completed" | "stale" | "failed" | "cancelled";

/** `team` tasks form the graph; a `subagent` or a `review` is a child of the task that asked for it. */
export type TaskKind = "root" | "team" | "subagent" | "review";

export interface Failure {
  code: string;
  message: string;
}

/** The named thing that an unfinished task without a working run waits for. */
export type WaitingFor =
  | { kind: "dependency"; tasks: string[] }
  | { kind: "reply"; from: string }
  | { kind: "approval"; id: string }
  /** `id` names the question, if one was asked. */
  | { kind: "person"; reason: string; id?: string }
  | { kind: "budget"; reason: string }
  | { kind: "retry"; at: number; reason: string }
  /** `holder` is a task of this job, or another job. `paused`: that job waits for a person. */
  | { kind: "lock"; holder: string; paused?: true }
  | { kind: "children"; tasks: string[] }
  | { kind: "worker"; reason: string };

export function isFinished(status: TaskStatus): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** Whether `path` is `root` or lies under it. Both are normalised POSIX paths, with `.` for the whole workspace. */
function isUnder(path: string, root: string): boolean {
  return root === "." || path === root || path.startsWith(`${root}/`);
}

export function isInside(path: string, roots: readonly string[]): boolean {
  return roots.some((root) => isUnder(path, root));
}

/** The paths that lie in both. */
export function intersectRoots(left: readonly string[], right: readonly string[]): string[] {
  const shared = [...left.filter((root) => isInside(root, right)), ...right.filter((root) => isInside(root, left))];
  return [...new Set(shared)];
}

export function rootsOverlap(left: readonly string[], right: readonly string[]): boolean {
  return left.some((root) => isInside(root, right)) || right.some((root) => isInside(root, left));
}
