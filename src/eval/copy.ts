import { execFile } from "node:child_process";
import { appendFile, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { personEnvironment, redactor } from "../config/environment.js";
import { literal } from "../config/rule.js";
import { basePolicy } from "../tools/policy.js";
import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import { tail } from "../types/text.js";
import { foldersInside, statOf } from "../workspace/files.js";
import { isAncestor } from "../workspace/git/commits.js";
import { diffTrees, type Git, gitFields, readBlob, runGit, tryGit } from "../workspace/git/git.js";
import { listFiles } from "../workspace/git/listing.js";
import type { Scope } from "../workspace/paths.js";
import { findSystemProgram, type ProcessResult } from "../workspace/process.js";
import { runShell } from "../workspace/sandbox/sandbox.js";
import { checkOut, fillLargeFiles, fillSubmodules } from "../workspace/worktree/contents.js";
import { copyDependencies } from "../workspace/worktree/dependencies.js";
import { copyUntracked } from "../workspace/worktree/prepare.js";
import { relocateVariables } from "../workspace/worktree/relocate.js";
import type { Scratch } from "./scratch.js";
import type { Source } from "./source.js";
import type { Case } from "./suite.js";

// A copy is a repository of its own: a worktree or a clone would share the objects of the later history.

/** How many generations of earlier history an agent can read. */
const DEPTH = 100;
/** A smaller file may be the same in two packages by chance. */
const DISTINCTIVE_BYTES = 64;

export interface Copy {
  git: Git & { gitDir: string };
  top: string;
  /** The project's folder in it. */
  dir: string;
}

type Commits = Pick<Case, "base" | "solution">;

export function copyAt({ checkout, env }: Source, top: string): Copy {
  return {
    git: { cwd: top, env, gitDir: join(top, ".git") },
    top,
    dir: join(top, checkout.prefix, ".").replace(/\/$/, ""),
  };
}

/** Makes a repository that holds the base and some of what came before it, with no remote and no other ref. */
export async function createCopy(source: Source, { base, solution }: Commits, top: string): Promise<Copy> {
  const { git: original, commonDir } = source.checkout;
  const copy = copyAt(source, top);
  await mkdir(top, { recursive: true });
  const format = base.length === 64 ? ["--object-format=sha256"] : [];
  await runGit({ cwd: top, env: source.env }, ["init", "--quiet", "--template=", "--initial-branch=main", ...format]);

  // A case may ask for something that an earlier commit had.
  const depth = solution && (await isAncestor(original, solution, base)) ? 1 : DEPTH;
  const settings = ["protocol.version=2", "protocol.file.allow=always", "maintenance.auto=false"];
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", `--depth=${depth}`];
  const fetched = await tryGit(copy.git, [
    ...settings.flatMap((each) => ["-c", each]),
    "fetch",
    ...flags,
    commonDir,
    base,
  ]);
  if (fetched.code !== 0) {
    const advice = "If the clone is a partial one, fetch the rest of it.";
    throw new Refusal("copy_failed", `Git could not copy the commit ${base}: ${fetched.stderr}\n${advice}`);
  }
  await runGit(copy.git, ["update-ref", "HEAD", base]);
  await checkOut(copy.git, base);
  await mkdir(copy.dir, { recursive: true });
  return copy;
}

/** Gives a copy what no commit holds, as a worktree gets it. Resolves to the paths of the dependencies that it copied. */
export async function furnish(source: Source, commits: Commits, copy: Copy, scratch: Scratch): Promise<string[]> {
  const { checkout, settings, env, home } = source;
  const { setup, copy: patterns } = settings.worktree;
  const storage = join(checkout.commonDir, "lfs");
  const variables = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "lfs.storage", GIT_CONFIG_VALUE_0: storage };
  await fillSubmodules(copy.git, checkout.git.cwd, scratch.folder);
  await fillLargeFiles({ ...copy.git, variables });

  const closed = foldersInside(checkout.git.cwd, [home]);
  const { ignored } = await listFiles({ ...checkout.git, index: join(scratch.folder, "no-index") }, ["."], closed);
  const { paths, problems } = await copyDependencies(
    { source: checkout.git.cwd, top: copy.top, env },
    setup ? [] : ignored,
  );
  if (problems.length > 0) throw new Refusal("copy_failed", problems.join("\n"));
  await copyUntracked(checkout, copy.top, patterns, [...closed, ...paths]);
  // The base's own rules may not ignore them yet.
  await mkdir(join(copy.git.gitDir, "info"), { recursive: true });
  await appendFile(join(copy.git.gitDir, "info/exclude"), paths.map((path) => `/${literal(path)}\n`).join(""));

  const outcome = setup ? await runInCopy(source, copy, setup, settings.limits.commandSeconds, scratch) : null;
  if (outcome && outcome.exitCode !== 0) {
    throw new Refusal("setup_failed", `worktree.setup (\`${setup}\`) failed:\n${tail(outcome.output, 2000)}`);
  }
  await rewindOwnReleases(source, commits, copy, paths);
  return paths;
}

/**
 * A project's later release may be among its own dependencies: a test runner can depend on it, and pip can install it.
 * Each later version of a file that the solution changes is put back to the base's, or removed.
 */
async function rewindOwnReleases(
  source: Source,
  { base, solution }: Commits,
  copy: Copy,
  folders: string[],
): Promise<void> {
  const { git } = source.checkout;
  const changes = solution && folders.length > 0 ? await diffTrees(git, base, solution) : [];
  const names = new Set(changes.map(({ path }) => posix.basename(path)));
  if (names.size === 0) return;

  const find = findSystemProgram("find", source.env) ?? "find";
  const args = [...folders.map((folder) => `./${folder}`), "-type", "f", "-size", `+${DISTINCTIVE_BYTES}c`, "-print0"];
  const { stdout } = await promisify(execFile)(find, args, { cwd: copy.top, env: {}, maxBuffer: Infinity });
  const alike = stdout.split("\0").filter((path) => names.has(posix.basename(path)) && !/[\n\r]/.test(path));
  if (alike.length === 0) return;
  const blobs = (
    await runGit(copy.git, ["hash-object", "--no-filters", "--stdin-paths"], `${alike.join("\n")}\n`)
  ).split("\n");

  const log = [
    "log",
    "-z",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--format=",
    "-m",
    "--all",
    `${solution}`,
    `^${base}`,
  ];
  const fields = await gitFields(git, log);
  const changeAt = new Map(changes.map((change) => [change.path, change]));
  const later = new Map(changes.flatMap((change) => (change.after ? [[change.after.blob, change] as const] : [])));
  for (let at = 0; at < fields.length; at += 2) {
    const change = changeAt.get(fields[at + 1] ?? "");
    if (change) later.set(fields[at]?.split(" ")[3] ?? "", change);
  }
  for (const [index, path] of alike.entries()) {
    const change = later.get(blobs[index] ?? "");
    if (!change || posix.basename(change.path) !== posix.basename(path)) continue;
    const file = join(copy.top, path);
    const mode = Number(statOf(file)?.mode);
    for (const each of [file, join(dirname(file), "__pycache__")]) await rm(each, { recursive: true, force: true });
    if (change.before) await writeFile(file, await readBlob(git, change.before), { mode });
  }
}

/** The person's variables, with none that leads back to their checkout or its repository. */
export function environmentIn({ checkout, env }: Source, { top, dir }: Copy): Environment {
  const leadsBack = /^(OLDPWD|INIT_CWD|GIT_(\w*DIR|WORK_TREE|INDEX_FILE|\w*OBJECT_DIRECTOR\w+))$/;
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !leadsBack.test(name)));
  return { ...kept, ...relocateVariables(env, { from: checkout.git.cwd, to: top }), PWD: dir };
}

/** Runs a person's command as a job runs their check, in the sandbox and under the seal. */
export async function runInCopy(
  source: Source,
  copy: Copy,
  command: string,
  seconds: number,
  { folder, signal, processes }: Scratch,
): Promise<Pick<ProcessResult, "exitCode" | "timedOut" | "output">> {
  const { home, settings, hidden, checkout } = source;
  const env = environmentIn(source, copy);
  const scope: Scope = {
    ...{ dir: copy.dir, home, outerRoots: ["."], busy: [], granted: [], readable: [] },
    ...{ scratch: join(folder, "commands/scratch"), cache: join(folder, "cache"), commandSeconds: seconds },
    seal: { top: copy.top, hidden },
    project: { root: copy.top, subfolder: checkout.prefix.slice(0, -1) },
    policy: basePolicy(settings),
    env: personEnvironment(env, settings),
  };
  const call = { command, scope, trusted: true, isCheck: true, timeoutMs: seconds * 1000, signal, processes };
  const { exitCode, timedOut, output } = await runShell(call);
  const plain = redactor(env, settings)(stripVTControlCharacters(output));
  return { exitCode, timedOut, output: timedOut ? `${plain}\nTimed out after ${seconds} seconds.` : plain };
}
