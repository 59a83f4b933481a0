import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../types/json.js";
import type { ProcessId, ProcessLog } from "../types/process.js";
import { afterAwake } from "../types/timer.js";

/** Waits for a line on descriptor 3, then becomes the program. If Muster dies first, the pipe closes and it exits. */
const HOLD = 'read -r _ <&3 || exit 125; exec "$@" 3<&-';
/** How long to wait for output that a process which left the group is still holding open. */
const DRAIN_MS = 500;

interface Launch {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Environment;
  processes: ProcessLog;
}

export interface StartedProcess {
  child: ChildProcessWithoutNullStreams;
  /** The program's own exit. Never rejects. */
  exited: Promise<{ code: number | null; signal: string | null }>;
  /** Ends the whole group and removes it from the log. It also happens by itself when the program exits. */
  end(): Promise<void>;
}

export interface ProcessResult {
  /** `null` if a signal ended it. */
  exitCode: number | null;
  timedOut: boolean;
  stdout: string;
  stderr: string;
  /** Both streams, in the order of arrival. */
  output: string;
}

/** Starts a program in a group of its own. It does nothing until the group is in the log. */
export async function startProcess({ program, args, cwd, env, processes }: Launch): Promise<StartedProcess> {
  const path = findProgram(program, env, cwd);
  if (!path) throw Object.assign(new Error(`The program "${program}" was not found.`), { code: "ENOENT" });
  if (!statSync(cwd, { throwIfNoEntry: false })) throw new Error(`The folder ${cwd} does not exist.`);

  const stdio = ["pipe", "pipe", "pipe", "pipe"] as const;
  const child = spawn("/bin/sh", ["-c", HOLD, "sh", path, ...args], { cwd, env, detached: true, stdio: [...stdio] });
  const exited: StartedProcess["exited"] = new Promise((done) =>
    child.once("exit", (code, signal) => done({ code, signal })),
  );
  await once(child, "spawn");
  const release = child.stdio[3] as Duplex;
  // A program is free to exit without reading its input.
  for (const pipe of [child.stdin, release]) pipe.on("error", () => {});

  const id = identify(child.pid ?? 0);
  try {
    if (!id) throw new Error(`"${program}" was ended before it could start.`);
    await processes.started(id);
  } catch (error) {
    release.destroy();
    await exited;
    throw error;
  }
  release.end("\n").resume();

  let ending: Promise<void> | undefined;
  const end = (): Promise<void> => {
    ending ??= (async () => {
      await endGroup(id);
      await exited;
      // A run that lost its lease cannot write. The entry then names a dead group, which harms nobody.
      await processes.ended(id).catch(() => {});
    })();
    return ending;
  };
  exited.then(end).catch(() => {});
  return { child, exited, end };
}

/** Runs a program to its end. Nothing of its group is left afterwards, however it ends. */
export async function runProcess(
  options: Launch & { input?: string; timeoutMs: number; signal: AbortSignal; onOutput?(text: string): void },
): Promise<ProcessResult> {
  const { signal } = options;
  signal.throwIfAborted();
  const { child, exited, end } = await startProcess(options);
  const closed = new Promise((done) => child.once("close", done));
  const captured = { stdout: new Capture(), stderr: new Capture(), output: new Capture() };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      captured[name].add(text);
      captured.output.add(text);
      options.onOutput?.(text);
    });
  }
  child.stdin.end(options.input);

  const timedOut = await outlasts(exited, options.timeoutMs, signal);
  await end();
  await drain(child, closed);
  signal.throwIfAborted();

  const [stdout, stderr, output] = [captured.stdout.text(), captured.stderr.text(), captured.output.text()];
  return { exitCode: timedOut ? null : (await exited).code, timedOut, stdout, stderr, output };
}

/** Takes the last output of a program that has ended, and closes its pipes. */
export async function drain(child: StartedProcess["child"], closed: Promise<unknown>): Promise<void> {
  // A busy event loop can reach the timer before the pipes: give them one more turn.
  if (await outlasts(closed, DRAIN_MS)) await new Promise((done) => setImmediate(done));
  for (const stream of child.stdio) stream?.destroy();
}

/** Where `program` is, looking as a shell with this environment would. */
export function findProgram(program: string, env: Environment, cwd: string): string | undefined {
  const folders = program.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, program)).find(isExecutable);
}

/** The same, but the system's folders come first: PATH may start with one that agents can write, such as a `.venv`. */
export function findSystemProgram(program: string, env: Environment): string | undefined {
  const system = env.PATH?.split(delimiter).filter((folder) => /^(\/usr(\/local)?)?\/bin$/.test(folder));
  return findProgram(program, { PATH: system?.join(delimiter) }, "/") ?? findProgram(program, env, "/");
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Waits for `work` or the signal; true if the time ran out first. Time asleep does not count. */
function outlasts(work: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<boolean> {
  return new Promise((done) => {
    const finish = (late: boolean): void => {
      cancel();
      signal?.removeEventListener("abort", stop);
      done(late);
    };
    const stop = (): void => finish(false);
    const cancel = afterAwake(ms, () => finish(true));
    signal?.addEventListener("abort", stop);
    if (signal?.aborted) stop();
    void work.then(stop);
  });
}

/** Characters kept from each end of a stream. Past twice this, the middle is dropped. */
const KEPT = 8 * 1024 * 1024;

/** Collects text of any length in bounded memory: its start and its end. */
class Capture {
  private head = "";
  private tail = "";
  private dropped = 0;

  add(text: string): void {
    if (this.head.length < KEPT) {
      this.head += text;
      return;
    }
    this.tail += text;
    if (this.tail.length < 2 * KEPT) return;
    this.dropped += this.tail.length - KEPT;
    this.tail = this.tail.slice(-KEPT);
  }

  text(): string {
    return this.head + (this.dropped ? `\n[${this.dropped} characters of output were dropped here]\n` : "") + this.tail;
  }
}

/** How long a group has to tidy up before it is killed. */
const GRACE_MS = 1000;
const LINUX = process.platform === "linux";

interface Entry {
  pid: number;
  group: number;
  zombie: boolean;
  started: string;
}

/** `null` if there is no such process. */
export function identify(pid: number): ProcessId | null {
  const entry = entryOf(pid);
  return entry && { pid, started: `${entry.started}|${sessionMark(pid)}` };
}

export function isAlive(id: ProcessId): boolean {
  const entry = entryOf(id.pid);
  return entry !== null && !entry.zombie && entry.started === partsOf(id).started;
}

/** Ends the group that `id` leads or led, and resolves once none of it is left. */
export async function endGroup(id: ProcessId): Promise<void> {
  if (!signalGroup(id.pid, 0) || !ownsGroup(id)) return;
  signalGroup(id.pid, "SIGTERM");
  for (let waited = 0, pause = 2; membersOf(id.pid).length > 0; waited += pause, pause = Math.min(pause * 2, 100)) {
    if (waited >= GRACE_MS && !signalGroup(id.pid, "SIGKILL")) return;
    await sleep(pause);
  }
}

/** A pid is never handed out while a group bears it, so a stranger with the leader's pid means that ours is gone. */
function ownsGroup(id: ProcessId): boolean {
  const { started, session } = partsOf(id);
  const leader = entryOf(id.pid);
  if (leader) return leader.started === started;
  if (!started.startsWith(`${boot()} `)) return false;
  return membersOf(id.pid).some((member) => sessionMark(member.pid) === session);
}

function partsOf(id: ProcessId): { started: string; session: string } {
  const [started = "", session = ""] = id.started.split("|");
  return { started, session };
}

/** Linux numbers each session's scheduling group and never reuses the number, which tells leaderless groups apart. */
function sessionMark(pid: number): string {
  return LINUX ? (/\d+/.exec(readProc(`${pid}/autogroup`))?.[0] ?? "") : "";
}

function signalGroup(group: number, name: NodeJS.Signals | 0): boolean {
  // 0 and 1 would mean our own group and everybody.
  if (!Number.isInteger(group) || group <= 1) return false;
  try {
    return process.kill(-group, name);
  } catch {
    return false;
  }
}

function membersOf(group: number): Entry[] {
  if (!signalGroup(group, 0)) return [];
  const all = LINUX ? readdirSync("/proc").flatMap((name) => entryOf(Number(name)) ?? []) : ps(["-A"]);
  return all.filter((entry) => entry.group === group && !entry.zombie);
}

function entryOf(pid: number): Entry | null {
  if (!Number.isInteger(pid) || pid <= 0) return null;
  if (!LINUX) return ps(["-p", String(pid)])[0] ?? null;
  const stat = readProc(`${pid}/stat`);
  if (!stat) return null;
  // The program's name comes first, and may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { pid, group: Number(fields[2]), zombie: /[ZX]/.test(fields[0] ?? ""), started: `${boot()} ${fields[19]}` };
}

function ps(selection: string[]): Entry[] {
  const lines = outputOf("/bin/ps", [...selection, "-o", "pid=,pgid=,state=,lstart="]).split("\n");
  return lines.flatMap((line) => {
    const [pid, group, state, ...date] = line.trim().split(/\s+/);
    if (!state) return [];
    const started = `${boot()} ${date.join(" ")}`;
    return { pid: Number(pid), group: Number(group), zombie: state.startsWith("Z"), started };
  });
}

let bootId: string | undefined;

function boot(): string {
  bootId ??= (
    LINUX ? readProc("sys/kernel/random/boot_id") : outputOf("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"])
  ).trim();
  return bootId;
}

function outputOf(program: string, args: string[]): string {
  return spawnSync(program, args, { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" } }).stdout ?? "";
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch (error) {
    // Anything else, such as running out of descriptors, must not read as "this process is dead".
    if (/^(ENOENT|ESRCH|EACCES|EPERM)$/.test((error as NodeJS.ErrnoException).code ?? "")) return "";
    throw error;
  }
}
