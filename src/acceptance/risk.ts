import { posix } from "node:path";
import picomatch from "picomatch";
import type { Risk } from "../types/assignment.js";
import type { Change, FileState } from "../types/delivery.js";
import { listed } from "../types/text.js";
import type { Files } from "../workspace/sites/workspace.js";

const LEVELS: Risk[] = ["D1", "D2", "D3"];
const FAILED_CALLS = 5;

const isTest = picomatch(
  [
    "**/{test,tests,__tests__,spec,specs,e2e}/**",
    "**/{*.test.*,*.spec.*,*_test.*,*_spec.*,*-test.*,test_*.*,test-*.*,test.*,*Test.*,*Tests.*}",
  ],
  { dot: true },
);
const configuresTests = picomatch(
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
  /** It was deleted, or is smaller than it was. */
  shrank: boolean;
  /** It is a manifest, and the part that says how tests run has changed. */
  rewiresTests: boolean;
}

export interface Grounds {
  declared: Risk | undefined;
  touched: Touched[];
  /** The commands that judge the work, now or later. */
  checks: string[];
  hooks: string[];
  reviewPaths: string[];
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
  const wished = LEVELS.indexOf(declared);
  const reasons = [...dangers, ...warnings, ...(wished > observed ? [`The assignment declares ${declared}.`] : [])];
  return { risk: LEVELS[Math.max(observed, wished) + Math.min(warnings.length, 1)] ?? "D3", reasons };
}

function dangersIn({ touched, checks, hooks, reviewPaths }: Grounds): string[] {
  if (touched.length === 0) return [];
  const isSensitive = picomatch(reviewPaths, { dot: true });
  const [checked, hooked] = [new Set(checks.flatMap(filesNamedBy)), new Set(hooks.flatMap(filesNamedBy))];
  const run = new Set(hooks.flatMap(filesRunBy));
  const rules: [string, (file: Touched) => boolean][] = [
    ["Sensitive paths changed", ({ path }) => isSensitive(path)],
    ["Tests were deleted or shrank", ({ path, shrank }) => shrank && isTest(path)],
    ["Files that a check names changed", ({ path, existed }) => existed && checked.has(path)],
    // A hook has no sandbox, so even a new file matters if the hook would run it.
    ["Files that a hook names changed", ({ path, existed }) => (existed ? hooked : run).has(path)],
    ["The tests' configuration changed", ({ path, rewiresTests }) => rewiresTests || configuresTests(path)],
  ];
  return rules.flatMap(([what, applies]) => {
    const paths = touched.filter(applies).map(({ path }) => path);
    return paths.length > 0 ? [`${what}: ${listed(paths, 10)}.`] : [];
  });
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
};

function sections(text: string, name: RegExp): string {
  return String(text.split(/^\[/m).filter((section) => name.test(section)));
}

/** Looks into the files whose content bears on risk. */
export async function inspect(changes: Change[], files: Files): Promise<Touched[]> {
  const touched: Touched[] = [];
  for (const { path, before, after } of changes) {
    const name = posix.basename(path);
    const settingsOf = Object.hasOwn(TEST_SETTINGS, name) ? TEST_SETTINGS[name] : undefined;
    const settingsIn = async (state: FileState | null): Promise<string | undefined> => {
      const text = state ? new TextDecoder().decode(await files.read(state)) : "";
      try {
        return settingsOf?.(text);
      } catch {
        return text;
      }
    };
    touched.push({
      path,
      existed: before !== null,
      shrank: !!before && (!after || (isTest(path) && (await files.size(after)) < (await files.size(before)))),
      rewiresTests: !!before && !!settingsOf && (await settingsIn(before)) !== (await settingsIn(after)),
    });
  }
  return touched;
}

// Commands are read loosely here: one path too many only costs a review.

const INTERPRETER = String.raw`(?:(?:ba|da|z)?sh|source|node|tsx|python3?|ruby|perl|then|do|exec)\s`;
const PROGRAM = new RegExp(String.raw`(?<=^|[;&|(\n]|\b${INTERPRETER})\s*([^\s;&|<>()]+)`, "g");

/** The paths that any word of a command could stand for. */
function filesNamedBy(command: string): string[] {
  return pathsOf(wordsOf(command), command);
}

/** The paths that a command could run as programs. */
export function filesRunBy(command: string): string[] {
  return pathsOf(
    [...command.matchAll(PROGRAM)].flatMap(([, word = ""]) => wordsOf(word)),
    command,
  );
}

function wordsOf(command: string): string[] {
  const quoted = [...command.matchAll(/"([^"]*)"|'([^']*)'/g)].map((match) => match[1] ?? match[2] ?? "");
  return [...quoted, ...command.split(/[\s;&|<>()"'`=,]+/)].filter(Boolean);
}

function pathsOf(words: string[], command: string): string[] {
  const folders = [".", ...wordsOf(command).filter((_, index, all) => all[index - 1] === "cd")];
  return words.flatMap((word) =>
    // Any tail of `$PWD/ci/gate.sh` or `/work/app/gate.sh` may be the part inside the workspace.
    /^[/$~]/.test(word)
      ? [...word.matchAll(/\/(?=(.+))/g)].map(([, rest = ""]) => posix.normalize(rest))
      : folders.map((folder) => posix.join(folder, word)),
  );
}
