import type { Isolation } from "./assignment.js";
import type { Rules, SandboxMode } from "./policy.js";

export type McpServer =
  | { type: "stdio"; command: string; args: string[]; env: Record<string, string> }
  | { type: "http"; url: string; headers: Record<string, string> };

export type OutsideRunner = "claude" | "codex" | "opencode" | "gemini" | "acp" | "command";
/** `model` is the built-in loop; `function` is a function given to the library under the profile's name. */
export type RunnerKind = "model" | "function" | OutsideRunner;

/**
 * How an agent may run. A member stores a copy, so `${VAR}` stays unexpanded here and no secret reaches the store.
 * Runner, model and effort are inherited from the parent where unset.
 */
export interface Profile {
  name: string;
  description: string;
  instructions: string;
  runner?: RunnerKind;
  /** For an outside agent: the program and its arguments, and extra variables. */
  command?: string[];
  env?: Record<string, string>;
  /** `provider/id` for the built-in runner; the agent's own name for a model otherwise. */
  model?: string;
  effort?: string;
  /** Muster's tool names. Unset means all that the parent has. */
  tools?: string[];
  readOnly?: boolean;
  /** A ceiling: these narrow the parent's rules and never widen them. */
  permissions?: Rules;
  sandbox?: SandboxMode;
  /** Servers defined in place, or `null` for one of the project's by name. Unset means all of the project's. */
  mcpServers?: Record<string, McpServer | null>;
  /** Unset means all of the project's. */
  skills?: string[];
  maxSteps?: number;
  isolation?: Isolation;
  background?: boolean;
  /** The contenders that take over, in order, a task that it fails. Unset means the job's. */
  escalate?: string[];
}

/** What people know a way of running by: a profile of their own, or else the outside agent or the model. */
export function contenderName(of: { name: string; runner?: RunnerKind; model?: string | null }): string {
  const { name, runner = "model", model } = of;
  const way = runner === "model" ? (model ?? name) : runner;
  if (name === "default" || name === way) return way;
  return runner === "model" ? `${name} (${way})` : name;
}
