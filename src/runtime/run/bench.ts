import type { Project } from "../../config/project.js";
import type { Environment } from "../../nouns/json.js";
import { tail } from "../../nouns/text.js";
import type { Machine } from "../../protocols/news.js";
import type { Protocol } from "../../protocols/protocol.js";
import { RunFault } from "../../runners/runner.js";
import { runShell } from "../../workspace/sandbox.js";
import type { Scope } from "../../workspace/scope.js";
import { openWorkplace } from "../../workspace/workplace/open.js";
import type { Watch } from "../../workspace/workplace/watch.js";
import type { Host } from "../host.js";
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

/** Sets up what the calls of a run share. Its tools follow once the workplace has been entered. */
export function setBench(
  host: Host,
  lease: Lease,
  { project, env, redact, watch }: Stage,
  { lock }: Protocol,
): Omit<Bench, "tools"> {
  const { job, task } = lease.started;
  const scope = (): Promise<Scope> => scopeOf(host, lease, { project, env, site: workplace.site, dir: workplace.dir });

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

  const workplace = openWorkplace(job, watch, { task, act: (work) => lease.act(work), setUp }, project.settings);
  const approver = host.options.approve ?? "ask";
  return {
    lease,
    project,
    workplace,
    scope,
    redact,
    approver,
    memo: new Map(),
    lock: lock && ((command) => lock(command, job.id)),
  };
}
