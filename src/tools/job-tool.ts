import type { z } from "zod";
import type { Project } from "../config/project.js";
import type { Act, RunState } from "../kernel/commands/runs.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { Json, JsonObject } from "../types/json.js";
import type { ProcessLog } from "../types/process.js";
import type { ToolResult } from "../types/transcript.js";
import type { Scope } from "../workspace/paths.js";
import type { Workspace } from "../workspace/sites/workspace.js";
import type { Access } from "./tool.js";

/** A call as a person would be shown it, and what the gate must allow for it. */
export interface Request {
  name: string;
  args: Json;
  access: Access[];
  /** Whoever delegated the task wrote it, so the member need not have the tool itself. */
  delegated?: boolean;
  /** What the member is told if a person says no, given their reason. */
  ifDenied?(reason: string): string;
}

/** One call of a tool that acts on the job itself. */
export interface JobCall {
  /** Names this call within its job, also when it is taken up again after a wait or a crash. */
  key: string;
  project: Project;
  workspace: Workspace;
  signal: AbortSignal;
  processes: ProcessLog;
  /** Lasts as long as the run. */
  memo: Map<string, unknown>;
  scope(): Promise<Scope>;
  /** Hides the secrets of the environment. */
  redact(text: string): string;
  /** Gives a function that shows one command's output to whoever is watching. */
  outputStream(): (text: string) => void;
  /** For each request, why the gate or a person says no, or `null`. Throws `Waiting` until a person has answered. */
  permit(requests: Request[]): Promise<(string | null)[]>;
  /** Whether an earlier try of this call got as far as `markStarted`. */
  started: boolean;
  markStarted(tx: JobTransaction, state: RunState): void;
  /** The member made no call, and its words stand for this one. */
  implied: boolean;
  /** Whether a person can be asked. */
  attended: boolean;
  /** A command on the way to the result. It runs again if the call does. */
  act<T>(work: Act<T>): Promise<T>;
  /** Reads the store, also once the run is over. */
  query<T>(work: (tx: JobTransaction) => Promise<T>): Promise<T>;
  /** Commits the call's effect together with its result, so that it happens exactly once. */
  commit(work: Act<string | ToolResult>): Promise<ToolResult>;
}

/** A coordination tool. `run` must end in `call.commit`, or throw. */
export interface JobTool<Args = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Args>;
  /** Shown to the model in place of `schema`. */
  inputSchema?: JsonObject;
  effect: "command";
  run(args: Args, call: JobCall): Promise<ToolResult>;
}

export function defineJobTool<Args>(tool: Omit<JobTool<Args>, "effect">): JobTool {
  return { ...tool, effect: "command" } as JobTool;
}
