import type { LanguageModel } from "ai";
import type { z } from "zod";
import type { Plan } from "./config/plan.js";
import type { Isolation, PickMode, TaskFunction } from "./types/assignment.js";
import type { Fragment, JobEvent } from "./types/event.js";
import type { Environment } from "./types/json.js";
import type { OutsideRunner } from "./types/profile.js";
import type { Backend, Budget, Diff, JobState, JobStatus, JobSummary } from "./types/status.js";

/** A tool of the caller's own. Whatever `execute` returns reaches the model as text or JSON. */
// biome-ignore lint/suspicious/noExplicitAny: tools with different arguments share one list.
export interface CustomTool<Args = any> {
  description: string;
  /** A zod schema, or a JSON Schema. */
  inputSchema: z.ZodType<Args> | Record<string, unknown>;
  /** A `write` or `idempotent` call asks a person first. After a crash, a `write` is never repeated. */
  effect: "read" | "idempotent" | "write";
  execute(args: Args, context: { signal: AbortSignal; dir: string }): unknown;
}

export interface MusterOptions {
  /** The project. Default: the current directory. */
  dir?: string;
  /** Where state and the user's settings live. Default: `$MUSTER_HOME`, or the platform's data folder. */
  home?: string;
  /** `provider/id`, or any AI SDK language model. */
  model?: LanguageModel;
  tools?: Record<string, CustomTool>;
  /** Each is a profile of that name, whose tasks the function does. */
  runners?: Record<string, TaskFunction>;
  /** How many members of a job work at once. */
  concurrency?: number;
  /** Who answers approvals: a person (default), or this process with yes or no to all. */
  approve?: "ask" | "all" | "none";
  /** Whether the project's own files may start processes and loosen rules. Default: what `muster trust` recorded. */
  trust?: boolean;
  /** Default: `process.env`. */
  env?: Environment;
}

export interface JobLimits extends Budget {
  concurrency?: number;
}

export interface ResumeOptions extends JobLimits {
  /** Another model, as `provider/id`, for the lead and every member that has the lead's. */
  model?: string;
  /** Try at once, although a provider has asked for a wait. */
  now?: boolean;
}

/** A file by its content, which is in base64. */
export interface Upload {
  name: string;
  data: string;
}

export interface ContinueOptions extends JobLimits, Pick<ResumeOptions, "model">, Pick<StartOptions, "attach"> {
  /** These join the job's checks. */
  checks?: string[];
}

export interface StartOptions extends JobLimits {
  /** Give a goal or a plan. With both, the goal replaces the plan's. */
  goal?: string;
  plan?: Plan;
  /** Commands that must pass before the job is done. */
  checks?: string[];
  /** A zod schema or a JSON Schema, for the `output` of the job's final delivery. */
  outputSchema?: z.ZodType | Record<string, unknown>;
  /** The lead works alone, and its requests leave out the tools and the text for delegation. */
  solo?: boolean;
  /** Nothing is written, and the lead answers in words. */
  readOnly?: boolean;
  /** Nothing is written until a person has approved the lead's plan. */
  planFirst?: boolean;
  /** The lead's words end a turn, and `continue` starts the next. A turn that changes nothing runs no check. */
  conversation?: boolean;
  /**
   * Gives the whole goal to several at once, in place of a lead: to each of these contenders, or so many times to the
   * job's model. A contender is a model (`provider/id`), an outside agent or a profile.
   */
  attempts?: number | string[];
  /** Which attempt becomes the result: the `first` that is accepted (default), a reviewer's choice, or a person's. */
  pick?: PickMode;
  /** The contenders that take over, in order, a task that fails. Default: the settings'. */
  escalate?: string[];
  /** Images or text files for the lead, each by its path from `dir` or by its content. */
  attach?: (string | Upload)[];
  /** The lead's profile. */
  profile?: string;
  /** An outside agent as the lead, and as every member whose profile names no runner. */
  runner?: Exclude<OutsideRunner, "acp" | "command">;
  isolation?: Isolation;
  backend?: Backend | "auto";
  /** Once the job has completed, push its work and open a pull request. It implies a worktree. */
  pullRequest?: boolean;
  /** Also follow that pull request until it ends, with a turn for each failed check, comment or conflict. */
  watch?: boolean;
  /** An issue on the forge, by its number or URL. It is the goal, and the pull request closes it. */
  issue?: number | string;
  /** Starting again with the same key gives the same job. */
  key?: string;
}

export interface PublishOptions {
  /** Follow the pull request until it ends. `false` ends a watch, and by default that stays as it is. */
  watch?: boolean;
  /** The branch to merge into. Default: the one that the job started from. */
  base?: string;
}

export interface Commit {
  commit: string;
  subject: string;
  paths: string[];
}

export interface Job {
  readonly id: string;
  status(): Promise<JobStatus>;
  /** Events after `after`, in order. It follows the job until that ends or pauses, unless `follow` says otherwise. */
  events(options?: {
    after?: number;
    /** `false`: only what is stored now. `"end"`: also through pauses. */
    follow?: boolean | "end";
    signal?: AbortSignal;
  }): AsyncIterable<JobEvent>;
  /** Resolves when the job has ended, or has paused for a person. It also waits for a push or a watch that is due. */
  result(): Promise<JobStatus>;
  /** Runs the job in this process, with new limits if any are given. Of a finished job, only a push or a watch goes on. */
  resume(limits?: ResumeOptions): Promise<void>;
  /** Gives a finished job more work, and runs it in this process. */
  continue(text: string, limits?: ContinueOptions): Promise<void>;
  /** Messages a member, or answers its question. `interrupt` aborts its current step first. */
  send(member: string, text: string, options?: { interrupt?: boolean }): Promise<void>;
  /** Reopens a completed or failed task. A job that had ended goes on with `resume` or `result`. */
  revise(task: string, instructions: string): Promise<void>;
  /** `always` also allows calls like it for the rest of the job. */
  approve(id: string, options?: { always?: boolean }): Promise<void>;
  deny(id: string, reason?: string): Promise<void>;
  /** Answers a job that was started with `pick: "ask"`. */
  pick(attempt: string): Promise<void>;
  /** Cancels the job and the watch of its pull request, or one task with whatever depends on it. */
  stop(options?: { task?: string }): Promise<void>;
  /** What the job, or one task or turn of it, has changed. The `last` turn is the newest whose changes are in place. */
  diff(options?: { task?: string; turn?: number | "last" }): Promise<Diff>;
  /**
   * Takes back a finished job's changes to the directory, or one turn's, and resolves to the paths restored. `redo` puts
   * back what the last undo or apply replaced. `force` also replaces a file whose later changes do not merge.
   */
  undo(options?: { redo?: boolean; force?: boolean; turn?: number | "last" }): Promise<string[]>;
  /** Brings a worktree job's changes into the checkout. Resolves to the paths changed. */
  apply(): Promise<string[]>;
  /** Commits a completed job's changes in the checkout, and only those. Resolves to `null` if they all are already. */
  commit(): Promise<Commit | null>;
  /** Begins to push a completed job's work, and to open or update its pull request. `result()` waits for that. */
  publish(options?: PublishOptions): Promise<void>;
  /** Copies out every version of a file that the job, an apply or an undo has replaced. Resolves to the copies' paths. */
  recover(): Promise<string[]>;
}

export interface Muster extends AsyncDisposable {
  start(options: StartOptions): Promise<Job>;
  /** A job by its id or a unique prefix of it; with neither, the directory's newest. */
  job(id?: string): Promise<Job>;
  /** The directory's jobs, or with `all` every directory's, newest first. `search` looks in what was asked and answered. */
  jobs(options?: { all?: boolean; limit?: number; search?: string; state?: JobState }): Promise<JobSummary[]>;
  /** Parks the jobs that run in this process, so that any process can resume them. */
  close(): Promise<void>;
}

// The rest serves Muster's own conversation screens, and is not exported from the package.

export interface SayOptions extends Pick<StartOptions, "attach" | "planFirst"> {
  /** Default: the lead. */
  to?: string;
  /** Only the attachments are handed over. They wait for the lead's next step. */
  quiet?: boolean;
}

export interface CheckRun {
  command: string;
  passed: boolean;
  output: string;
}

export interface LiveJob extends Job {
  /** Events after `after`, through every pause and turn, until `signal` aborts. */
  follow(after: number, signal: AbortSignal): AsyncIterable<JobEvent>;
  /** Starts a turn if the job has ended, and is otherwise a message for the next step. Either way the job then runs. */
  say(text: string, options?: SayOptions): Promise<void>;
  /** Cuts short the steps that are under way, and pauses the job until the person speaks. */
  interrupt(): Promise<void>;
  /** Changes how the next steps are taken. `compact`: the lead's history is summarised first. */
  adjust(changes: { model?: string; checks?: string[]; compact?: boolean }): Promise<void>;
  /** Runs the job's checks now, between turns. */
  check(signal: AbortSignal): Promise<CheckRun[]>;
  /** Calls `listener` with each fragment from now on, until `signal` aborts. */
  watch(listener: (fragment: Fragment) => void, signal: AbortSignal): void;
  /** The person has left the conversation, so its background commands end. */
  leave(): Promise<void>;
}

export interface LiveMuster extends Muster {
  /** `model` takes the place of the one that this Muster was opened with. */
  start(options: StartOptions, model?: string): Promise<LiveJob>;
  job(id?: string): Promise<LiveJob>;
}
