import { execFile } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../../types/json.js";
import { ancestorsOf, statOf } from "../files.js";
import { isDependency } from "../ignored.js";
import { findSystemProgram } from "../process.js";
import { MAY_NAME_CHECKOUT, relocateFile, relocatePackageMap } from "./relocate.js";

// Giving another copy of the project the dependencies that are installed in the person's. They are copied, not linked,
// so that nothing done to them reaches the person's.

/** What an install leaves among the sources. */
const INSTALLED = [
  /(^|\/)\.pnp\.(cjs|js|loader\.mjs|data\.json)$/,
  /(^|\/)\.yarn(\/[^/]+)?$/,
  /\.egg-info$/,
  /\.(cpython-[^/]+|abi3)\.so$/,
  /(^|\/)_?version\.py$/,
  /(^|\/)((Cargo|uv|poetry|yarn|Gemfile|composer)\.lock|package-lock\.json|pnpm-lock\.yaml)$/,
];
/** They hold the results of the checkout's own code. */
const CACHES = /^\.(cache|vite|vite-temp|vitest|tmp)$/;
/** Both clone a file where the file system can. */
const COPY = process.platform === "darwin" ? ["-ac"] : ["-a", "--reflink=auto"];
const ENTRIES_AT_ONCE = 500;

export interface Copying {
  /** The tops of the person's files and of the copy. */
  source: string;
  top: string;
  env: Environment;
}

export interface Copied {
  paths: string[];
  /** Why each of the others is missing. */
  problems: string[];
}

/** `ignored` are the topmost paths that git ignores in `source`. */
export async function copyDependencies(copying: Copying, ignored: readonly string[]): Promise<Copied> {
  const copied: Copied = { paths: [], problems: [] };
  for (const path of dependenciesAmong(copying, ignored)) {
    try {
      await copy(copying, path);
      await relocate(copying, path);
      copied.paths.push(path);
    } catch (error) {
      await rm(join(copying.top, path), { recursive: true, force: true });
      const { stderr, message } = error as Error & { stderr?: string };
      copied.problems.push(`${path} could not be copied from the checkout: ${(stderr || message).split("\n")[0]}`);
    }
  }
  return copied;
}

function dependenciesAmong({ source, top }: Copying, ignored: readonly string[]): string[] {
  // Git names the entries of a virtual environment that ignores itself, and not its folder.
  const absent = ignored.flatMap((path) => {
    const line = [path, ...ancestorsOf(path)].toSorted((a, b) => a.length - b.length);
    const first = line.find((each) => !statOf(join(top, each))?.isDirectory());
    return first && !statOf(join(top, first)) ? first : [];
  });
  return [...new Set(absent)].filter(
    (path) =>
      INSTALLED.some((pattern) => pattern.test(path)) ||
      existsSync(join(source, path, "pyvenv.cfg")) ||
      (isDependency(path) && existsSync(`${join(source, path)}/.`)),
  );
}

async function copy({ source, top, env }: Copying, path: string): Promise<void> {
  const [from, to] = [realpathSync(join(source, path)), join(top, path)];
  if (!statOf(from)?.isDirectory()) return void (await run("cp", [...COPY, from, to], dirname(from), env));

  await mkdir(to);
  const names = readdirSync(from).filter((name) => basename(path) !== "node_modules" || !CACHES.test(name));
  const lanes = Math.min(availableParallelism(), 4);
  const size = Math.min(Math.ceil(names.length / (4 * lanes)), ENTRIES_AT_ONCE);
  const lane = async (): Promise<void> => {
    while (names.length > 0) await run("cp", [...COPY, "--", ...names.splice(0, size), to], from, env);
  };
  // All have to end before a failed copy is removed.
  const outcomes = await Promise.allSettled(Array.from({ length: lanes }, lane));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

async function relocate({ source, top, env }: Copying, path: string): Promise<void> {
  const [from, to] = [realpathSync(join(source, path)), join(top, path)];
  const moves = [
    { from, to },
    { from: source, to: top },
  ];
  if (!statOf(to)?.isDirectory())
    return basename(path).startsWith(".pnp.") ? relocatePackageMap(from, to, moves) : undefined;
  const tests = MAY_NAME_CHECKOUT.flatMap((pattern) => ["-o", "-type", "f", "-path", pattern]);
  const found = await run("find", [".", "(", "-type", "l", ...tests, ")", "-print0"], to, env);
  for (const name of found.split("\0").slice(0, -1)) relocateFile(join(from, name), join(to, name), moves);
}

async function run(name: string, args: string[], cwd: string, env: Environment): Promise<string> {
  const program = findSystemProgram(name, env) ?? name;
  return (await promisify(execFile)(program, args, { cwd, env: {}, maxBuffer: Infinity })).stdout;
}
