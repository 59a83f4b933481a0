import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Duplex } from "node:stream";
import type { Environment } from "../types/json.js";
import type { ProcessLog } from "../types/process.js";
import { endGroup, identify } from "./process-id.js";
import { Capture } from "./process-output.js";

/** Waits for a line on descriptor 3, then becomes the program. If Muster dies first, the pipe closes and it exits. */
const HOLD = 'read -r _ <&3 || exit 125; exec "$@" 3<&-';
/** How long to wait for output that a process which left the group is still holding open. */
const DRAIN_MS = 500;
/** The longest delay that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;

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
  /** Ends the whole group and strikes it from the log. It also happens by itself when the program exits. */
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
  options: Launch & { input?: string; timeoutMs: number; signal: AbortSignal },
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
    });
  }
  child.stdin.end(options.input);

  const timedOut = await outlasts(exited, options.timeoutMs, signal);
  await end();
  // A busy event loop can reach the timer before the pipes: give them one more turn.
  if (await outlasts(closed, DRAIN_MS)) await new Promise((done) => setImmediate(done));
  for (const stream of child.stdio) stream?.destroy();
  signal.throwIfAborted();

  const [stdout, stderr, output] = [captured.stdout.text(), captured.stderr.text(), captured.output.text()];
  return { exitCode: timedOut ? null : (await exited).code, timedOut, stdout, stderr, output };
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

/** Waits for `work` or the signal; true if the time ran out first. */
function outlasts(work: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<boolean> {
  return new Promise((done) => {
    const finish = (late: boolean): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
      done(late);
    };
    const stop = (): void => finish(false);
    const timer = setTimeout(finish, Math.min(ms, MAX_TIMER_MS), true);
    signal?.addEventListener("abort", stop);
    if (signal?.aborted) stop();
    void work.then(stop);
  });
}
