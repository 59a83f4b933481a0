import type { Isolation } from "../nouns/assignment.js";
import type { Rules, SandboxMode } from "../nouns/policy.js";

export interface ProviderSettings {
  api: "openai-chat" | "openai-responses" | "anthropic" | "google";
  baseUrl?: string;
  apiKeyEnv?: string;
  contextWindow?: number;
  maxOutputTokens?: number;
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
  /** The built-in providers (`anthropic`, `openai`, `google`, `ollama`, …) and the configured ones. */
  providers: Record<string, ProviderSettings>;
  /** By `provider/id` or by id; these beat the built-in table. */
  prices: Record<string, Price>;
  permissions: Rules;
  sandbox: SandboxMode;
  isolation?: Isolation;
  checks: string[];
  hooks: { TaskCompleted: string[]; TeammateIdle: string[] };
  /** Globs of the paths whose change needs an independent review. */
  reviewPaths: string[];
  worktree: { setup?: string; copy: string[]; remote?: string };
  /** From the user's file alone. */
  peers: Record<string, Peer>;
  database?: string;
  leaseSeconds: number;
  maxResumes: number;
  concurrency: number;
  limits: Limits;
}
