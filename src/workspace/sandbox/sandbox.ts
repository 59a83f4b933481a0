import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import type { Scope } from "../paths.js";
import { findProgram, findSystemProgram, type ProcessResult, runProcess } from "../process.js";
import { bubblewrap } from "./bubblewrap.js";
import { type Aftermath, type Call, confine, type Grants, tempOf, watchConfiguration } from "./confinement.js";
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

/** Runs a shell command in the workspace, confined as the scope says. Whether it may run is the gate's business. */
export async function runShell(
  call: Call & Grants & { command: string; input?: string; timeoutMs: number; onOutput?(text: string): void },
): Promise<ProcessResult> {
  const { command, scope, input, timeoutMs, signal, processes, onOutput } = call;
  if (command.includes("\0")) throw new Refusal("bad_command", "The command holds a NUL character. Remove it.");
  const shell = shellIn(scope.env);
  const run = (program: string, args: string[], env: Environment): Promise<ProcessResult> =>
    runProcess({ program, args, cwd: scope.dir, env, input, timeoutMs, signal, processes, onOutput }).catch((error) => {
      if (error?.code !== "E2BIG") throw error;
      throw new Refusal("bad_command", "The command is too long to start. Write it to a file, and run that.");
    });

  const status = scope.policy.sandbox === "off" ? undefined : await sandboxStatus(scope.env);
  const program = sandboxProgram(scope.env);
  if (!status?.available || !program) {
    if (scope.policy.sandbox !== "required") return run(shell, ["-c", command], scope.env);
    throw new Refusal("no_sandbox", `The settings require a sandbox, and there is none. ${status?.remedy}`);
  }

  for (const folder of [tempOf(scope), scope.cache]) mkdirSync(folder, { recursive: true });
  const start = status.kind === "seatbelt" ? seatbelt : bubblewrap;
  const { prefix, variables, finish } = await start(program, await confine(call), call);
  const [first = program, ...args] = [...prefix, shell, "-c", command];
  const recordConfiguration = watchConfiguration(scope);
  let aftermath: Aftermath = { notes: [] };
  const result = await run(first, args, { ...scope.env, ...variables, GIT_OPTIONAL_LOCKS: "0" }).finally(async () => {
    aftermath = await finish();
    recordConfiguration();
  });
  const notes = aftermath.notes.map((note) => `\n[sandbox] ${note}`).join("");
  // It passed on files that nobody will get.
  const exitCode = call.isCheck && aftermath.hasLostEdits && result.exitCode === 0 ? 1 : result.exitCode;
  return { ...result, exitCode, stderr: result.stderr + notes, output: result.output + notes };
}
