import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import type { Scope } from "../paths.js";
import { findProgram, findSystemProgram, type ProcessResult, runProcess } from "../process.js";
import { bubblewrap } from "./bubblewrap.js";
import {
  type Aftermath,
  type Call,
  confine,
  type Grants,
  type Launch,
  tempOf,
  watchConfiguration,
} from "./confinement.js";
import { ISOLATION, namespaceRemedy } from "./namespace.js";
import { seatbelt, trialProfile } from "./seatbelt.js";

const SEATBELT = "/usr/bin/sandbox-exec";

export interface SandboxStatus {
  available: boolean;
  kind: "bubblewrap" | "seatbelt" | null;
  /** Why there is none, and how to get one. */
  remedy?: string;
}

const probes = new Map<string, Promise<SandboxStatus>>();

/** Whether a sandbox really starts here. Each program is tried once. */
export async function sandboxStatus(env: Environment): Promise<SandboxStatus> {
  const program = sandboxProgram(env);
  if (!program) {
    return { available: false, kind: null, remedy: "Install bubblewrap (Debian and Ubuntu: apt install bubblewrap)." };
  }
  const status = probes.get(program) ?? probe(program);
  probes.set(program, status);
  return status;
}

/** Whether the commands of a scope run in a sandbox. */
export async function isSandboxed({ policy, env }: Scope): Promise<boolean> {
  return policy.sandbox !== "off" && (await sandboxStatus(env)).available;
}

function sandboxProgram(env: Environment): string | undefined {
  return findSystemProgram(process.platform === "darwin" ? SEATBELT : "bwrap", env);
}

function probe(program: string): Promise<SandboxStatus> {
  const isSeatbelt = program === SEATBELT;
  const args = isSeatbelt ? ["-p", trialProfile()] : ISOLATION;
  return new Promise((done) => {
    execFile(program, [...args, "/bin/sh", "-c", ":"], { env: {}, timeout: 30_000 }, (error, _, stderr) => {
      if (!error) return done({ available: true, kind: isSeatbelt ? "seatbelt" : "bubblewrap" });
      const advice = isSeatbelt ? "Run Muster outside any other sandbox." : namespaceRemedy(program);
      const cause = stderr.trim() || "no answer";
      done({ available: false, kind: null, remedy: `${program} does not start (${cause}). ${advice}` });
    });
  });
}

export function shellIn(env: Environment): string {
  return findProgram("bash", env, "/") ?? "/bin/sh";
}

/** How to start one shell command, confined as its scope says. */
interface Shell extends Pick<Launch, "reach" | "finish"> {
  program: string;
  args: string[];
  env: Environment;
}

export async function prepareShell(call: Call & Grants & { command: string }): Promise<Shell> {
  const { command, scope } = call;
  if (command.includes("\0")) throw new Refusal("bad_command", "The command holds a NUL character. Remove it.");
  const shell = shellIn(scope.env);
  const status = scope.policy.sandbox === "off" ? undefined : await sandboxStatus(scope.env);
  const sandbox = sandboxProgram(scope.env);
  if (!status?.available || !sandbox) {
    if (scope.policy.sandbox === "required") {
      throw new Refusal("no_sandbox", `The settings require a sandbox, and there is none. ${status?.remedy}`);
    }
    const finish = async (): Promise<Aftermath> => ({ notes: [] });
    return { program: shell, args: ["-c", command], env: scope.env, reach: "machine", finish };
  }

  for (const folder of [tempOf(scope), scope.cache]) mkdirSync(folder, { recursive: true });
  const start = status.kind === "seatbelt" ? seatbelt : bubblewrap;
  const { prefix, variables, reach, finish } = await start(sandbox, await confine(call), call);
  const [program = sandbox, ...args] = [...prefix, shell, "-c", command];
  // Configuration that appears while a background command runs may well be the person's.
  const recordConfiguration = call.isBackground ? undefined : watchConfiguration(scope);
  return {
    program,
    args,
    env: { ...scope.env, ...variables, GIT_OPTIONAL_LOCKS: "0" },
    reach,
    async finish() {
      const aftermath = await finish();
      recordConfiguration?.();
      return aftermath;
    },
  };
}

/** Turns the system's refusal of a long command into advice. */
export function explainLength(error: NodeJS.ErrnoException | undefined): unknown {
  if (error?.code !== "E2BIG") return error;
  return new Refusal("bad_command", "The command is too long to start. Write it to a file, and run that.");
}

/** Runs a shell command in the workspace, confined as the scope says. Whether it may run is the gate's business. */
export async function runShell(
  call: Call & Grants & { command: string; input?: string; timeoutMs: number; onOutput?(text: string): void },
): Promise<ProcessResult> {
  const { scope, input, timeoutMs, signal, processes, onOutput } = call;
  const { program, args, env, finish } = await prepareShell(call);
  let aftermath: Aftermath = { notes: [] };
  const result = await runProcess({ program, args, cwd: scope.dir, env, input, timeoutMs, signal, processes, onOutput })
    .catch((error) => Promise.reject(explainLength(error)))
    .finally(async () => {
      aftermath = await finish();
    });
  const notes = aftermath.notes.map((note) => `\n[sandbox] ${note}`).join("");
  // It passed on files that nobody will get.
  const exitCode = call.isCheck && aftermath.hasLostEdits && result.exitCode === 0 ? 1 : result.exitCode;
  return { ...result, exitCode, stderr: result.stderr + notes, output: result.output + notes };
}
