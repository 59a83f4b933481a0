import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { ToolEndpoint } from "../../tools/mcp/server.js";
import type { Environment, Json, JsonObject } from "../../types/json.js";
import type { Profile } from "../../types/profile.js";
import { absoluteRules } from "../../workspace/paths.js";
import type { RunHandle } from "../runner.js";
import { pause } from "./faults.js";
import type { PresetName } from "./presets.js";

/** What agents call the server of Muster's tools. Not "muster": that is a user's own name for `muster mcp`. */
export const SERVER = "team";
const DAY_SECONDS = 24 * 60 * 60;

/** What makes one agent ask Muster, show Muster's tools and keep its subagents off, without a file of the user's. */
export interface Setup {
  env?: Environment;
  args?: string[];
  /** For `session/new`, `session/resume` and `session/load`. */
  meta?: JsonObject;
  mode?: string;
  /** What these settings already carry, so that the protocol need not. */
  carries?: ("model" | "effort" | "tools" | "instructions")[];
  /** How long the agent waits for the result of an MCP call. */
  callSeconds: number;
}

interface Context {
  run: RunHandle;
  profile: Profile;
  instructions: string;
  env: Environment;
  endpoint: ToolEndpoint;
}

export async function setupOf(context: Context): Promise<Setup> {
  const preset = { claude, codex, opencode, gemini }[context.profile.runner as PresetName];
  // MCP's own clients wait a minute unless they are told otherwise.
  const setup = preset ? await preset(context) : { callSeconds: 60 };
  return { ...setup, env: { ...context.env, ...setup.env } };
}

async function claude({ run, profile, env }: Context): Promise<Setup> {
  const scope = await run.scope();
  const rules = absoluteRules([...scope.policy.ask, ...scope.policy.deny], scope);
  return {
    env: {
      ENABLE_TOOL_SEARCH: "false",
      MCP_TOOL_TIMEOUT: String(DAY_SECONDS * 1000),
      CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: "0",
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      CLAUDE_CODE_DISABLE_CRON: "1",
      // Its own ten retries take minutes and show nothing, even for a refused key. Muster's have a reason on them.
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "3",
      // Set when Muster itself was started from Claude Code, which then refuses to start again.
      CLAUDECODE: undefined,
      ...(profile.model && { ANTHROPIC_MODEL: profile.model }),
    },
    meta: {
      claudeCode: {
        options: {
          allowedTools: [`mcp__${SERVER}`],
          disallowedTools: [
            ...["Agent", "Task", "Workflow", "SendMessage", "ListAgents", "TeamCreate", "TeamDelete"],
            ...["EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree", "ScheduleWakeup", "Monitor"],
          ],
          // A repository's own hooks and allow rules count only through `muster trust`.
          settingSources: ["user"],
          // Asking beats the user's allow rules, and Muster's rules are written in Claude Code's syntax.
          settings: { permissions: { ask: ["Edit", "Write", "NotebookEdit", ...rules] } },
        },
      },
    },
    mode: "default",
    carries: ["model"],
    callSeconds: DAY_SECONDS,
  };
}

async function codex({ profile, env, endpoint }: Context): Promise<Setup> {
  const config = {
    model: profile.model,
    model_reasoning_effort: profile.effort,
    agents: { enabled: false },
    features: { code_mode: { direct_only_tool_namespaces: [`mcp__${SERVER}`] } },
    // A server given in `session/new` can have neither a timeout nor `required`.
    mcp_servers: {
      [SERVER]: {
        url: endpoint.url,
        http_headers: { Authorization: endpoint.authorization },
        required: true,
        tool_timeout_sec: DAY_SECONDS,
        default_tools_approval_mode: "approve",
      },
    },
  };
  return {
    env: { INITIAL_AGENT_MODE: "read-only", CODEX_CONFIG: overlay(env, "CODEX_CONFIG", config) },
    carries: ["model", "effort", "tools"],
    callSeconds: DAY_SECONDS,
  };
}

async function opencode({ run, profile, instructions, env }: Context): Promise<Setup> {
  const { readable } = await run.scope();
  const given = overlay(env, "OPENCODE_CONFIG_CONTENT", {
    model: profile.model,
    instructions: [await keep(run, "instructions.md", instructions)],
    permission: {
      ...{ read: "ask", edit: "ask", bash: "ask", webfetch: "ask", task: "deny", question: "deny" },
      // It would ask a person before it enters a skill's folder. Reading or writing there still asks Muster.
      ...(readable.length > 0 && {
        external_directory: Object.fromEntries(readable.map((folder) => [`${folder}/*`, "allow"])),
      }),
    },
    experimental: { mcp_timeout: DAY_SECONDS * 1000, continue_loop_on_deny: true },
  });
  return {
    // It would run a repository's plugins, and install their packages into the workspace.
    env: { OPENCODE_CONFIG_CONTENT: given, OPENCODE_DISABLE_PROJECT_CONFIG: "1" },
    carries: ["model", "instructions"],
    callSeconds: DAY_SECONDS,
  };
}

/** Its settings live only in the user's, the workspace's or root's files, so a policy file stands in for them. */
async function gemini({ run, profile, env }: Context): Promise<Setup> {
  const { readable } = await run.scope();
  const rules = stringify({
    rule: [
      { toolName: ["invoke_agent", "enter_plan_mode", "ask_user"], decision: "deny", priority: 999 },
      // Above its defaults, and below whatever the user has decided.
      { toolName: ["read_file", "google_web_search"], decision: "ask_user", priority: 0 },
    ],
  });
  // Naming a policy switches the user's own off unless they are named too.
  const own = join(env.GEMINI_CLI_HOME ?? env.HOME ?? homedir(), ".gemini", "policies");
  return {
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" },
    args: [
      ...["--approval-mode=default", `--policy=${await keep(run, "policy.toml", rules)}`, `--policy=${own}`],
      // It refuses by itself to read outside its workspace, where skills are.
      ...readable.map((folder) => `--include-directories=${folder}`),
      ...(profile.model ? [`--model=${profile.model}`] : []),
    ],
    carries: ["model"],
    callSeconds: 600,
  };
}

async function keep(run: RunHandle, name: string, text: string): Promise<string> {
  await mkdir(run.folder, { recursive: true });
  await writeFile(join(run.folder, name), text);
  return join(run.folder, name);
}

/** Lays settings over those that the user has in the same variable. */
function overlay(env: Environment, variable: string, settings: JsonObject): string {
  try {
    return JSON.stringify(merge(JSON.parse(env[variable]?.trim() || "{}"), settings));
  } catch {
    throw pause(`${variable} is not valid JSON. Mend or unset it.`);
  }
}

function merge(under: Json | undefined, over: Json | undefined): Json | undefined {
  if (Array.isArray(under) && Array.isArray(over)) return [...under, ...over];
  if (!isObject(under) || !isObject(over)) return over ?? under;
  return { ...under, ...Object.fromEntries(Object.keys(over).map((key) => [key, merge(under[key], over[key])])) };
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
