import { existsSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { RunState } from "../kernel/commands/runs.js";
import { eventsAfter } from "../kernel/queries/log.js";
import { acceptedDelivery, allTasks, ownerOf } from "../kernel/queries/tasks.js";
import { isOutsider } from "../kernel/rules/placement.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { MemberRow, OpenCall, TaskRow } from "../store/schema.js";
import { toolMeant } from "../tools/arguments.js";
import type { JobCall } from "../tools/job-tool.js";
import type { JobEvent } from "../types/event.js";
import { callsOf, type ToolCall } from "../types/transcript.js";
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
  namesFolder: boolean;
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
  const { own, installs } = await call.act((tx, state) => callTimes(tx, state, call.workspace.site, since));
  const edits = own
    .filter(({ isInstall }) => !isInstall)
    .map((edit) => ({ ...edit, from: Math.max(edit.from, ...receipts.filter((at) => at <= edit.to)) }));
  return changed.filter((path) => {
    const at = CACHE.test(path) ? 0 : timeOf(path);
    const covers = ({ from, to }: CallTime): boolean => from < at && at <= to;
    // While a teammate installs, every file there changes, so only a call that names the folder is suspected.
    return edits.some((edit) => covers(edit) && (edit.namesFolder || !installs.some(covers)));
  });
}

/** The member's calls that can write, and its teammates' installs in the same directory. */
async function callTimes(
  tx: JobTransaction,
  { member }: RunState,
  site: number,
  since: number,
): Promise<{ own: CallTime[]; installs: CallTime[] }> {
  const events = await eventsAfter(tx, 0, tx.job.seq);
  const installs: CallTime[] = [];
  for (const task of await allTasks(tx)) {
    const owner = task.site === site && (task.endedAt ?? Infinity) >= since ? await ownerOf(tx, task) : null;
    if (owner && owner.id !== member.id) installs.push(...writesOf(owner, events).filter(({ isInstall }) => isInstall));
  }
  // What an outside agent runs is not on record.
  const own = isOutsider(member.profile)
    ? [{ from: since, to: Infinity, isInstall: false, namesFolder: false }]
    : writesOf(member, events).filter(({ to }) => to > since);
  return { own, installs };
}

/** When a member's calls that can write were running. One that is still running has no end. */
function writesOf(member: MemberRow, events: JobEvent[]): CallTime[] {
  const times: CallTime[] = [];
  const calls = new Map<string, ToolCall>();
  let last = 0;

  function add(open: Pick<OpenCall, "reply" | "index">, to: number): void {
    const call = calls.get(`${open.reply}.${open.index}`);
    const tool = call && toolMeant(call.name, ["bash", "write", "edit"]);
    if (!tool) return;
    // An install asks for leave to write the folder, which does not make it an edit.
    const args = JSON.stringify(call.args, (key, value) => (key === "writes" ? undefined : value));
    const namesFolder = NAMES_FOLDER.test(args);
    times.push({
      from: last - LAG_MS,
      to,
      namesFolder,
      isInstall: tool === "bash" && INSTALL.test(args) && !namesFolder,
    });
  }

  for (const event of events) {
    if (!("member" in event) || event.member !== member.name) continue;
    if (event.type === "step.reply") {
      for (const [index, call] of callsOf(event).entries()) calls.set(`${event.seq}.${index}`, call);
    }
    if (event.type === "step.result") add(event, event.at + 1);
    if (event.type === "step.reply" || event.type === "step.result") last = event.at;
  }
  for (const open of member.turn.calls) if (open.started) add(open, Infinity);
  return times;
}
