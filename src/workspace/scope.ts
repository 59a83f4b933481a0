import type { Environment } from "../types/json.js";
import type { Policy } from "../types/policy.js";

/** Where one call of a member takes place, and what confines it. Built afresh for every call. */
export interface Scope {
  /** The real, absolute path of the workspace: the user's directory or a worktree (which may lie under `home`). */
  dir: string;
  policy: Policy;
  /** How far an approved `writes` may reach: the parent's roots. */
  outerRoots: string[];
  /** Roots that other tasks are writing in now, the member's own running children among them. */
  busy: { task: string; roots: string[] }[];
  /** Rules that a person allowed for the rest of the job. They answer an ask and never lift a deny. */
  granted: string[];
  /** Folders outside the workspace that may be read without asking, such as skills. */
  readable: string[];
  /** Muster's state, which agents can neither read nor write. */
  home: string;
  /** A folder private to this member, for temporary files and long output. It may not exist yet. */
  scratch: string;
  /** A folder private to the project, for package caches. It may not exist yet. */
  cache: string;
  /** The environment for commands, already without provider keys and Muster's tokens. */
  env: Environment;
  commandSeconds: number;
}
