import type { Environment } from "../../types/json.js";
import type { Profile } from "../../types/profile.js";
import { findProgram } from "../../workspace/process.js";

export type PresetName = "claude" | "codex" | "opencode" | "gemini";

/** An agent that speaks the Agent Client Protocol, and the commands that mend it. */
export interface Preset {
  title: string;
  command: string[];
  install?: string;
  signIn?: string;
}

const PRESETS: Record<PresetName, Required<Preset>> = {
  claude: {
    title: "Claude Code",
    command: ["claude-agent-acp"],
    install: "npm install -g @agentclientprotocol/claude-agent-acp",
    signIn: "claude-agent-acp --cli auth login",
  },
  codex: {
    title: "Codex",
    command: ["codex-acp"],
    install: "npm install -g @agentclientprotocol/codex-acp",
    signIn: "codex-acp login",
  },
  opencode: {
    title: "OpenCode",
    command: ["opencode", "acp"],
    install: "npm install -g opencode-ai",
    signIn: "opencode auth login",
  },
  gemini: {
    title: "Gemini CLI",
    command: ["gemini", "--acp"],
    install: "npm install -g @google/gemini-cli",
    signIn: "gemini",
  },
};

export function presetOf({ runner, command, name }: Profile): Preset {
  const preset: Preset = PRESETS[runner as PresetName] ?? { title: `The agent of the profile "${name}"`, command: [] };
  return command?.length ? { ...preset, command, install: undefined } : preset;
}

/** Which of the four are installed. `remedy` is the command that installs one, or signs in to one that was found. */
export function findAgents(
  env: Environment,
): { runner: PresetName; title: string; program: string; found: boolean; remedy: string }[] {
  return Object.entries(PRESETS).map(([runner, { title, command, install, signIn }]) => {
    const found = findProgram(command[0] ?? "", env, "/") !== undefined;
    return { runner: runner as PresetName, title, program: command[0] ?? "", found, remedy: found ? signIn : install };
  });
}
