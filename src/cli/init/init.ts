import { existsSync, realpathSync, statSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Candidate } from "../../acceptance/discovery/candidate.js";
import { discoverChecks, isWanted } from "../../acceptance/discovery/discover.js";
import { resolveHome } from "../../config/files.js";
import { loadProject, type Project, trustProject } from "../../config/project.js";
import { Refusal } from "../../types/refusal.js";
import { replaceFile, textOf } from "../../workspace/files.js";
import { type Cli, EXIT } from "../cli.js";
import { type OpenFlags, projectDir } from "../open.js";
import { block, toned } from "../terminal/line.js";
import { count, duration } from "../views/figures.js";
import { checksBlock, settingsIn, withChecks } from "./settings-text.js";
import { tryCheck } from "./trial.js";

const FILE = "muster.yaml";
const OUTPUT_LINES = 12;
const BY_HAND = `To name a check yourself, put it in ${FILE}, as in: checks: [./test.sh]`;

/** Finds the project's checks, runs them, and writes those that pass to its settings. Gives the exit code. */
export async function runInit(cli: Cli, flags: OpenFlags, signal: AbortSignal): Promise<number> {
  const { env, out } = cli;
  const { dir, candidates, faults } = discoverChecks(realpathSync(projectDir(flags)), env);
  const [path, place] = [join(dir, FILE), { dir, home: resolveHome(env), env }];
  if (!existsSync(path) && existsSync(join(dir, "muster.yml"))) {
    throw new Refusal("bad_settings", `${join(dir, "muster.yml")} is not read. Rename it to ${FILE} first.`);
  }
  const project = await loadProject(place);
  if (Object.hasOwn(settingsIn(textOf(path)), "checks")) {
    out.line(`${path} has checks already, and is left as it is. To choose them afresh, remove that key.`);
    return EXIT.ok;
  }

  out.lines(faults.map((fault) => toned("warn", fault)));
  if (candidates.length === 0) {
    out.lines([`No test, lint or type command was found in ${dir}, so nothing was written.`, BY_HAND]);
    return EXIT.failed;
  }
  const commands = await passingOf(candidates, project, cli, signal);
  if (commands.length === 0) {
    const advice = "Install the project's dependencies or mend the failures, then run `muster init` again.";
    out.lines(["", `No command passed, so nothing was written. ${advice}`, BY_HAND]);
    return EXIT.failed;
  }

  // Read again, since the commands may have run for minutes.
  const text = withChecks(textOf(path), commands);
  if (text === null) {
    out.lines([
      "",
      `${path} is left as it is, since nothing can be put at its end. Add this, then run \`muster trust\`:`,
    ]);
    out.lines(checksBlock(commands));
    return EXIT.failed;
  }
  await writeSettings(path, text);
  await trustProject(place, ({ key, value }) => key === "checks" && isDeepStrictEqual(value, commands));
  out.lines(["", `Wrote ${count(commands.length, "check")} to ${path}. Jobs here use them from now on.`]);
  const { untrusted } = await loadProject(place);
  if (untrusted) {
    out.lines(["These parts of the project still need `muster trust`:", ...untrusted.parts.map((part) => `  ${part}`)]);
  }
  return EXIT.ok;
}

async function passingOf(
  candidates: Candidate[],
  project: Project,
  { env, out }: Cli,
  signal: AbortSignal,
): Promise<string[]> {
  const chosen: Candidate[] = [];
  for (const candidate of candidates) {
    const { command, objection } = candidate;
    if (!isWanted(candidate, chosen)) continue;
    if (objection) {
      out.line([toned("warn", "- not run  "), `${command}: ${objection}`]);
      continue;
    }
    out.line(toned("dim", `● running  ${command}`));
    const { fault, output, durationMs } = await tryCheck(command, project, env, signal);
    if (fault) {
      out.line([toned("bad", "✗ left out "), `${command}: ${fault}`]);
      out.lines(block(output.trim(), "    ").slice(-OUTPUT_LINES));
    } else {
      out.line([toned("good", "✓ passed   "), command, toned("dim", ` (${duration(durationMs)})`)]);
      chosen.push(candidate);
    }
  }
  return chosen.map(({ command }) => command);
}

/** A file that is there keeps its permissions, and a link stays a link. */
async function writeSettings(path: string, text: string): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false });
  await replaceFile(existing ? realpathSync(path) : path, text);
  if (existing) await chmod(path, existing.mode);
}
