import type { Project } from "../../config/project.js";
import type { Machine } from "../../protocols/news.js";
import type { Protocol } from "../../protocols/protocol.js";
import { RunFault } from "../../runners/runner.js";
import type { Environment } from "../../types/json.js";
import { tail } from "../../types/text.js";
import type { Scope } from "../../workspace/paths.js";
import { runShell } from "../../workspace/sandbox/sandbox.js";
import { openWorkspace } from "../../workspace/workplace/open.js";
import type { Watch } from "../../workspace/workplace/watch.js";
import type { Context } from "../context.js";
import type { Bench } from "./calls.js";
import type { Lease } from "./lease.js";
import { scopeOf } from "./scope.js";

/** What the runs of one job share in this process. */
export interface Stage {
  project: Project;
  /** For commands. */
  env: Environment;
  redact(text: string): string;
  watch: Watch;
  /** Found out when a member first needs it. */
  machine?: Promise<Omit<Machine, "date">>;
}

/** Sets up what the calls of a run share. Its tools follow once the workspace has been entered. */
export function setBench(
  context: Context,
  lease: Lease,
  { project, env, redact, watch }: Stage,
  { lock }: Protocol,
): Omit<Bench, "tools"> {
  const { job, task } = lease.started;
  const scope = (): Promise<Scope> =>
    scopeOf(context, lease, { project, env, site: workspace.site, dir: workspace.dir });

  async function setUp(command: string, dir: string): Promise<void> {
    const { signal, processes } = lease;
    const timeoutMs = project.settings.limits.commandSeconds * 1000;
    const result = await runShell({
      command,
      scope: { ...(await scope()), dir },
      trusted: true,
      timeoutMs,
      signal,
      processes,
    });
    if (result.exitCode === 0) return;
    const message = `worktree.setup (\`${command}\`) failed:\n${tail(result.output, 4000)}`;
    throw new RunFault(message, { kind: "fail", code: "setup_failed" });
  }

  const workspace = openWorkspace(job, watch, { task, act: (work) => lease.act(work), setUp }, project.settings);
  const approver = context.options.approve ?? "ask";
  return {
    lease,
    project,
    workspace,
    scope,
    redact,
    approver,
    memo: new Map(),
    lock: lock && ((command) => lock(command, job.id)),
  };
}
