import { mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Option } from "commander";
import { isFolder, resolveHome } from "../../config/files.js";
import { mine } from "../../eval/mine.js";
import { reportOf } from "../../eval/report.js";
import { evaluate, type Progress } from "../../eval/run.js";
import { hiding, openSource, resolveCases, type Source } from "../../eval/source.js";
import { readSuite } from "../../eval/suite.js";
import { Refusal } from "../../types/refusal.js";
import { replaceFile } from "../../workspace/files.js";
import { digestOf, realOrSame } from "../../workspace/paths.js";
import { type Cli, EXIT, Interrupted, interruptible } from "../cli.js";
import { projectDir, type ReadFlags } from "../open.js";
import { block, brief, toned } from "../terminal/line.js";
import { count } from "../views/figures.js";
import { parseConfigs } from "./configs.js";
import { reportPage } from "./page.js";
import { progressLines, reportLines } from "./views.js";

export interface MineFlags extends ReadFlags {
  test: string;
  out: string;
  limit: number;
  commits: number;
  timeout?: number;
}

export interface RunFlags extends ReadFlags {
  config?: string[];
  repeat: number;
  parallel: number;
  maxCost?: number;
  timeout?: number;
  label?: string;
  html?: string;
}

const MOST_REPEATS = 100;

function sourceOf({ env }: Cli, flags: ReadFlags): Promise<Source> {
  const [dir, home] = [projectDir(flags), resolveHome(env)];
  mkdirSync(home, { recursive: true, mode: 0o700 });
  return openSource({ dir, home, env, trust: flags.trust });
}

/** Where a file is to be written, checked before the work that it is to hold. */
function outputPath(given: string, flag: string): string {
  const path = resolve(given);
  if (isFolder(path)) throw new Refusal("bad_usage", `${path} is a folder. Give ${flag} a file's path.`);
  if (!isFolder(dirname(path)))
    throw new Refusal("bad_usage", `There is no folder ${dirname(path)}. Make it, or change ${flag}.`);
  return realOrSame(path);
}

/** Ctrl-C also reaches git, so whatever is thrown after it says nothing more than that. */
function untilInterrupted(farewell: string, use: (signal: AbortSignal) => Promise<number>): Promise<number> {
  return interruptible((signal) =>
    use(signal).catch((error) => Promise.reject(signal.aborted ? new Interrupted(signal.reason, farewell) : error)),
  );
}

export function mineSuite(cli: Cli, flags: MineFlags): Promise<number> {
  const { test, limit, commits, timeout, json } = flags;
  if (!test.trim()) throw new Refusal("bad_usage", 'Give --test the command that runs the tests, such as "npm test".');
  const out = outputPath(flags.out, "--out");
  return untilInterrupted(
    "Stopped. The cases found so far are saved, and the same command adds more.",
    async (signal) => {
      const mined = await mine(await sourceOf(cli, flags), {
        ...{ test, out, limit, commits, signal, timeoutSeconds: timeout && timeout / 1000 },
        onNotice(text) {
          const [first = "", ...rest] = text.split("\n");
          cli.err.lines([first, ...block(rest.join("\n"))]);
        },
        onCommit({ id, subject, flaw }) {
          const mark = flaw ? toned("dim", "-") : toned("good", "✓");
          (json ? cli.err : cli.out).line([
            mark,
            ` ${id.slice(0, 8)} ${brief(subject, 60)}`,
            toned("dim", flaw ? `: ${flaw}` : ""),
          ]);
        },
      });
      if (json) cli.out.json({ suite: out, ...mined });
      else {
        cli.out.lines([
          `${out} has ${count(mined.cases, "case")}. ${mined.added} came from the ${count(mined.tried, "commit")} tried now.`,
          "Read their goals: a commit's message often leaves out what its tests expect.",
        ]);
      }
      return EXIT.ok;
    },
  );
}

export function runSuite(cli: Cli, file: string, flags: RunFlags, options: readonly Option[]): Promise<number> {
  const { repeat, parallel, maxCost: maxCostUsd, label, json } = flags;
  if (repeat > MOST_REPEATS)
    throw new Refusal("over_limit", `--repeat can be ${MOST_REPEATS} at most. More cases tell more than more repeats.`);
  const goOn = "The same command goes on from here, and repeats no finished run.";
  return untilInterrupted(`Stopped. ${goOn}`, async (signal) => {
    const configs = await parseConfigs(cli, flags.config ?? ["default="], options, flags.trust);
    const opened = await sourceOf(cli, flags);
    const path = resolve(file);
    const suite = readSuite(path, opened.settings.limits);
    const source = hiding(opened, path, suite);
    const cases = await resolveCases(source, suite);
    const name = digestOf(JSON.stringify([source.dir, path, label, flags.config]));
    const html =
      flags.html === undefined
        ? join(source.home, "evals", "reports", `${name}.html`)
        : outputPath(flags.html, "--html");
    if (html === realOrSame(path)) throw new Refusal("bad_usage", `${html} is the suite. Give --html another file.`);

    const linesOf = progressLines(repeat);
    const onProgress = (progress: Progress): void => (json ? cli.out.json(progress) : cli.out.lines(linesOf(progress)));
    const timeoutSeconds = flags.timeout ? flags.timeout / 1000 : suite.timeoutSeconds;
    const evaluation = { cases, configs, repeat, parallel, maxCostUsd, timeoutSeconds, label, signal, onProgress };
    const results = await evaluate({ ...source, hidden: [...source.hidden, html] }, evaluation);
    if (results.leftOut.length === cases.length) {
      const reasons = [...new Set(results.leftOut.map(({ reason }) => reason))].join("; ");
      throw new Refusal(
        "no_cases",
        `No case of ${path} can be used: ${reasons}. Check its test command, and the project's dependencies.`,
      );
    }

    const report = reportOf(results, configs);
    await replaceFile(html, reportPage(report, file));
    if (json) cli.out.json({ ...report, html });
    else cli.out.lines(["", ...reportLines(report), "", `The report as a page: ${html}`]);
    if (report.unfinished.length === 0) return EXIT.ok;
    cli.err.line(`Not counted yet: ${count(report.unfinished.length, "run")}. ${goOn}`);
    return signal.aborted ? signal.reason : EXIT.paused;
  });
}
