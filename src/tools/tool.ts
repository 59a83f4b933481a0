import type { z } from "zod";
import type { JsonObject } from "../types/json.js";
import type { ProcessLog } from "../types/process.js";
import type { Image } from "../types/transcript.js";
import type { Scope } from "../workspace/paths.js";
import type { Reach } from "../workspace/sandbox/confinement.js";
import type { Reading } from "../workspace/sites/workspace.js";

/** What a call wants to do, in the terms that permission rules speak of. Paths are as the model gave them. */
export type Access =
  | { kind: "read"; path: string }
  | { kind: "write"; path: string }
  /** `unconfined`: an outside agent runs it itself, so Muster's sandbox does not hold it. */
  | { kind: "command"; command: string; network?: boolean; writes?: string[]; unconfined?: boolean }
  | { kind: "fetch"; url: string }
  | { kind: "delegate"; profile: string }
  /** Only a person can say, whatever the rules allow. */
  | { kind: "person"; reason: string }
  /** Any other tool; `asks` is what happens when no rule names it. */
  | { kind: "tool"; name: string; asks: boolean };

/** A member's commands that go on after their calls. */
export interface BackgroundCommands {
  start(
    request: { command: string; network?: boolean },
    scope: Scope,
  ): Promise<{ name: string; log: string; reach: Reach; outlivesTurn: boolean }>;
  /** Resolves once nothing of it is left. */
  stop(name: string): Promise<{ log: string }>;
}

export interface ToolContext {
  /** Names this call within its job, also when it is taken up again after a wait or a crash. */
  callKey: string;
  scope: Scope;
  processes: ProcessLog;
  signal: AbortSignal;
  /** Tells the host what the member has been shown of a file in the workspace. */
  noteRead?(reading: Reading): void;
  /** Shows a command's output, as it comes, to whoever is watching. */
  onOutput?(text: string): void;
  background?: BackgroundCommands;
}

/** A result's text, with any images that the model is to see. */
export type ToolOutput = string | { text: string; images: Image[] };

export type { ToolSpec } from "../types/transcript.js";

/** Defined once, for the built-in loop and MCP alike. A `Refusal` or any other error becomes an error result. */
export interface Tool<Args = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Args>;
  /** Shown to the model in place of `schema`. */
  inputSchema?: JsonObject;
  /** A workspace tool ignores an unknown key, and one that was defined elsewhere is given it. Any other refuses it. */
  origin?: "workspace" | "foreign";
  /** Rewrites other agents' arguments in this tool's own terms, before they are checked. */
  translate?(args: JsonObject): JsonObject;
  /** `read` and `idempotent` calls may be repeated after a crash; a `write` never is. */
  effect: "read" | "idempotent" | "write";
  /** What the gate must allow before `run`. */
  access(args: Args): Access[];
  run(args: Args, context: ToolContext): Promise<ToolOutput>;
}

/** Infers a tool's arguments from its schema, then forgets them so that tools fit in one list. */
export function defineTool<Args>(tool: Tool<Args>): Tool {
  return tool as Tool;
}

/** Waits for a caller's own code, but not beyond the end of its run: that code may ignore the signal. */
export function untilAborted<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}
