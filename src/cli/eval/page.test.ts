import { expect, test } from "vitest";
import type { Outcome } from "../../eval/outcome.js";
import { reportOf } from "../../eval/report.js";
import { paint } from "../terminal/line.js";
import { reportPage } from "./page.js";
import { reportLines } from "./views.js";

/** One run for each letter: solved, a false claim, or given up. */
function runs(config: string, marks: string, costUsd: number | null = 0.5, tokens = 1000): Outcome[] {
  const usage = { tokens, inputTokens: tokens * 0.8, outputTokens: tokens * 0.2, cachedTokens: tokens * 0.2, costUsd };
  return [...marks].map((mark, at) => ({
    ...{ case: `case-${at}`, config, repeat: 1, job: "j", solved: mark === "s", claimed: mark !== "g" },
    ...{ ending: mark === "g" ? "gave_up" : null, usage, timeMs: 6000, denied: 0, guarded: true, log: "" },
  }));
}

function report(outcomes: Outcome[], names = [...new Set(outcomes.map(({ config }) => config))]) {
  const configs = names.map((name) => ({ name, flags: `--profile ${name}` }));
  return reportOf({ outcomes, unfinished: [], leftOut: [], spentUsd: 0 }, configs);
}

test("the table gives each configuration's figures, and says which differences could be chance", () => {
  const lines = reportLines(
    report([...runs("a", "ssssssss"), ...runs("b", "ssssscgg", 0.25), ...runs("c", "cccccccg", null)]),
  );
  expect(lines.map((line) => paint(line, false))).toEqual([
    "Configuration  Solved  Rate  95% interval  False claims  Cost     Cost/solved  Time/solved  Cached",
    "a              8/8     100%  68% to 100%   0             $4.00    $0.50        6.0s         25%",
    "b              5/8     63%   31% to 86%    1             $2.00    $0.40        9.6s         25%",
    "c              0/8     0%    0% to 32%     7             unknown  -            -            25%",
    "",
    "a did better than b on 3 of 8 cases, and worse on 0. That could be chance (p = 0.250).",
    "a did better than c on 8 of 8 cases, and worse on 0. That is unlikely to be chance (p = 0.023).",
    "b did better than c on 5 of 8 cases, and worse on 0. That could be chance (p = 0.125).",
  ]);
});

test("only the cases that both have run are compared, and a cost with a part missing is unknown", () => {
  const { comparisons, configs } = report([...runs("a", "ssss"), ...runs("b", "g"), ...runs("b", "gs", null).slice(1)]);
  expect(comparisons).toMatchObject([{ cases: 2, firstBetter: 1, difference: 0.5 }]);
  expect(configs.map(({ costUsd }) => costUsd)).toEqual([2, null]);
});

test.each([
  ["Cost of a run", runs("b", "sg", 0)],
  ["Tokens of a run", runs("b", "sg", null)],
  ["Time of a run", runs("b", "sg", null, 0)],
])("the plot shows %s where nothing better is known for all", (title, outcomes) => {
  const page = reportPage(report([...runs("a", "ss"), ...outcomes], ["a", "b", "idle"]), "suite.yaml");
  expect(page).toContain(`>${title}</text>`);
  expect(page.match(/<circle/g)).toHaveLength(2);
  expect(page).not.toMatch(/NaN|undefined|Infinity|null/);
});

test("names stay text, and the page loads nothing", () => {
  const name = `"><img src=x onerror='a()'>`;
  const page = reportPage(
    report([...runs(name, "s"), ...runs("b", "g")].map((each) => ({ ...each, case: name }))),
    name,
  );
  expect(page).toContain("&quot;&gt;&lt;img src=x");
  expect(page).not.toMatch(/<(img|script|link)|href=|url\(/);
});
