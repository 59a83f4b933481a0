import { readText } from "../config/files.js";
import { nameKey } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { tail } from "../types/text.js";
import { replaceFile } from "../workspace/files.js";
import { diffTrees, runGit } from "../workspace/git/git.js";
import { commitOf } from "../workspace/git/repository.js";
import { digestOf, realOrSame } from "../workspace/paths.js";
import { belongsToTests, FLAWS, type Flaw, findFlaw, type Scoring, withTests } from "./scoring.js";
import { clearAbandoned } from "./scratch.js";
import { hiding, resolveCases, type Source } from "./source.js";
import { parseSuite, suiteHeading, withCase } from "./suite.js";

/** A test that passes by the toss of a coin gets through three rounds on each side once in 64 times. */
const ROUNDS = 3;
/** After so many timeouts in a row, the rest of the history is not worth waiting for. */
const MOST_TIMEOUTS = 3;
/** The shell's codes for a program that cannot be run. */
const NOT_RUNNABLE = [126, 127];
/** A command line has room for no more. */
const PATHS_COMPARED = 500;
const PROSE = /\.(md|rst|adoc)$|(^|\/)(docs?|\.github)\/|(^|\/)(README|CHANGE(S|LOG)|HISTORY|NEWS|AUTHORS)(\.txt)?$/i;
const TRAILER = /^([\w-]+-by|Change-Id|Muster-Job):.*\n?/gim;

export interface Mining {
  test: string;
  /** The suite's file. If it exists, cases are added to it. */
  out: string;
  /** How many cases the suite is to have, and how many commits to look through for them. */
  limit: number;
  commits: number;
  timeoutSeconds?: number;
  signal: AbortSignal;
  onCommit(commit: { id: string; subject: string; flaw: string | null }): void;
  onNotice(text: string): void;
}

export interface Mined {
  cases: number;
  added: number;
  /** How many commits changed both code and tests and were tried. */
  tried: number;
}

/** Makes a suite from the history, newest commit first. Each case is saved once it is verified. */
export async function mine(given: Source, mining: Mining): Promise<Mined> {
  const { test, out, limit, signal } = mining;
  const { git } = given.checkout;
  const head = await commitOf(git, "HEAD");
  if (!head) throw new Refusal("no_cases", `${git.cwd} has no commit yet, so there is no history to take cases from.`);

  const saved = (): string | undefined => {
    const text = readText(out, given.settings.limits.fileBytes);
    return text?.trim() ? text : undefined;
  };
  const text = saved();
  const suite = text === undefined ? undefined : parseSuite(text, out);
  const source = hiding(given, out, suite);
  const known = suite ? await resolveCases(source, suite) : [];
  const names = new Set(known.map(({ name }) => nameKey(name)));
  const seconds = mining.timeoutSeconds ?? suite?.timeoutSeconds ?? source.settings.limits.commandSeconds;
  const scoring = { source, seconds, signal };
  await clearAbandoned(source.home);

  const fixes = new Set<string>();
  for (const { base, solution } of known) if (solution) fixes.add(await fixOf(source, base, solution));
  const flaws: Flaw[] = [];
  const mined = { cases: known.length, added: 0, tried: 0 };
  for await (const commit of candidates(source, mining.commits)) {
    signal.throwIfAborted();
    if (mined.cases >= limit) break;
    // A fix that was carried to another branch would count twice in every figure.
    const fix = await fixOf(source, commit.base, commit.solution);
    if (fixes.has(fix) || known.some(({ solution }) => solution === commit.solution)) continue;
    if (mined.tried++ === 0) await tryCommand(scoring, test, head, mining.onNotice);

    const flaw = await findFlaw(scoring, { ...commit, test }, ROUNDS).catch(asFlaw);
    const [subject = ""] = commit.goal.split("\n");
    mining.onCommit({ id: commit.solution, subject, flaw: flaw && FLAWS[flaw.kind] });
    if (flaw) flaws.push(flaw);
    else {
      const added = { name: freeName(subject, names), ...commit, ...(suite && suite.test !== test && { test }) };
      // Read again, since the person may be improving the goals meanwhile.
      await replaceFile(realOrSame(out), withCase(saved() ?? suiteHeading(test, mining.timeoutSeconds), added, out));
      fixes.add(fix);
      mined.cases++;
      mined.added++;
      flaws.length = 0;
    }
    if (flaws.slice(-MOST_TIMEOUTS).filter(({ kind }) => kind === "endless").length === MOST_TIMEOUTS) {
      mining.onNotice(`The tests of ${MOST_TIMEOUTS} commits in a row did not end, so older ones were not tried.`);
      break;
    }
  }
  if (mined.cases === 0) throw new Refusal("no_cases", whyNone(flaws, mining.commits));
  return mined;
}

/** An old commit whose setup no longer works is only one more that cannot be used. */
function asFlaw(error: unknown): Flaw {
  if (error instanceof Refusal && error.code === "setup_failed") return { kind: "fails_after", output: error.message };
  throw error;
}

function isCode(path: string): boolean {
  return !belongsToTests(path) && !PROSE.test(path);
}

/** The same for two commits that add and remove the same lines of code, wherever those stand. */
async function fixOf({ checkout: { git, prefix } }: Source, base: string, solution: string): Promise<string> {
  const paths = (await diffTrees(git, base, solution, prefix)).map(({ path }) => path).filter(isCode);
  const some = paths.slice(0, PATHS_COMPARED).map((path) => prefix + path);
  const patch = await runGit(git, ["diff-tree", "-p", "--unified=0", "--no-ext-diff", base, solution, "--", ...some]);
  const edits = patch
    .match(/^[+-].*/gm)
    ?.join("")
    .replace(/\s/g, "");
  return edits ? digestOf(edits) : solution;
}

/** The commits with one parent that change both code and tests in the project. */
async function* candidates(
  { checkout: { git, prefix } }: Source,
  most: number,
): AsyncGenerator<{ base: string; goal: string; solution: string; tests: string[] }> {
  const listed = await runGit(git, ["rev-list", "--no-merges", "--parents", `--max-count=${most}`, "HEAD"]);
  for (const [solution, base] of listed.split("\n").map((line) => line.split(" "))) {
    if (!solution || !base) continue;
    const changes = await diffTrees(git, base, solution, prefix);
    const tests = changes.filter(({ path }) => belongsToTests(path));
    if (!changes.some(({ path }) => isCode(path)) || !tests.some(({ after }) => after)) continue;
    const message = await runGit(git, ["log", "-1", "--no-show-signature", "--format=%B", solution, "--"]);
    const goal = message.replace(/\r\n?/g, "\n").replace(TRAILER, "").trim() || "Make the hidden tests pass.";
    yield { base, goal, solution, tests: tests.map(({ path }) => path) };
  }
}

/** A command that cannot work at the newest commit would waste a run on every other. */
async function tryCommand(scoring: Scoring, test: string, head: string, onNotice: Mining["onNotice"]): Promise<void> {
  const { exitCode, timedOut, output } = await withTests(
    scoring,
    { base: head, tests: [], test },
    { commit: head },
    (run) => run(),
  );
  const said = tail(output.trim(), 1000);
  // With no files in their place, the command may rightly fail or run far more.
  const isWhole = !test.includes("{tests}");
  if (timedOut && isWhole) {
    const advice = "Give a command that ends by itself, with no watch mode, or raise --timeout.";
    throw new Refusal("bad_test", `\`${test}\` did not end at the newest commit. ${advice}\n${said}`);
  }
  if (exitCode !== null && NOT_RUNNABLE.includes(exitCode)) {
    const advice = "Check the command, and install the project's dependencies in this checkout.";
    throw new Refusal("bad_test", `\`${test}\` cannot be run in a copy of the project. ${advice}\n${said}`);
  }
  if (exitCode !== 0 && isWhole)
    onNotice(`\`${test}\` fails at the newest commit, so it may fail at older ones too:\n${said}`);
}

function freeName(subject: string, taken: Set<string>): string {
  const words = subject.toLowerCase().match(/[\p{L}\p{N}]{1,24}/gu) ?? ["case"];
  const stem = words.slice(0, 5).join("-");
  let name = stem;
  for (let number = 2; taken.has(nameKey(name)); number++) name = `${stem}-${number}`;
  taken.add(nameKey(name));
  return name;
}

function whyNone(flaws: Flaw[], commits: number): string {
  if (flaws.length === 0) {
    const advice = "Fetch more history if the clone is shallow, raise --commits, or write a suite by hand.";
    return `No commit among the newest ${commits} changes both code and tests. ${advice}`;
  }
  const counts = Object.entries(FLAWS).flatMap(([kind, what]) => {
    const count = flaws.filter((flaw) => flaw.kind === kind).length;
    return count > 0 ? `for ${count}, ${what}` : [];
  });
  const sample = flaws.find(({ kind }) => kind !== "passes_before")?.output.trim();
  const shown = sample ? `\nThe newest such run ended with:\n${tail(sample, 1000)}` : "";
  return `No commit that changes both code and tests makes a case: ${counts.join("; ")}. Check --test.${shown}`;
}
