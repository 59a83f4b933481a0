import type { Plan } from "../config/plan.js";
import type { Project } from "../config/project.js";
import type { Dispatched, Worker } from "../kernel/commands/dispatch.js";
import type { Command } from "../kernel/kernel.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { JobRow, MemberRow } from "../store/schema.js";
import type { Session } from "../store/store.js";
import type { JobTool } from "../tools/job-tool.js";
import type { BranchInput, Isolation, PickMode } from "../types/assignment.js";
import type { JsonObject } from "../types/json.js";
import type { Seal } from "../types/policy.js";
import type { RunnerKind } from "../types/profile.js";
import type { Backend, Budget } from "../types/status.js";

/** All that can be said about a job before it exists. */
export interface JobRequest extends Budget {
  /** Default: a new one. */
  id?: string;
  key?: string;
  dir: string;
  goal?: string;
  plan?: Plan;
  checks?: string[];
  outputSchema?: JsonObject;
  concurrency?: number;
  solo?: boolean;
  readOnly?: boolean;
  planFirst?: boolean;
  conversation?: boolean;
  attempts?: number | string[];
  pick?: PickMode;
  escalate?: string[];
  attach?: (string | { name: string; data: string })[];
  /** The lead's profile, and the name that it goes by in place of `lead`. */
  profile?: string;
  leadName?: string;
  runner?: RunnerKind;
  isolation?: Isolation;
  /** What holds where neither the request nor the settings name an isolation, if the project is under git. */
  isolationInGit?: Isolation;
  /** A branch that the job shares with others, in place of one of its own. */
  branch?: string;
  inputs?: BranchInput[];
  /** The commit that a new branch starts from. Default: the checkout's HEAD. */
  base?: string;
  /** That branch becomes a pull request if someone has asked for one, or the settings do. `isNew`: no job has had it. */
  sharesPull?: { isAsked: boolean; isNew: boolean };
  pullRequest?: boolean;
  watch?: boolean;
  issue?: number | string;
  seal?: Seal;
  backend?: Backend | "auto";
  /** The protocol that its lead follows. Default: `team`. */
  protocol?: string;
  /** The root task's. Default: the whole workspace. With none, the job never takes its directory's lock. */
  roots?: string[];
}

/** Creates a job inside a command. It reads the project's files, and refuses what could not run. */
export type StartJob = (command: Command, request: JobRequest) => Promise<JobTransaction>;

/** A member as one of its runs begins. */
export interface ProtocolContext {
  job: Readonly<JobRow>;
  member: Readonly<MemberRow>;
  project: Project;
}

/** A way of working together: tools, a briefing, and what follows from a job's end. */
export interface Protocol {
  tools(context: ProtocolContext): JobTool[];
  /** Part of the member's instructions. It is made as a run begins, and should not change from one to the next. */
  briefing(context: ProtocolContext, session: Session): Promise<string>;
  /** What a member that only talks is told to do instead. */
  reminder?(context: ProtocolContext): string;
  /** In the lead's protocol: what a member follows in place of the usual, if anything. */
  followedBy?(job: Readonly<JobRow>, member: Readonly<MemberRow>): Protocol | undefined;
  /** The summary with which the host calls `complete`, where it stands in for the lead. */
  closingWords?: string;
  /** Takes the protocol's own locks. It comes before the job's lock in each call of its tools, and in `ended`. */
  lock?(command: Command, jobId: string): Promise<void>;
  /** Takes the place of the kernel's dispatch, for a job whose lead Muster does not run. */
  dispatch?(tx: JobTransaction, worker: Worker): Promise<Dispatched>;
  /** Refuses what would give an ended job more work. */
  checkMayReopen?(tx: JobTransaction): Promise<void>;
  /** Refuses a budget that is not the job's own to raise. */
  checkOwnsBudget?(tx: JobTransaction, budget: Budget): Promise<void>;
  /** Part of the job's last command, however the job ended. */
  ended?(command: Command, tx: JobTransaction): Promise<void>;
}
