import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { userFolder } from "../config/files.js";
import { loadProject } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import { gitFields, tryGit } from "../workspace/git/git.js";
import { type Checkout, commitOf, findCheckout } from "../workspace/git/repository.js";
import { contains, realOrSame } from "../workspace/paths.js";
import { sandboxStatus } from "../workspace/sandbox/sandbox.js";
import type { Case, Suite } from "./suite.js";

/** The person's repository, which an evaluation only ever reads. */
export interface Source {
  checkout: Checkout;
  /** The project: the repository's top, or a folder in it. */
  dir: string;
  home: string;
  env: Environment;
  settings: Settings;
  /** Every place on this machine that is known to hold the later history or the hidden tests. */
  hidden: string[];
}

export interface Location {
  dir: string;
  home: string;
  env: Environment;
  trust?: boolean;
}

/** `home` must exist. */
export async function openSource({ dir, home, env, trust }: Location): Promise<Source> {
  const checkout = await findCheckout(dir, env);
  if (!checkout) {
    const advice = "Run it in a clone of the project, or name one with --dir.";
    throw new Refusal(
      "not_a_repository",
      `An evaluation needs a git history, and ${dir} is in no repository. ${advice}`,
    );
  }
  const { settings } = await loadProject({ dir, home, env, trust });
  const hidden = await placesOfHistory(checkout);
  return { checkout, dir: realOrSame(dir), home: realOrSame(home), env, settings, hidden };
}

/** The checkout, its other worktrees, the repositories that it borrows objects from, and remotes on this machine. */
async function placesOfHistory({ git, commonDir }: Checkout): Promise<string[]> {
  const values = async (pattern: RegExp, ...args: string[]): Promise<string[]> =>
    [...(await tryGit(git, args)).stdout.toString().matchAll(pattern)].flatMap(([, value]) => value ?? []);
  const [worktrees, alternates, remotes] = await Promise.all([
    values(/^worktree (.+)/gm, "worktree", "list", "--porcelain"),
    values(/^alternate: (.+)/gm, "count-objects", "-v"),
    values(/\t(.+) \((?:fetch|push)\)/g, "remote", "-v"),
  ]);
  const local = remotes
    .map((url) => (url.startsWith("file:///") ? fileURLToPath(url) : resolve(git.cwd, url)))
    .map((path) => (existsSync(path) ? path : `${path}.git`));
  // A repository's files lie beside its `.git`.
  const others = [...alternates, ...local].map((path) => path.replace(/\/objects\/?$/, "").replace(/\/\.git$/, ""));
  return outermost(
    [git.cwd, commonDir, ...worktrees, ...others].filter((path) => isAbsolute(path) && existsSync(path)),
  );
}

function outermost(paths: string[]): string[] {
  const real = [...new Set(paths.map(realOrSame))];
  return real.filter((path) => !real.some((other) => other !== path && contains(other, path)));
}

/** The source with a suite's file hidden too, and all that the suite names. */
export function hiding(source: Source, file: string, suite?: Suite): Source {
  const named = (suite?.hide ?? []).map((typed, index) => {
    const path = resolve(
      source.dir,
      typed.replace(/^~(?=\/|$)/, () => userFolder(source.env)),
    );
    if (existsSync(path)) return path;
    throw new Refusal(
      "bad_suite",
      `${suite?.locate(["hide", index])}: there is nothing at ${path} to hide. Check the path.`,
    );
  });
  return { ...source, hidden: outermost([...source.hidden, file, ...named]) };
}

/** Why a command could read what is hidden, or `null`. */
export async function whyUnguarded({ settings, env }: Source): Promise<string | null> {
  if (settings.sandbox === "off") return "The settings turn the sandbox off.";
  const { available, remedy } = await sandboxStatus(env);
  if (available) return null;
  if (settings.sandbox === "auto") return `There is no sandbox. ${remedy}`;
  throw new Refusal("no_sandbox", `The settings require a sandbox, and there is none. ${remedy}`);
}

/** The suite's cases with their commits' full ids. It refuses a commit or a test that the repository lacks. */
export async function resolveCases({ checkout: { git, prefix } }: Source, suite: Suite): Promise<Case[]> {
  const resolved: Case[] = [];
  for (const [index, given] of suite.cases.entries()) {
    const fault = (what: string, ...key: (string | number)[]): Refusal =>
      new Refusal("bad_suite", `${suite.locate(["cases", index, ...key])}: ${what}`);
    const idOf = async (key: "base" | "solution", name: string): Promise<string> => {
      const id = await commitOf(git, name).catch(() => null);
      if (id) return id;
      throw fault(
        `${git.cwd} has no commit ${name}. Fetch it, or run the suite in the repository that it is for.`,
        key,
      );
    };
    const base = await idOf("base", given.base);
    const solution = given.solution && (await idOf("solution", given.solution));
    for (const [at, path] of given.tests.entries()) {
      const isIn = async (commit = base): Promise<boolean> =>
        (await gitFields(git, ["ls-tree", "-z", commit, "--", join(prefix, path)])).length > 0;
      if (!(await isIn(solution)) && !(await isIn(base))) {
        throw fault(
          `the solution has no ${path}. Name a file or a folder, from the project's own folder.`,
          "tests",
          at,
        );
      }
    }
    resolved.push({ ...given, base, solution });
  }
  return resolved;
}
