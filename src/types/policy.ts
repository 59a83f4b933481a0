export type SandboxMode = "off" | "auto" | "required";

/** From the loosest to the strictest. */
export const STRICTNESS: readonly SandboxMode[] = ["off", "auto", "required"];

/** Permission rules as people write them: `Tool` or `Tool(specifier)`. Deny beats ask beats allow. */
export interface Rules {
  allow: string[];
  ask: string[];
  deny: string[];
}

/** Keeps all of a job's members to one copy of a project. Both are real, absolute paths. */
export interface Seal {
  /** The top of the copy, which is open although it may lie in a closed folder. */
  top: string;
  /** Closed as Muster's own state is: no rule and no approval opens them. */
  hidden: string[];
}

/** What a member may do. Policies only ever combine by intersection. */
export interface Policy {
  /** Where it may write, in the form of an assignment's roots. */
  roots: string[];
  /** A rule spares a call its question only if every one of these lists has a match. Never empty. */
  allow: string[][];
  ask: string[];
  deny: string[];
  /** Lists of tool names (`read`, `task`, `mcp__server`, `mcp__server__tool`); a tool must be on all of them. */
  tools: string[][];
  sandbox: SandboxMode;
}
