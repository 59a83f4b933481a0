import type { Json, JsonObject } from "./json.js";

export type Risk = "D1" | "D2" | "D3";
export const RISKS: readonly Risk[] = ["D1", "D2", "D3"];
export type Isolation = "shared" | "worktree";

/** How one of several attempts is chosen: the first that is accepted, by a reviewer, or by a person. */
export const PICK_MODES = ["first", "review", "ask"] as const;
export type PickMode = (typeof PICK_MODES)[number];

export interface Check {
  command: string;
  /** A person's check never asks; a model's passes the same gate as its shell calls. */
  by: "person" | "model";
}

/** What a task is to do, and how its result is judged. */
export interface Assignment {
  goal: string;
  /** Where it may write: normalised POSIX paths inside the workspace, `.` for all of it. Empty is read-only. */
  roots: string[];
  criteria: string[];
  checks: Check[];
  risk?: Risk;
  /** The risk that a person declared, which no agent can lower. */
  leastRisk?: Risk;
  isolation?: Isolation;
  outputSchema?: JsonObject;
  /** It is kept from other tasks' worktrees, and its accepted work stays on its own branch until its parent takes it. */
  apart?: true;
}

/** The arguments of `complete`: a request to finish a task. */
export interface Completion {
  summary: string;
  title?: string;
  paths?: string[];
  output?: Json;
  checks?: string[];
  skipped?: string[];
  no_changes?: boolean;
}

/** The accepted result of a dependency, as the task that builds on it sees it. */
export interface TaskInput {
  version: number;
  summary: string;
  paths: string[];
  output?: Json;
}

/** Does a task in code. It runs again if a crash cut it short, so it should be safe to repeat. */
export type TaskFunction = (task: {
  name: string;
  goal: string;
  /** The accepted result of each dependency, by name. */
  inputs: Record<string, TaskInput>;
  /** Where to write: the project's directory, or the task's worktree. */
  dir: string;
  signal: AbortSignal;
}) => Completion | Promise<Completion>;

/** Another branch, whose work is merged into a job's before the job begins. */
export interface BranchInput {
  branch: string;
  /** What people know it by. */
  label: string;
  /** A person has taken its work, perhaps in another form, so the job goes on without it if it conflicts. */
  isOptional: boolean;
  /** A conflict with it is put in the lead's files, to be resolved there. */
  leadResolves?: boolean;
}
