import { loadProject, type Project } from "../config/project.js";
import { nameKey } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { lines } from "../types/text.js";
import type { Context } from "./context.js";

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
