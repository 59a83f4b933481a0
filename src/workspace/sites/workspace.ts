import type { RunState } from "../../kernel/commands/runs.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import type { Snapshots } from "../snapshots/snapshots.js";
import type { Missing } from "../worktree/untracked.js";
import type { Readiness } from "../worktree/worktree.js";

/** Reads the files that changes refer to. */
export type Files = Pick<Snapshots, "patch" | "read">;

/** A task's work as it stands, put up for acceptance. */
export interface Submission {
  changes: Change[];
  /** In a shared directory: the person's ignored files that it has changed. */
  ignored?: Change[];
  /** In a worktree: the commit that holds the work, merged with this tip of the job's branch. */
  synced?: { commit: string; tip: string };
}

/** What a call may write. */
export type Writes =
  /** One file. `replaces`: all of it, whatever it holds. */
  | { path: string; replaces: boolean }
  /** The task's roots and `extra`, or if no sandbox holds it, anything. */
  | { extra: string[]; isConfined: boolean };

/** Some lines of a file, counted from 1. */
export interface Reading {
  path: string;
  content: Buffer;
  first: number;
  /** `Infinity` for the file's last. */
  last: number;
}

/** Runs a task's checks once. `unsaved` are the person's files that no snapshot holds. */
export type Checks<T extends { passed: boolean }> = (unsaved: string[]) => Promise<T>;

export interface CheckRound<T> {
  outcome: T;
  /** The work as the checks have left it, and what they changed. */
  submission: Submission;
  changed: Change[];
  /** For the files before the checks and after them. */
  stamps: [string, string];
  /** The checks pass only with these files, which will not reach the person. */
  reliesOn: string[];
}

/** Where one run works: a directory that it shares with others, or its task's own worktree. */
export interface Workspace {
  readonly site: number;
  readonly dir: string;
  readonly files: Files;
  /** As the run begins. */
  enter(): Promise<void>;
  /** How its worktree was prepared, or `null` for the person's own directory. */
  readiness(env: Environment): Promise<Readiness | null>;
  /** Takes in what others have had accepted elsewhere. */
  refresh(): Promise<void>;
  /** Makes a call that can write, and observes what it changes. */
  watch<T>(writes: Writes, work: (unsaved: string[]) => Promise<T>): Promise<T>;
  /** Notes what the member has been shown of a file. */
  noteRead(reading: Reading): void;
  /** The person's ignored files that are too large to keep a copy of. */
  unsaved(): Promise<string[]>;
  /** Brings the record of the task's changes up to date. */
  checkpoint(): Promise<void>;
  /** Takes back another task's changes. */
  revert(task: TaskRow): Promise<string[]>;
  /** Makes sure that this host has the work of a task that is kept apart. */
  fetch(task: TaskRow): Promise<void>;
  /** In the task's own worktree: does `work` with these changes in the files, which are then put back. */
  tryOut<T>(changes: Change[], work: () => Promise<T>): Promise<T>;
  /** Whether the task has changed a file since its last accepted delivery. */
  hasChanges(): Promise<boolean>;
  /** Runs a judgement, after those that have to land first. */
  withLandingLock<T>(work: () => Promise<T>): Promise<T>;
  /** `cut`: an earlier submission was being checked when its process died. */
  submit(cut: boolean): Promise<Submission | { conflicts: string[] }>;
  /** Equal while the files are. */
  stampOf(submission: Submission): Promise<string>;
  /** Those of the paths that accepting the submission would not bring to the person. */
  undelivered(submission: Submission, paths: string[]): Promise<Missing[]>;
  check<T extends { passed: boolean }>(
    submission: Submission,
    isConfined: boolean,
    checks: Checks<T>,
  ): Promise<CheckRound<T>>;
  /** Runs hooks, whose changes are no part of a submission from a worktree. */
  aside<T>(work: () => Promise<T>): Promise<T>;
  /** Merges an accepted submission. Resolves to why it is out of date, or to `null`. */
  land(submission: Submission): Promise<string | null>;
  /** Takes that back, if the store then refused the delivery. */
  retract(submission: Submission): Promise<void>;
  /** Part of the command that accepts the submission. */
  record(tx: JobTransaction, task: TaskRow, submission: Submission): void;
  /** As the run ends, once nothing of it can write. `null`: another run may have taken over. */
  leave(task: TaskRow | null): Promise<void>;
}

/** The run that a workspace is for. */
export interface WorkspaceUser {
  runId: number;
  memberId: number;
  task: TaskRow | null;
  /** Its runner writes files by itself, and not through Muster's tools. */
  writesItself: boolean;
  /** A command that is refused once the run is over. */
  act<T>(work: (tx: JobTransaction, state: RunState) => Promise<T>): Promise<T>;
  /** Runs the project's command that prepares a new worktree. */
  setUp(command: string, dir: string): Promise<void>;
  /** Runs a package manager with no network. Resolves to why it failed, or to `null`. */
  install(command: string, folder: string): Promise<string | null>;
}
