import { existsSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { RunState } from "../kernel/commands/runs.js";
import { eventsAfter } from "../kernel/queries/log.js";
import { acceptedDelivery } from "../kernel/queries/tasks.js";
import { isOutsider } from "../kernel/rules/placement.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import { toolMeant } from "../tools/arguments.js";
import type { JobCall } from "../tools/job-tool.js";
import { callsOf } from "../types/transcript.js";
import { statOf } from "../workspace/files.js";
import { isDependency } from "../workspace/ignored.js";
import { realOrSame } from "../workspace/paths.js";
import { findSystemProgram, runProcess } from "../workspace/process.js";
import { survey } from "../workspace/sandbox/survey.js";

// No snapshot holds the installed dependencies, so an edit there is found by its time.

const INSTALL =
  /\b((npm|pnpm|yarn|bun|pip3?|uv|poetry|pdm|pipenv|bundle|composer|pod|mix)\b[^;&|]*\b(install|i|ci|add|sync|update|upgrade|remove|uninstall|rebuild|dedupe|deps\.get)|mod vendor|cargo vendor|venv)(\s|"|$)/;
/** Other than to remove it, or to start one of its programs. */
const NAMES_FOLDER = /(?<!\brm -\w+ [\w./ -]*)(node_modules(?!\/\.bin\/)|site-packages|vendor\/)/;
/** What a package manager writes last. */
const RECEIPT =
  /\/(\.package-lock\.json|\.modules\.yaml|\.pnpm-workspace-state[\w-]*\.json|\.yarn-(integrity|state\.yml)|RECORD|pyvenv\.cfg|modules\.txt|installed\.json)$/;
/** Tools keep their caches there too. */
const CACHE = /node_modules\/\.(?!pnpm\/|bin\/)|\/(\.cache|__pycache__)\/|\.(pyc|tsbuildinfo|lock)$/;
/** A file's time comes from a clock that lags a little. */
const LAG_MS = 10;

interface CallTime {
  from: number;
  to: number;
  isInstall: boolean;
}

/** The files of installed dependencies that a task's own calls have changed, other than by an install. */
export async function editedDependencies(task: TaskRow, call: JobCall): Promise<string[]> {
  const { dir, home, scratch, env, commandSeconds } = await call.scope();
  const { ignored } = await survey(dir, { read: [], edit: [] }, realOrSame(home));
  const folders = new Set([...ignored, join(dir, "node_modules")].map((path) => relative(dir, path)));
  const present = [...folders].filter((path) => isDependency(path) && existsSync(join(dir, path)));
  const program = findSystemProgram("find", env);
  if (present.length === 0 || !program) return [];

  const began = await call.act(async (tx) => (await acceptedDelivery(tx, task))?.at ?? task.startedAt ?? 0);
  // A worktree's dependencies are all new.
  const since = Math.max(began, (await call.workspace.readiness(env))?.at ?? 0);
  const mark = join(scratch, "since");
  mkdirSync(scratch, { recursive: true });
  writeFileSync(mark, "");
  utimesSync(mark, new Date(since), new Date(since));
  const args = [...present.map((path) => `./${path}`), "!", "-type", "d", "-cnewer", mark, "-print0"];
  const { signal, processes } = call;
  const { stdout } = await runProcess({
    program,
    args,
    cwd: dir,
    env,
    signal,
    processes,
    timeoutMs: commandSeconds * 1000,
  });
  const changed = stdout
    .split("\0")
    .slice(0, -1)
    .map((path) => path.slice("./".length));
  if (changed.every((path) => CACHE.test(path))) return [];

  const timeOf = (path: string): number => Number(statOf(join(dir, path))?.ctimeNs ?? 0) / 1e6;
  const receipts = changed.filter((path) => RECEIPT.test(path)).map(timeOf);
  const calls = (await call.act((tx, state) => callTimes(tx, state, since))).filter(({ isInstall }) => !isInstall);
  const edits = calls.map(({ from, to }) => ({ to, from: Math.max(from, ...receipts.filter((at) => at <= to)) }));
  return changed.filter((path) => {
    const at = CACHE.test(path) ? 0 : timeOf(path);
    return edits.some(({ from, to }) => from < at && at <= to);
  });
}

/** When the member's calls that can write were running. What an outside agent runs is not on record. */
async function callTimes(tx: JobTransaction, { member }: RunState, since: number): Promise<CallTime[]> {
  if (isOutsider(member.profile)) return [{ from: since, to: Infinity, isInstall: false }];
  const times: CallTime[] = [];
  const commands = new Map<string, string>();
  let from = since;
  for (const event of await eventsAfter(tx, 0, tx.job.seq)) {
    if (!("member" in event) || event.member !== member.name || event.at < since) continue;
    if (event.type === "step.reply") {
      for (const [index, { args }] of callsOf(event).entries())
        commands.set(`${event.seq}.${index}`, JSON.stringify(args));
    }
    const tool = event.type === "step.result" && toolMeant(event.tool, ["bash", "write", "edit"]);
    if (tool) {
      const command = tool === "bash" ? (commands.get(`${event.reply}.${event.index}`) ?? "") : "";
      times.push({
        from: from - LAG_MS,
        to: event.at + 1,
        isInstall: INSTALL.test(command) && !NAMES_FOLDER.test(command),
      });
    }
    if (event.type === "step.reply" || event.type === "step.result") from = event.at;
  }
  return times;
}
