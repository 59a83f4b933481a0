import picomatch from "picomatch";
import type { Risk } from "../types/assignment.js";
import { listed } from "../types/text.js";
import { filesNamedBy, filesRunBy } from "./named-files.js";

const LEVELS: Risk[] = ["D1", "D2", "D3"];
const FAILED_CALLS = 5;

export const isTest = picomatch(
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
