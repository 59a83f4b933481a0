import { join, posix } from "node:path";
import picomatch from "picomatch";
import { RISKS, type Risk } from "../types/assignment.js";
import type { Change, FileState } from "../types/delivery.js";
import { listed } from "../types/text.js";
import { ancestorsOf, statOf, textOf } from "../workspace/files.js";
import type { Workspace } from "../workspace/sites/workspace.js";
import { partFor } from "./makefiles.js";
import { pathsOf, type Reach, reachOf } from "./reach.js";

const FAILED_CALLS = 5;

const TEST_NAMES = "**/{*.test.*,*.spec.*,*_test.*,*_spec.*,*-test.*,test_*.*,test-*.*,test.*,*Test.*,*Tests.*}";

export const isNamedAsTest = picomatch(TEST_NAMES, { dot: true });
export const isTest = picomatch(["**/{test,tests,__tests__,spec,specs,e2e}/**", TEST_NAMES], { dot: true });
export const configuresTests = picomatch(
  [
    "**/{jest,vitest,playwright,cypress,ava,wdio}.{config,conf,workspace,setup}.*",
    "**/{.mocharc*,karma.conf.*,.taprc,.nycrc*,.c8rc*,.rspec,phpunit.xml*}",
    "**/{pytest.ini,tox.ini,conftest.py,noxfile.py,.coveragerc}",
  ],
  { dot: true },
);

/** What the host saw happen to one file. */
export interface Touched {
  path: string;
  existed: boolean;
  /** It holds tests, and was deleted, is smaller than it was, or declares fewer. */
  shrank: boolean;
  /** More of its tests are skipped or focused. */
  skips: boolean;
  /** A check runs it, or the part of it that has changed. */
  isRun: boolean;
  /** It is a manifest, and the part that says how tests run has changed. */
  rewiresTests: boolean;
}

export interface Grounds {
  declared: Risk | undefined;
  touched: Touched[];
  /** The files of installed dependencies that were edited. */
  dependencies: string[];
  hooks: string[];
  reviewPaths: string[];
  /** From the project's root to the workspace. A glob may start in any folder on the way. */
  subfolder?: string;
  refusedWrites: number;
  failedCalls: number;
}

/** The higher of what was declared and what was observed, with the reasons for anything above a plain change. */
export function gradeRisk(grounds: Grounds): { risk: Risk; reasons: string[] } {
  const { declared = "D1", touched, refusedWrites, failedCalls } = grounds;
  const dangers = dangersIn(grounds);
  const warnings = [
    ...(refusedWrites > 0 ? ["A write was refused."] : []),
    ...(failedCalls >= FAILED_CALLS ? [`${failedCalls} tool calls failed.`] : []),
  ];
  const observed = dangers.length > 0 ? 2 : Math.min(touched.length, 1);
  const wished = RISKS.indexOf(declared);
  const reasons = [...dangers, ...warnings, ...(wished > observed ? [`The assignment declares ${declared}.`] : [])];
  return { risk: RISKS[Math.max(observed, wished) + Math.min(warnings.length, 1)] ?? "D3", reasons };
}

function dangersIn({ touched, dependencies, hooks, reviewPaths, subfolder = "" }: Grounds): string[] {
  const edited = dependencies.length > 0 ? [`Installed dependencies were edited: ${listed(dependencies, 10)}.`] : [];
  if (touched.length === 0) return edited;
  const [isNamed, above] = [picomatch(reviewPaths, { dot: true }), subfolder.split("/")];
  const isSensitive = (path: string): boolean =>
    isNamed(path) || above.some((_, from) => isNamed(posix.join(...above.slice(from), path)));
  const hooked = new Set(hooks.flatMap(filesNamedBy));
  const run = new Set(hooks.flatMap(filesRunBy));
  const rules: [string, (file: Touched) => boolean][] = [
    ["Sensitive paths changed", ({ path }) => isSensitive(path)],
    ["Tests were deleted or shrank", ({ shrank }) => shrank],
    ["Tests were skipped or focused", ({ skips }) => skips],
    ["What a check runs changed", ({ isRun }) => isRun],
    // A hook has no sandbox, so even a new file matters if the hook would run it.
    ["Files that a hook names changed", ({ path, existed }) => (existed ? hooked : run).has(path)],
    ["The tests' configuration changed", ({ path, rewiresTests }) => rewiresTests || configuresTests(path)],
  ];
  const found = rules.flatMap(([what, applies]) => {
    const paths = touched.filter(applies).map(({ path }) => path);
    return paths.length > 0 ? [`${what}: ${listed(paths, 10)}.`] : [];
  });
  return [...found, ...edited];
}

/** For each manifest that holds more than tests, the part of it that says how they run. */
const TEST_SETTINGS: Record<string, (text: string) => string> = {
  "package.json": (text) => {
    const { scripts = {}, jest, mocha, ava, vitest } = JSON.parse(text);
    const tests = Object.entries(scripts).filter(([name]) => /^(pre|post)?test/.test(name));
    return JSON.stringify([tests, jest, mocha, ava, vitest]);
  },
  "pyproject.toml": (text) => sections(text, /^tool\.pytest/),
  "setup.cfg": (text) => sections(text, /^tool:pytest/),
  "vite.config": (text) => /\btest\s*:.*/s.exec(text)?.[0] ?? "",
  "Cargo.toml": (text) => String(text.match(/^\s*((auto|doc)?tests?|harness)\s*=.*/gm)),
  "pom.xml": (text) => String(text.match(/<(skipTests|maven\.test\.\w+|testFailureIgnore|exclude)>[^<]*/g)),
};

/** For such a manifest, what picks that part from its text. It throws if the text is broken. */
export function testSettingsIn(path: string): ((text: string) => string) | undefined {
  const name = posix.basename(path).replace(/^(vite\.config)\..*/, "$1");
  return Object.hasOwn(TEST_SETTINGS, name) ? TEST_SETTINGS[name] : undefined;
}

function sections(text: string, name: RegExp): string {
  return String(text.split(/^\[/m).filter((section) => name.test(section)));
}

/** How the common test frameworks declare a test, and leave one out. Rust has tests in any file. */
const DECLARES = /(?<![\w.])(it|test)(\.\w+)*\s*\(|\bdef test|\bfunc Test|@Test\b|#\[(\w+::)?test\b/g;
const SKIPS = new RegExp(
  [
    /\b(it|test|describe|suite|context|specify|t|this|ctx)(\.\w+)*\.(skip|skipIf|runIf|todo|fixme|fails?|failing)\b/,
    /(?<![\w.])x(it|test|describe|context|specify)\b|[{,]\s*(skip|todo)\s*:\s*(?!\s|false)/,
    /\b(pytest(\.mark)?|unittest)\.(skip\w*|xfail|expectedFailure|SkipTest)|@skip|\.skipTest\(|__test__\s*=\s*False/,
    /\b[tb]\.Skip\w*\(|go:build ignore|#\[ignore\b|@(Disabled|Ignore)|^\s*(skip|pending)\b(?!\s*[=:(])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);
const FOCUSES =
  /\b(it|test|describe|suite|context)(\.\w+)*\.only\b|(?<![\w.]|def )f(it|describe)\s*\(|[{,]\s*only\s*:\s*true/g;
const COMMENTS = /^\s*(\/\*[\s\S]*?\*\/|\/\/(?!go:).*|#(?!\[).*)/gm;
const MOST_BYTES = 1024 * 1024;

/** Looks into the files whose content bears on risk. `commands` are those that judge the work, now or later. */
export async function inspect(
  changes: Change[],
  commands: string[],
  { dir, files }: Pick<Workspace, "dir" | "files">,
): Promise<Touched[]> {
  if (changes.length === 0) return [];
  const packages = [...new Set(changes.flatMap(({ path }) => ancestorsOf(path)))];
  const reach = reachOf(commands, packages, (path) => {
    const stats = path.startsWith("../") ? undefined : statOf(join(dir, path));
    return stats?.isFile() && stats.size < MOST_BYTES ? textOf(join(dir, path)).replace(/^\uFEFF/, "") : "";
  });
  const read = async (state: FileState | null): Promise<string> =>
    state ? new TextDecoder().decode(await files.read(state)) : "";

  // Make does nothing for a target that is an existing file.
  const isTarget = (path: string): boolean =>
    statOf(join(dir, path))?.size === 0n && [...reach.makefiles.values()].some((names) => names.has(path));

  const touched: Touched[] = [];
  for (const { path, before, after, kind } of changes) {
    // An ignored file matters only if a check runs it.
    if (kind && !reach.files.has(path)) continue;
    const [name, settingsOf] = [posix.basename(path), testSettingsIn(path)];
    const [hasTests, runPart] = [isTest(path) || path.endsWith(".rs"), partRunOf(path, reach)];
    const [old, now] = hasTests || settingsOf || runPart ? [await read(before), await read(after)] : ["", ""];
    const differsIn = (part?: (text: string) => string): boolean => {
      try {
        return !!part && part(old) !== part(now);
      } catch {
        return true;
      }
    };
    const testsIn = (text: string): number => (hasTests && text.replace(COMMENTS, "").match(DECLARES)?.length) || 0;
    // Make prefers these two to a `Makefile`.
    const takesOver = /^(GNUm|m)akefile$/.test(name);
    touched.push({
      path,
      existed: before !== null,
      shrank: !!before && ((isTest(path) && (!after || now.length < old.length)) || testsIn(now) < testsIn(old)),
      skips: hasTests && ((!!before && gains(SKIPS, old, now)) || gains(FOCUSES, old, now)),
      isRun: before ? reach.files.has(path) || differsIn(runPart) : isTarget(path) || (takesOver && differsIn(runPart)),
      rewiresTests: !!before && differsIn(settingsOf),
    });
  }
  return touched;
}

/** Whether a pattern matches where it did not. A line that marks the next one is taken together with it. */
function gains(pattern: RegExp, old: string, now: string): boolean {
  const [before = [], after = []] = [old, now].map((text) =>
    text
      .replace(COMMENTS, "")
      .split("\n")
      .map((line) => line.trim())
      .flatMap((line, at, all) => (line.match(pattern) ? [/^[@#]/.test(line) ? line + all[at + 1] : line] : [])),
  );
  return after.length > before.length || after.some((line) => !before.includes(line));
}

/** For a file of which the checks run only a part: what gives that part. */
function partRunOf(path: string, { scripts, makefiles }: Reach): ((text: string) => string) | undefined {
  const names = makefiles.get(path);
  if (names) return (text) => partFor(text, names);
  if (posix.basename(path) !== "package.json" || scripts.size === 0) return undefined;
  return (text) => JSON.stringify(JSON.parse(text).scripts ?? {}, [...scripts]);
}

// A hook has no sandbox, so its command is read loosely: one path too many only costs a review.

const INTERPRETER = String.raw`(?:(?:ba|da|z)?sh|source|node|tsx|python3?|ruby|perl|then|do|exec)\s`;
const PROGRAM = new RegExp(String.raw`(?<=^|[;&|(\n]|\b${INTERPRETER})\s*([^\s;&|<>()]+)`, "g");

/** The paths that any word of a command could stand for. */
function filesNamedBy(command: string): string[] {
  return pathsIn(wordsOf(command), command);
}

/** The paths that a command could run as programs. */
export function filesRunBy(command: string): string[] {
  return pathsIn(
    [...command.matchAll(PROGRAM)].flatMap(([, word = ""]) => wordsOf(word)),
    command,
  );
}

function wordsOf(command: string): string[] {
  const quoted = [...command.matchAll(/"([^"]*)"|'([^']*)'/g)].map((match) => match[1] ?? match[2] ?? "");
  return [...quoted, ...command.split(/[\s;&|<>()"'`=,]+/)].filter(Boolean);
}

function pathsIn(words: string[], command: string): string[] {
  const folders = [".", ...wordsOf(command).filter((_, index, all) => all[index - 1] === "cd")];
  return words.flatMap((word) => folders.flatMap((folder) => pathsOf(word, folder)));
}
