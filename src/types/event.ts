import type { Risk } from "./assignment.js";
import type { Verdict } from "./delivery.js";
import type { Json } from "./json.js";
import type { Budget, FilesState, FinishReason, PullRequest, Trigger } from "./status.js";
import type { Failure, TaskKind, TaskStatus, WaitingFor } from "./task.js";
import type { EntryBody, ImageRef, Usage } from "./transcript.js";

/** A file that a person has attached. */
export interface Attached {
  name: string;
  image?: ImageRef;
}

/** What one turn of a conversation came to. */
export interface TurnResult {
  number: number;
  /** The files that it changed. */
  paths: string[];
  checks: { command: string; passed: boolean }[];
  /** A check that someone other than the lead set has passed on its result. */
  checked: boolean;
  usage: Usage;
}

export const PULL_ACTIONS = [
  "opened",
  "pushed",
  "feedback",
  "answered",
  "waiting",
  "stopped",
  "merged",
  "closed",
] as const;
export type PullAction = (typeof PULL_ACTIONS)[number];

export type EventBody =
  | { type: "job.created"; goal: string; dir: string; model: string | null }
  | { type: "job.notice"; text: string }
  | { type: "job.paused"; waitingFor: WaitingFor }
  | { type: "job.resumed"; budget: Budget }
  | { type: "job.finished"; status: TaskStatus; summary: string | null; turn?: TurnResult }
  | { type: "job.files"; files: FilesState; paths: string[]; turn?: number }
  /** `pullRequest` is `null` if Muster waits or stops before it could open one. */
  | { type: "pull.updated"; action: PullAction; pullRequest: PullRequest | null; detail: string | null }
  /** A person has given a finished job more work. The first turn begins with `job.created`. */
  | { type: "turn.started"; turn: number; text: string }
  | { type: "task.created"; task: string; kind: TaskKind; status: TaskStatus; dependsOn: string[] }
  | { type: "task.moved"; task: string; status: TaskStatus; version: number; failure?: Failure; reason?: string }
  | { type: "task.amended"; task: string }
  | { type: "check.started"; task: string; command: string }
  | { type: "check.finished"; task: string; command: string; passed: boolean }
  | {
      type: "delivery.judged";
      task: string;
      version: number;
      verdict: Verdict;
      risk: Risk;
      checked: boolean;
      summary: string;
      findings: string[];
    }
  | { type: "member.joined"; member: string; profile: string }
  | { type: "run.started"; member: string; run: string; trigger: Trigger }
  | { type: "run.ended"; member: string; run: string; finishReason: FinishReason; waitingFor?: WaitingFor }
  | { type: "message.sent"; from: string; to: string; text: string }
  | { type: "message.attached"; to: string; files: Attached[] }
  | { type: "approval.requested"; id: string; member: string; tool: string; args: Json; reason: string }
  /** `answer` is a question's answer, or the reason for a denial. */
  | {
      type: "approval.decided";
      id: string;
      member: string;
      status: "approved" | "denied" | "withdrawn";
      answer?: string;
    }
  | (EntryBody & { member: string });

/** A fact about a job. `seq` counts from 1 without a gap; `at` is in milliseconds since the epoch. */
export type JobEvent = EventBody & { seq: number; jobId: string; at: number };

/** A piece of something that a member is in the middle of. It is no event: it is never stored, and may be lost. */
export interface Fragment {
  jobId: string;
  member: string;
  /** `output` is a running command's or check's. */
  kind: "text" | "reasoning" | "output";
  /** The job's last event as the reply or the command began. A later one of the member's takes its place. */
  after: number;
  /** How many characters of this kind came before. A reply that is tried again starts over at 0. */
  offset: number;
  text: string;
}
