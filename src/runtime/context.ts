import type { MusterOptions } from "../api.js";
import type { Settings } from "../config/settings.js";
import type { Kernel } from "../kernel/kernel.js";
import type { Protocol, StartJob } from "../protocols/protocol.js";
import type { NodeId } from "../store/cluster-schema.js";
import type { JobRow, MemberRow } from "../store/schema.js";
import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import type { HeldCommands } from "./background/held.js";
import type { Backoffs } from "./backoffs.js";
import type { Fragments } from "./fragments.js";
import type { ForgeService } from "./pull-requests.js";
import type { SleepWatch } from "./sleep-watch.js";

/** What all of the runtime shares in one process. The scheduler, each dispatcher and each run are given this one. */
export interface Context {
  kernel: Kernel;
  /** The real path of the project that commands are about, unless they name another. */
  dir: string;
  home: string;
  env: Environment;
  /** The user's, without any project's. */
  settings: Settings;
  options: MusterOptions;
  node: NodeId;
  /** What it knows as a node, once it serves: its clones by registered directory, and all nodes' functions. */
  cluster?: { clones: ReadonlyMap<string, string>; functions: string[] };
  /** Where the server in this process listens, if there is one. */
  serverUrl?: string;
  /** Aborted once the process is closing its store. */
  closed: AbortSignal;
  /** Work in the background that closing waits for. */
  pending: Set<Promise<unknown>>;
  leaseMs: number;
  sleep: SleepWatch;
  backoffs: Backoffs;
  fragments: Fragments;
  background: HeldCommands;
  newId(): string;
  /** Between 0 and 1. */
  random(): number;
  /** Whether a process is known to be dead. Of one on another machine, only its lease tells. */
  isGone(node: NodeId): boolean;
  startJob: StartJob;
  forge(): Promise<ForgeService>;
  protocolOf(job: Pick<JobRow, "setup">, role: MemberRow["role"]): Promise<Protocol>;
  /** Reports what went wrong outside any run. The next sweep tries again. */
  warn(error: unknown): void;
}

/** For work that was still queued when its job ended and was pruned. */
export function isPruned(error: unknown): boolean {
  return error instanceof Refusal && error.code === "unknown_job";
}
