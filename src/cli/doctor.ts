import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { resolveHome } from "../config/files.js";
import { loadProject, type Project } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import { findAgents } from "../runners/acp/presets.js";
import { checkModel } from "../runners/model/model-name.js";
import type { Environment } from "../types/json.js";
import { messageOf } from "../types/refusal.js";
import { noticesOf } from "../workspace/instructions.js";
import { sandboxStatus } from "../workspace/sandbox/sandbox.js";
import type { Cli } from "./cli.js";
import { type OpenFlags, projectDir, type ReadFlags, withMuster } from "./open.js";
import type { Finding } from "./views/doctor.js";
import { count } from "./views/figures.js";

export interface DoctorFlags extends ReadFlags {
  live?: boolean;
}

/** Looks at everything that a job needs. It starts no agent, and calls the model only with `live`. */
export async function diagnose(cli: Cli, flags: DoctorFlags): Promise<Finding[]> {
  const { env } = cli;
  const [dir, home] = [projectDir(flags), resolveHome(env)];
  const agents = findAgents(env);
  const project = await loadProject({ dir, home, env }).catch(messageOf);
  const settings = typeof project === "string" ? undefined : project.settings;
  const hasAgent = agents.some((agent) => agent.found);
  return [
    ...settingsFindings(project, env),
    ...(settings ? await modelFindings(settings, env, flags, hasAgent) : []),
    await storeFinding(cli, flags, settings?.database ? "the database that the settings name" : `SQLite, in ${home}`),
    await gitFinding(env),
    await sandboxFinding(env, settings),
    ...agents.map(({ runner, title, program, found, remedy }): Finding => {
      if (!found)
        return { name: runner, status: "absent", detail: `${program}, which runs ${title}, was not found`, remedy };
      return {
        name: runner,
        status: "ok",
        detail: `${title}: use --runner ${runner}`,
        remedy: `To sign in: ${remedy}`,
      };
    }),
  ];
}

function settingsFindings(project: Project | string, env: Environment): Finding[] {
  const name = "settings";
  if (typeof project === "string") return [{ name, status: "problem", detail: project }];
  const { profiles, skills, commands, home, unused } = project;
  const prompts = [...new Set(commands.values())].filter(({ isSkill }) => !isSkill);
  const loaded = [count(profiles.size, "profile"), count(skills.length, "skill"), count(prompts.length, "command")];
  return [
    { name, status: "ok", detail: `${loaded.join(", ")}; your own settings go in ${home}/config.yaml` },
    ...noticesOf(project, env).map((detail): Finding => ({ name, status: "warning", detail })),
    ...unused.map((detail): Finding => ({ name: "unused", status: "warning", detail })),
  ];
}

async function modelFindings(
  settings: Settings,
  env: Environment,
  { model = settings.model, live }: DoctorFlags,
  hasAgent: boolean,
): Promise<Finding[]> {
  const name = "model";
  if (!model) {
    const remedy = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or run with --model ollama/NAME.";
    return [{ name, status: hasAgent && !live ? "warning" : "problem", detail: "none is set", remedy }];
  }
  try {
    checkModel(model, settings, env);
    if (!live) return [{ name, status: "ok", detail: `${model} (set up; no request was made: --live tries it)` }];
    return await (await import("./doctor-live.js")).liveFindings(model, settings, env);
  } catch (error) {
    return [{ name, status: "problem", detail: messageOf(error) }];
  }
}

async function storeFinding(cli: Cli, flags: OpenFlags, where: string): Promise<Finding> {
  try {
    await withMuster(cli, flags, (muster) => muster.jobs({ limit: 1 }));
    return { name: "store", status: "ok", detail: where };
  } catch (error) {
    return { name: "store", status: "problem", detail: messageOf(error) };
  }
}

async function gitFinding(env: Environment): Promise<Finding> {
  try {
    const { stdout } = await promisify(execFile)("git", ["--version"], { env });
    const [major = 0, minor = 0] = /\d+\.\d+/.exec(stdout)?.[0].split(".").map(Number) ?? [];
    if (major > 2 || (major === 2 && minor >= 38)) return { name: "git", status: "ok", detail: stdout.trim() };
    const remedy =
      "Install git 2.38 or later, and put it first on the PATH. On Ubuntu 22.04, add ppa:git-core/ppa; on macOS, brew install git.";
    return { name: "git", status: "problem", detail: `${stdout.trim()} is too old: Muster needs 2.38`, remedy };
  } catch {
    const remedy = "Install git. Muster needs it to see what agents change, also outside a repository.";
    return { name: "git", status: "problem", detail: "it does not run", remedy };
  }
}

async function sandboxFinding(env: Environment, settings: Settings | undefined): Promise<Finding> {
  const name = "sandbox";
  if (settings?.sandbox === "off") {
    return { name, status: "warning", detail: "switched off, so shell commands ask", remedy: "Set sandbox: auto." };
  }
  const { available, kind, remedy } = await sandboxStatus(env);
  if (available) return { name, status: "ok", detail: String(kind) };
  if (settings?.sandbox === "required") return { name, status: "problem", detail: "required, and missing", remedy };
  return { name, status: "warning", detail: "missing, so shell commands ask", remedy };
}
