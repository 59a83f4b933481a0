import type { Isolation } from "../types/assignment.js";
import type { Json } from "../types/json.js";
import type { Rules, SandboxMode } from "../types/policy.js";

export interface ProviderSettings {
  api: "openai-chat" | "openai-responses" | "anthropic" | "google";
  baseUrl?: string;
  apiKeyEnv?: string;
  contextWindow?: number;
  maxOutputTokens?: number;
  /** Values may name variables, as `${NAME}`. An empty one removes the header. */
  headers?: Record<string, string>;
  /** A trait overrides what Muster knows of the provider. Any other key is laid over the body of each request. */
  options?: Partial<Traits> & Record<string, Json | undefined>;
}

export type Effort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

/** The ways in which providers and models differ. `settings-schema.ts` describes each. */
export interface Traits {
  efforts: Effort[];
  effortAs: "level" | "budget";
  leastBudget: number;
  boundThinking: boolean;
  signedCalls: boolean;
  reasoningField: "reasoning_content" | "reasoning" | "content" | "none";
  reasoningOnCalls: boolean;
  cacheMarks: "anthropic" | "openai" | "none";
  cacheKey: boolean;
  alternate: boolean;
  callIds: "plain" | "dotted" | "nine" | "none";
  schemas: "json" | "anthropic" | "google";
  maxTools: number;
  maxTokensKey: "max_tokens" | "max_completion_tokens";
  needsMaxTokens: boolean;
  streamOptions: boolean;
  images: boolean;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

/** Another instance of Muster. It has either a `url` or a `socket`. */
export interface Peer {
  url?: string;
  socket?: string;
  /** The variable that holds a token of the peer's. */
  tokenEnv: string;
  /** The id of the user here whose token the peer calls with. Without it, the peer cannot send. */
  user?: string;
}

export interface ForgeSettings {
  api: "github" | "gitea";
  baseUrl?: string;
  tokenEnv?: string;
  pollSeconds?: number;
  /** Logins whose comments start a turn although they have no write access. */
  bots?: string[];
}

export interface Limits {
  tasks: number;
  members: number;
  fileBytes: number;
  goalBytes: number;
  summaryChars: number;
  messageChars: number;
  steps: number;
  tokens: number;
  commandSeconds: number;
}

/** The user's file, the project's file and the environment, merged, with every default filled in. */
export interface Settings {
  /** `provider/id`. Unset only if no file names one and no provider's key is in the environment. */
  model?: string;
  /** The contenders that take over, in order, a task that fails. */
  escalate?: string[];
  /** The built-in providers (`anthropic`, `openai`, `google`, `ollama`, …) and the configured ones. */
  providers: Record<string, ProviderSettings>;
  /** By `provider/id` or by id; these beat the built-in table. */
  prices: Record<string, Price>;
  permissions: Rules;
  sandbox: SandboxMode;
  isolation?: Isolation;
  checks: string[];
  hooks: { TaskCompleted: string[]; TeammateIdle: string[]; Notification: string[] };
  /** Globs of the paths whose change needs an independent review. */
  reviewPaths: string[];
  worktree: { setup?: string; copy: string[]; remote?: string };
  /** `pass`: the keys and tokens that agents get all the same. */
  env: { pass: string[] };
  /** From the user's file alone. */
  peers: Record<string, Peer>;
  /** From the user's file alone. */
  notify: { url: string }[];
  /** By the host of a remote. From the user's file alone. */
  forges: Record<string, ForgeSettings>;
  /** Whether the work on a server's issues becomes pull requests. */
  pullRequests: boolean;
  database?: string;
  leaseSeconds: number;
  maxResumes: number;
  concurrency: number;
  limits: Limits;
}
