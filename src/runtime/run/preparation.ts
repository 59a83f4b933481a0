import { noticeOnce } from "../../kernel/commands/messages.js";
import { RunFault } from "../../runners/runner.js";
import { shellWord, tail } from "../../types/text.js";
import { isSandboxed, runShell } from "../../workspace/sandbox/sandbox.js";
import type { Readiness } from "../../workspace/worktree/worktree.js";
import { scopeOf } from "./permissions.js";
import type { Run } from "./run.js";

// A run's part in making its worktree ready: the commands, and what it learns of the outcome.

/** Runs the project's command that prepares a new worktree. */
export async function setUp(run: Run, command: string, dir: string): Promise<void> {
  const { signal, processes } = run;
  const scope = { ...(await scopeOf(run)), dir, env: run.env };
  const timeoutMs = scope.commandSeconds * 1000;
  const result = await runShell({ command, scope, trusted: true, timeoutMs, signal, processes });
  if (result.exitCode === 0) return;
  const message = `worktree.setup (\`${command}\`) failed:\n${run.redact(tail(result.output, 4000))}`;
  throw new RunFault(message, { kind: "fail", code: "setup_failed" });
}

/** An install runs scripts that an agent may have written, and nobody approves it, so it needs a sandbox. */
export async function install(run: Run, command: string, folder: string): Promise<string | null> {
  const { signal, processes } = run;
  const own = await scopeOf(run);
  if (!(await isSandboxed(own))) return `With no sandbox, Muster does not run \`${command}\` by itself.`;
  const scope = { ...own, policy: { ...own.policy, roots: ["."] }, busy: [] };
  const timeoutMs = scope.commandSeconds * 1000;
  const result = await runShell({
    command: `cd ${shellWord(folder)} && ${command}`,
    scope,
    timeoutMs,
    signal,
    processes,
  });
  return result.exitCode === 0 ? null : `\`${command}\` failed:\n${run.redact(tail(result.output, 600))}`;
}

/** Once the run is in its workspace: points its commands at the worktree, and tells the person what that lacks. */
export async function adoptWorktree(run: Run): Promise<Readiness | null> {
  const worktree = await run.workspace.readiness(run.env);
  if (!worktree) return null;
  run.env = { ...run.env, ...worktree.variables };
  run.agentEnv = { ...run.agentEnv, ...worktree.variables };
  if (worktree.problems.length > 0) {
    await run.act(async (tx) => {
      for (const problem of worktree.problems) noticeOnce(tx, `In a worktree: ${problem}`);
    });
  }
  return worktree;
}
