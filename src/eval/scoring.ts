import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { configuresTests, isNamedAsTest, isTest, testSettingsIn } from "../acceptance/risk.js";
import type { Change } from "../types/delivery.js";
import { isInside } from "../types/task.js";
import { shellWord } from "../types/text.js";
import { statOf } from "../workspace/files.js";
import {
  copyIndex,
  diffTrees,
  type Git,
  gitFailure,
  putEntries,
  readBlob,
  runGit,
  tryGit,
} from "../workspace/git/git.js";
import { commitOf } from "../workspace/git/repository.js";
import { isProtected } from "../workspace/paths.js";
import { checkOut } from "../workspace/worktree/contents.js";
import { type Copy, createCopy, furnish, runInCopy } from "./copy.js";
import { inScratch } from "./scratch.js";
import type { Source } from "./source.js";
import type { Case } from "./suite.js";

// Tests run in a fresh copy of the base with the work laid over it, and never where an agent has been.

export interface Scoring {
  source: Source;
  /** How long the test command may take. */
  seconds: number;
  signal: AbortSignal;
}

/** What is tested: a commit of the source, or what a job has left in its copy's folder or on a branch there. */
export type Work = { commit: string } | { copy: Copy; branch: string | null };

export interface TestRun {
  passed: boolean;
  exitCode: number | null;
  timedOut: boolean;
  output: string;
}

type Tested = Pick<Case, "base" | "solution" | "tests" | "test">;

const SUPPORT = /(^|\/)(testdata|__snapshots__|__fixtures__|__mocks__)\//;

/** Whether a file is a test, or something that only tests use. */
export function belongsToTests(path: string): boolean {
  return isTest(path) || configuresTests(path) || SUPPORT.test(path);
}

/** Gives `use` the means to run the case's test command on `work`, with the hidden tests in place. */
export function withTests<T>(
  { source, seconds, signal }: Scoring,
  tested: Tested,
  work: Work,
  use: (run: () => Promise<TestRun>) => Promise<T>,
): Promise<T> {
  return inScratch(source.home, signal, async (scratch) => {
    const copy = await createCopy(source, tested, join(scratch.folder, "copy", basename(source.checkout.git.cwd)));
    // These objects stay outside the copy, so that the code under test cannot read the solution from them.
    const objects = join(scratch.folder, "objects");
    const lenders = [source.checkout.commonDir, ...("copy" in work ? [work.copy.git.gitDir] : [])];
    await mkdir(join(objects, "info"), { recursive: true });
    await writeFile(join(objects, "info/alternates"), lenders.map((each) => `${join(each, "objects")}\n`).join(""));
    const git = { ...copy.git, index: join(scratch.folder, "index"), variables: { GIT_OBJECT_DIRECTORY: objects } };

    const tree = await withHiddenTests(git, source, tested, await treeOf(git, tested.base, work));
    await copyIndex(join(copy.git.gitDir, "index"), git.index);
    await checkOut(git, tree);
    await mkdir(copy.dir, { recursive: true });
    await furnish(source, tested, copy, scratch);

    const command = tested.test.replaceAll("{tests}", () => testFiles(tested, copy).map(shellWord).join(" "));
    return use(async () => {
      const outcome = await runInCopy(source, copy, command, seconds, scratch);
      return { ...outcome, passed: outcome.exitCode === 0 };
    });
  });
}

async function treeOf(git: Git, base: string, work: Work): Promise<string> {
  if ("commit" in work) return work.commit;
  const { copy, branch } = work;
  if (branch) return (await commitOf(copy.git, `refs/heads/${branch}`)) ?? base;
  // Read through a repository of the host's, since an outside agent could have changed the settings of its own.
  const files = { ...git, cwd: copy.top };
  await runGit(files, ["read-tree", base]);
  const args = ["-c", `core.excludesFile=${join(copy.git.gitDir, "info/exclude")}`, "add", "--all", "--ignore-errors"];
  const added = await tryGit(files, args);
  // With 1, it has passed over something that no commit can hold.
  if (added.code !== 0 && added.code !== 1) throw gitFailure(files, args.slice(2), added);
  return runGit(files, ["write-tree"]);
}

/** The work with the solution's tests. What it did to the other tests, or to how tests run, is taken back. */
async function withHiddenTests(
  git: Git,
  source: Source,
  { base, solution = base, tests }: Tested,
  work: string,
): Promise<string> {
  const { prefix } = source.checkout;
  const hidden = tests.map((path) => prefix + path);
  const real = await diffTrees(git, base, solution);
  const needed = new Map(real.filter(({ path }) => !isInside(path, hidden)).map((change) => [change.path, change]));

  async function counts(change: Change): Promise<boolean> {
    const { path } = change;
    const inProject = path.startsWith(prefix) ? path.slice(prefix.length) : path;
    const solutions = needed.get(path);
    if (isInside(path, hidden) || isProtected(path) || isProtected(inProject)) return false;
    if (belongsToTests(inProject)) return solutions !== undefined;
    return !(await rewiresTests(git, change)) || (solutions !== undefined && rewiresTests(git, solutions));
  }

  const kept: Change[] = [];
  for (const change of await diffTrees(git, base, work)) if (await counts(change)) kept.push(change);
  await runGit(git, ["read-tree", base]);
  for (const changes of [kept, real.filter(({ path }) => isInside(path, hidden))]) {
    await putEntries(
      git,
      changes.map(({ path, after }) => [path, after] as const),
    );
  }
  return runGit(git, ["write-tree"]);
}

async function rewiresTests(git: Git, { path, before, after }: Change): Promise<boolean> {
  const settingsOf = testSettingsIn(path);
  if (!settingsOf || !before || !after) return false;
  const [old, now] = [await readBlob(git, before), await readBlob(git, after)];
  try {
    return settingsOf(old.toString()) !== settingsOf(now.toString());
  } catch {
    // A manifest that the work has broken stays broken.
    return false;
  }
}

/** The hidden files that a test runner can be given: without their fixtures, where the names tell them apart. */
function testFiles({ tests }: Tested, { dir }: Copy): string[] {
  const present = tests.filter((path) => statOf(join(dir, path)) && !SUPPORT.test(path) && !configuresTests(path));
  const named = present.filter((path) => isNamedAsTest(path) || statOf(join(dir, path))?.isDirectory());
  return (named.length > 0 ? named : present).map((path) => (path.startsWith("-") ? `./${path}` : path));
}

/** Why a case cannot tell solved from unsolved. */
export interface Flaw {
  kind: "passes_before" | "fails_after" | "flaky" | "endless";
  output: string;
}

export const FLAWS: Record<Flaw["kind"], string> = {
  passes_before: "the tests pass without the solution",
  fails_after: "the tests fail with the solution",
  flaky: "the tests are flaky",
  endless: "the tests did not end in time",
};

/** Runs the tests `rounds` times on the solution, where they must pass, and on the base, where they must fail. */
export async function findFlaw(scoring: Scoring, tested: Tested, rounds: number): Promise<Flaw | null> {
  async function flawOf(
    run: () => Promise<TestRun>,
    mustPass: boolean,
    times: number,
    isFirst: boolean,
  ): Promise<Flaw | null> {
    for (let round = 0; round < times; round++) {
      const { passed, timedOut, output } = await run();
      if (timedOut) return { kind: "endless", output };
      if (passed === mustPass) continue;
      return { kind: !isFirst || round > 0 ? "flaky" : mustPass ? "fails_after" : "passes_before", output };
    }
    return null;
  }

  const onBase = (): Promise<Flaw | null> =>
    withTests(scoring, tested, { commit: tested.base }, (run) => flawOf(run, false, rounds, true));
  if (!tested.solution) return onBase();
  // Most commits are turned down by the first run on either side, so the repeats come last.
  return withTests(
    scoring,
    tested,
    { commit: tested.solution },
    async (run) => (await flawOf(run, true, 1, true)) ?? (await onBase()) ?? flawOf(run, true, rounds - 1, false),
  );
}
