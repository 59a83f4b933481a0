import type { Comparison, ConfigFigures, Report } from "../../eval/report.js";
import type { Progress } from "../../eval/run.js";
import { table } from "../terminal/layout.js";
import { block, brief, type Line, toned } from "../terminal/line.js";
import { count, dollars, duration, some, spending } from "../views/figures.js";

// The report's words and figures, which the terminal and the page share.

const NONE = "-";

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export const COLUMNS: [heading: string, cell: (figures: ConfigFigures) => string][] = [
  ["Solved", ({ solved, runs }) => `${solved}/${runs}`],
  ["Rate", ({ rate }) => (rate === null ? NONE : percent(rate))],
  ["95% interval", ({ interval }) => interval?.map(percent).join(" to ") ?? NONE],
  ["False claims", ({ falseClaims }) => String(falseClaims)],
  ["Cost", ({ costUsd, runs }) => dollars(costUsd) || (runs > 0 ? "unknown" : NONE)],
  ["Cost/solved", ({ costPerSolvedUsd }) => dollars(costPerSolvedUsd) || NONE],
  ["Time/solved", ({ timePerSolvedMs: ms }) => (ms === null ? NONE : duration(ms))],
  ["Cached", ({ cacheShare }) => (cacheShare === null ? NONE : percent(cacheShare))],
];

export function verdictOf(comparison: Comparison): string {
  const { first, second, cases, firstBetter, secondBetter, difference, correctedPValue: p, couldBeChance } = comparison;
  if (firstBetter + secondBetter === 0)
    return `${first} and ${second} did the same on ${cases === 1 ? "their one case" : `all ${cases} cases`}.`;
  const [ahead, behind, won, lost] =
    difference >= 0 ? [first, second, firstBetter, secondBetter] : [second, first, secondBetter, firstBetter];
  const chance = `${couldBeChance ? "That could be chance" : "That is unlikely to be chance"} (p ${p < 0.001 ? "< 0.001" : `= ${p.toFixed(3)}`}).`;
  return `${ahead} did better than ${behind} on ${won} of ${count(cases, "case")}, and worse on ${lost}. ${chance}`;
}

/** What a reader has to know before believing the figures. */
export function caveatsOf({ configs, outcomes, unfinished, leftOut }: Report): string[] {
  const unguarded = [...new Set(outcomes.filter(({ guarded }) => !guarded).map(({ config }) => config))];
  return [
    ...configs.flatMap(({ name }) => {
      const reasons = unfinished.filter(({ config }) => config === name).map(({ reason }) => reason);
      return [...new Set(reasons)].map((reason) => {
        const runs = count(reasons.filter((each) => each === reason).length, "run");
        return `${name} has ${runs} not counted: ${brief(reason, 400)}`;
      });
    }),
    ...leftOut.map((each) => `The case "${each.case}" was left out: ${each.reason}.`),
    ...configs.flatMap(({ name, deniedCalls }) =>
      deniedCalls > 0
        ? `${name} had ${count(deniedCalls, "call")} denied for want of approval. Add --approve all to its flags to allow such calls.`
        : [],
    ),
    ...(unguarded.length > 0
      ? [`With no sandbox, the commands of ${some(unguarded)} could have read the solutions and the hidden tests.`]
      : []),
  ];
}

export function reportLines(report: Report): Line[] {
  const headings = ["Configuration", ...COLUMNS.map(([heading]) => heading)].map((text) => toned("dim", text));
  const rows = report.configs.map((figures) => [figures.name, ...COLUMNS.map(([, cell]) => cell(figures))]);
  const sentences = [report.comparisons.map(verdictOf), caveatsOf(report).map((text) => toned("warn", text))];
  return [
    ...table([headings, ...rows]),
    ...sentences.flatMap((group): Line[] => (group.length > 0 ? ["", ...group] : [])),
  ];
}

/** Gives a function that turns each piece of progress into lines, and counts the runs. */
export function progressLines(repeats: number): (progress: Progress) => Line[] {
  let [done, total] = [0, 0];
  return (progress) => {
    if (progress.type === "eval.started") {
      [done, total] = [progress.finished, progress.runs];
      return [`${count(total, "run")} in all${done > 0 ? `, of which ${done} finished earlier` : ""}.`];
    }
    if (progress.type === "eval.notice") {
      const [first = "", ...rest] = progress.text.split("\n");
      return [toned("warn", first), ...block(rest.join("\n"))];
    }
    const run = `${progress.case} under ${progress.config}${repeats > 1 ? `, run ${progress.repeat}` : ""}`;
    if (progress.type === "eval.running") return [toned("dim", `● ${run}: job ${progress.job}`)];
    if (progress.type === "eval.unfinished")
      return [[toned("warn", "‖"), ` ${run} is not counted: ${brief(progress.reason, 400)}`]];
    const { solved, claimed, ending, usage, timeMs } = progress;
    const result = solved ? "solved" : claimed ? "claimed done, but the hidden tests fail" : `not solved (${ending})`;
    const figures = toned("dim", ` ${spending(usage)}, ${duration(timeMs)} [${++done}/${total}]`);
    return [[solved ? toned("good", "✓") : toned("bad", "✗"), ` ${run}: ${result}.`, figures]];
  };
}
