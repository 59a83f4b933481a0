import { type Command, commandCalled, knownCommands, noSuchCommand, promptOf } from "../config/commands.js";
import { loadProject, type Project } from "../config/project.js";
import type { Check } from "../types/assignment.js";
import type { Environment } from "../types/json.js";
import { nameKey } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { lines } from "../types/text.js";
import { noticesOf, ownFile, screenOf } from "../workspace/instructions.js";
import type { Context } from "./context.js";

/** A large collection of agents can have hundreds. */
const MOST_NOTICES = 8;

/** The project's files, with a profile for each function of the caller's or another node's. `trust` is the job's own answer. */
export async function projectOf(context: Context, dir: string, trust: boolean | null): Promise<Project> {
  const { home, env, options } = context;
  const project = await loadProject({ dir, home, env, trust: options.trust ?? trust ?? undefined });
  if (project.untrusted?.gates) {
    const message = lines(
      "This project's files set hooks or checks, and nobody has trusted them:",
      ...project.untrusted.parts.map((part) => `  ${part}`),
      "To use them from now on, run `muster trust` in the project, on the machine that runs the job.",
    );
    throw new Refusal("untrusted", message);
  }
  const others = context.cluster?.functions.filter((name) => !project.profiles.has(nameKey(name))) ?? [];
  for (const name of [...others, ...Object.keys(options.runners ?? {})]) {
    project.profiles.set(nameKey(name), { name, description: "A function.", instructions: "", runner: "function" });
  }
  return project;
}

/** The git remote for a directory's branches. Files that cannot be read are reported by the job's first run. */
export async function remoteOf(context: Context, dir: string, trust: boolean | null): Promise<string | undefined> {
  const { settings } = await projectOf(context, dir, trust).catch(() => context);
  return settings.worktree.remote;
}

/** What the caller's model is stored as. An object cannot be, so only a program that has it again can use it. */
export function givenModel({ options: { model } }: Context): string | undefined {
  return typeof model === "object" ? `${model.provider}/${model.modelId}` : model;
}

/** What a job says about the project's files as it starts. The one about trust comes last, and is always among them. */
export function fileNotices(project: Project, env: Environment): string[] {
  const all = noticesOf(project, env);
  if (all.length <= MOST_NOTICES) return all;
  const rest = `There are ${all.length - MOST_NOTICES} more notices about the project's files. muster doctor shows them.`;
  return [...all.slice(0, MOST_NOTICES - 1), ...all.slice(-1), rest];
}

/** A person's goal such as `/review the parser` stands for that command's prompt. */
export function expandGoal(
  goal: string | undefined,
  author: Check["by"],
  project: Project,
  env: Environment,
): { goal: string | undefined; notices: string[] } {
  const called = author === "person" && typeof goal === "string" ? commandCalled(project.commands, goal) : null;
  if (!called) return { goal, notices: [] };
  const { name, command, args } = called;
  if (command) return { goal: promptFor(command, args, project, env), notices: [] };
  // "/health returns 500" is a goal.
  if (args) return { goal, notices: [`${noSuchCommand(project.commands, name)} The text is taken as it is.`] };
  throw new Refusal("unknown_command", `${noSuchCommand(project.commands, name)} ${knownCommands(project.commands)}`);
}

/** The same for a follow-up. One that names no command is an answer, such as a path. */
export function expandFollowUp(text: string, project: Project, env: Environment): string {
  const called = commandCalled(project.commands, text);
  return called?.command ? promptFor(called.command, called.args, project, env) : text;
}

function promptFor(command: Command, args: string, project: Project, env: Environment): string {
  const reason = screenOf(project, project.settings.permissions, env)(...ownFile(command.path));
  if (!reason) return promptOf(command, args, project.settings.limits.fileBytes);
  throw new Refusal("not_allowed", `/${command.name} cannot be used. Its file is ${command.path}, and ${reason}.`);
}
