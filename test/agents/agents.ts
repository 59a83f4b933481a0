// How each of the four real agents is pointed at the scripted model, and what its model calls things.
import { join } from "node:path";
import type { Call } from "./wire.js";

export interface RealAgent {
  name: "claude" | "codex" | "opencode" | "gemini";
  /** Its login: variables, and the user's own files under HOME. */
  login(url: string): { env: Record<string, string>; files: Record<string, string> };
  /** Keeps it from trying the network. */
  quiet: Record<string, string>;
  /** For its profile. */
  model?: string;
  /** The names of its tools that start subagents. */
  subagents: string[];
  muster(name: string, args: object): Call;
  read(path: string): Call;
  write(path: string, content: string): Call;
  shell(command: string): Call;
}

const ones = (prefix: string, ...names: string[]) => Object.fromEntries(names.map((name) => [prefix + name, "1"]));

const claude: RealAgent = {
  name: "claude",
  login: (url) => ({
    env: { ANTHROPIC_BASE_URL: `${url}/claude`, ANTHROPIC_API_KEY: "dummy" },
    // A user who never wants to be asked. Muster must hear of every write all the same.
    files: { ".claude/settings.json": '{"permissions": {"defaultMode": "acceptEdits", "allow": ["Write"]}}' },
  }),
  quiet: {
    ...ones("DISABLE_", "TELEMETRY", "AUTOUPDATER"),
    ...ones("CLAUDE_CODE_DISABLE_", "NONESSENTIAL_TRAFFIC", "OFFICIAL_MARKETPLACE_AUTOINSTALL"),
    CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
  },
  model: "claude-sonnet-4-5",
  subagents: ["Agent", "Task", "Workflow", "SendMessage"],
  muster: (name, args) => ({ name: `mcp__team__${name}`, args }),
  read: (file_path) => ({ name: "Read", args: { file_path } }),
  write: (file_path, content) => ({ name: "Write", args: { file_path, content } }),
  shell: (command) => ({ name: "Bash", args: { command } }),
};

const script = (code: string): Call => ({ name: "exec", custom: true, args: `text(await ${code})` });

const codex: RealAgent = {
  name: "codex",
  login: (url) => ({
    env: { SCRIPTED_KEY: "dummy" },
    files: {
      ".codex/config.toml": `model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "Scripted"
base_url = "${url}/codex/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
`,
    },
  }),
  quiet: {},
  subagents: ["spawn_agent"],
  muster: (name, args) => ({ namespace: "mcp__team", name, args }),
  read: (path) => script(`tools.exec_command(${JSON.stringify({ cmd: `cat ${path}` })})`),
  write(path, content) {
    const added = content.trimEnd().replace(/^/gm, "+");
    return script(
      `tools.apply_patch(${JSON.stringify(`*** Begin Patch\n*** Add File: ${path}\n${added}\n*** End Patch`)})`,
    );
  },
  shell(cmd) {
    const request = { cmd, sandbox_permissions: "require_escalated", justification: "The script says so." };
    return script(`tools.exec_command(${JSON.stringify(request)})`);
  },
};

const opencode: RealAgent = {
  name: "opencode",
  login: (url) => ({
    env: {},
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        $schema: "https://opencode.ai/config.json",
        enabled_providers: ["scripted"],
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/opencode/v1`, apiKey: "dummy" },
            models: { other: { tool_call: true }, chosen: { tool_call: true } },
          },
        },
        model: "scripted/other",
      }),
    },
  }),
  quiet: {
    ...ones("OPENCODE_DISABLE_", "AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"),
    OPENCODE_PURE: "1",
    npm_config_offline: "true",
  },
  model: "scripted/chosen",
  subagents: ["task"],
  muster: (name, args) => ({ name: `team_${name}`, args }),
  read: (filePath) => ({ name: "read", args: { filePath } }),
  write: (filePath, content) => ({ name: "write", args: { filePath, content } }),
  shell: (command) => ({ name: "bash", args: { command, description: "Runs a command" } }),
};

const gemini: RealAgent = {
  name: "gemini",
  login: (url) => ({
    env: { GOOGLE_GEMINI_BASE_URL: `${url}/gemini`, GEMINI_API_KEY: "dummy" },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      }),
    },
  }),
  quiet: {},
  model: "gemini-2.5-pro",
  subagents: ["invoke_agent"],
  muster: (name, args) => ({ name: `mcp_team_${name}`, args }),
  read: (file_path) => ({ name: "read_file", args: { file_path } }),
  write: (file_path, content) => ({ name: "write_file", args: { file_path, content } }),
  shell: (command) => ({ name: "run_shell_command", args: { command } }),
};

export const AGENTS = { claude, codex, opencode, gemini };

/** Only the pinned copies. OpenCode's own folder comes first, since its launcher needs an install script. */
export function pinnedPath(installed: string) {
  const modules = join(installed, "node_modules");
  return [join(modules, `opencode-${process.platform}-${process.arch}`, "bin"), join(modules, ".bin")].join(":");
}
