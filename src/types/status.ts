import type { Isolation, Risk } from "./assignment.js";
import type { Delivery } from "./delivery.js";
import type { Json } from "./json.js";
import type { SandboxMode } from "./policy.js";
import type { RunnerKind } from "./profile.js";
import type { Failure, TaskKind, TaskStatus, WaitingFor } from "./task.js";
import type { TotalUsage } from "./transcript.js";

/** Limits for a whole job. Time counts only while a run is working. */
export interface Budget {
  maxTokens?: number;
  maxCostUsd?: number;
  maxTimeMs?: number;
  maxRuns?: number;
}

export type Backend = "in-process" | "tmux" | "iterm2";
export type MemberStatus = "spawning" | "working" | "idle" | "done" | "failed" | "cancelled";
export type MemberRole = "lead" | "teammate" | "subagent" | "reviewer";

/** Why a run started. */
export type Trigger = "task" | "message" | "answer" | "retry" | "resume";

export type FinishReason =
  | "completed"
  | "failed"
  | "cancelled"
  | "idle"
  | "waiting"
  /** A person cut its step short with a message. */
  | "interrupted"
  /** Its process shut down in good order. */
  | "parked"
  /** Its process died, or its lease ran out. */
  | "lost";

export interface TaskRecord {
  name: string;
  kind: TaskKind;
  parent: string | null;
  status: TaskStatus;
  version: number;
  owner: string | null;
  dependsOn: string[];
  goal: string;
  roots: string[];
  criteria: string[];
  checks: string[];
  risk: Risk | null;
  /** Set for an attempt: its accepted work stays on its own branch unless it is picked. */
  apart?: true;
  failure: Failure | null;
  cancelReason: string | null;
  waitingFor: WaitingFor | null;
  deliveries: Delivery[];
  usage: TotalUsage;
  steps: number;
  /** The largest input of any of its steps, in tokens. */
  contextTokens: number;
  conflicts: number;
  createdAt: number;
  startedAt: number | null;
  firstActivityAt: number | null;
  endedAt: number | null;
}

export interface MemberRecord {
  name: string;
  role: MemberRole;
  status: MemberStatus;
  profile: string;
  runner: RunnerKind;
  model: string | null;
  backend: Backend;
  permissionMode: "read-only" | "read-write";
  sandbox: SandboxMode;
}

export interface RunRecord {
  id: string;
  member: string;
  task: string | null;
  trigger: Trigger;
  finishReason: FinishReason | null;
  steps: number;
  tokens: number;
  costUsd: number | null;
  startedAt: number;
  endedAt: number | null;
}

export interface ApprovalRecord {
  id: string;
  member: string;
  task: string | null;
  /** `ask_user` for a question, which a message to the member answers. */
  tool: string;
  args: Json;
  /** Why it asks. */
  reason: string;
  /** The rules that "allow its like" would add for the rest of the job. */
  like: string[];
  /** Set if it is a choice, which is approved by naming one of these. */
  choices?: string[];
  /** The reason that was given when the same call was denied before. */
  deniedBefore: string | null;
  status: "pending" | "approved" | "denied" | "withdrawn";
  answer: string | null;
  createdAt: number;
}

/** What a person has last done with a finished job's changes. */
export type FilesState = "applied" | "undone" | null;

export const JOB_STATES = ["running", "paused", "completed", "failed", "cancelled"] as const;
/** What lists of jobs are filtered by. */
export type JobState = (typeof JOB_STATES)[number];

/** One line of a list of jobs. */
export interface JobSummary {
  id: string;
  goal: string;
  dir: string;
  /** The root task's. */
  status: TaskStatus;
  /** It has completed, and a check that someone other than its lead set has passed. */
  checked: boolean;
  /** Whether its changes have been brought into the checkout, or taken back, since it ended. */
  files: FilesState;
  /** Set if a person talks with it turn by turn. */
  conversation?: true;
  /** Set while nothing can advance until a person acts. */
  paused: WaitingFor | null;
  usage: TotalUsage;
  createdAt: number;
  endedAt: number | null;
}

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  draft: boolean;
}

/** What Muster still has to do for a pull request. */
export interface Publishing {
  /** `pending`: work is to be pushed. `stopped`: nothing can advance until a person acts. */
  state: "pending" | "watching" | "stopped";
  /** Why it has stopped, or waits for the forge. */
  reason: string | null;
}

/** Whether a job has ended, and nothing more will come of it unless a person acts. */
export function isAtRest({ endedAt, publishing }: Pick<JobStatus, "endedAt" | "publishing">): boolean {
  return endedAt !== null && (publishing?.state ?? "stopped") === "stopped";
}

export interface JobStatus extends JobSummary {
  summary: string | null;
  /** The structured result of a completed job, if it gave one. */
  output: Json;
  isolation: Isolation;
  branch: string | null;
  /** As Muster last saw it. */
  pullRequest: PullRequest | null;
  publishing?: Publishing;
  /** The job's own folder, outside the project. */
  folder: string;
  /** Set while nothing may be written until a person has approved a plan. */
  planning?: true;
  /** The commands that are running in the background, if there are any. `log` is a file on the job's machine. */
  background?: { name: string; member: string; command: string; log: string; startedAt: number }[];
  budget: Budget;
  /** The last event that this record reflects. */
  seq: number;
  tasks: TaskRecord[];
  members: MemberRecord[];
  runs: RunRecord[];
  approvals: ApprovalRecord[];
}

/** What a job, or one task of it, has changed. */
export interface Diff {
  paths: string[];
  patch: string;
  /** The turn whose changes these are, if one was asked for. */
  turn?: number;
  /** The tasks whose work in `patch` has not been accepted, if there are any. */
  unaccepted?: { task: string; status: TaskStatus; paths: string[] }[];
  /** The person's ignored files that it changed or deleted, if there are any. They are not in `patch`. */
  ignored?: string[];
}
