import type { Project } from "../../config/project.js";
import { backOff, haltJob } from "../../kernel/commands/faults.js";
import { takeIn } from "../../kernel/commands/messages.js";
import { type Ending, givesUpLock } from "../../kernel/commands/runs.js";
import { giveUp } from "../../kernel/commands/steps.js";
import { unreadMessages } from "../../kernel/queries/inbox.js";
import type { Environment } from "../../nouns/json.js";
import { messageOf, Refusal } from "../../nouns/refusal.js";
import { tail } from "../../nouns/text.js";
import { REMINDER } from "../../protocols/finish-text.js";
import { instructionsOf, memoryNote } from "../../protocols/news.js";
import type { Protocol } from "../../protocols/protocol.js";
import { RunFault, type Runner } from "../../runners/runner.js";
import { specOf } from "../../tools/tool-spec.js";
import { memberFolder } from "../../workspace/folders.js";
import { endGroup } from "../../workspace/process-id.js";
import { runShell } from "../../workspace/sandbox.js";
import type { Scope } from "../../workspace/scope.js";
import { openWorkplace } from "../../workspace/workplace/open.js";
import type { Watch } from "../../workspace/workplace/watch.js";
import type { Workplace } from "../../workspace/workplace/workplace.js";
import type { Host } from "../host.js";
import type { Bench } from "./calls.js";
import { equip } from "./equipment.js";
import { beforeRest } from "./idle.js";
import type { Lease } from "./lease.js";
import { isProgram, runnerFor } from "./runners.js";
import { scopeOf } from "./scope.js";
import { Steps } from "./steps.js";
import { mailOf } from "./turns.js";

/** What the runs of one job share in this process. */
export interface Stage {
  project: Project;
  /** For commands. */
  env: Environment;
  redact(text: string): string;
  watch: Watch;
}

/** Takes a run from its start to the point where nothing of it can write, and says how it is to end. */
export async function perform(host: Host, lease: Lease, staging: Promise<Stage>, protocol: Protocol): Promise<Ending> {
  let [stage, workplace, runner]: [Stage?, Workplace?, Runner?] = [];
  let ending: Ending;
  try {
    stage = await staging.catch((error) => {
      // A settings file that broke after the job began must not cost it a task.
      throw error instanceof Refusal ? new RunFault(error.message, { kind: "person" }) : error;
    });
    runner = await runnerFor(host, lease.started.job, lease.started.member, stage.project);
    const bench = setBench(host, lease, stage, protocol);
    workplace = bench.workplace;
    await workplace.enter();
    ending = await play(host, bench, stage, protocol, runner);
  } catch (error) {
    const redact = stage?.redact ?? String;
    ending = await meet(host, lease, error, runner?.provider, redact).catch(() => endingOfCut(lease));
  }
  await Promise.all([...lease.children].map(endGroup));
  if (workplace) await leave(host, lease, workplace, ending);
  return ending;
}

function setBench(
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

async function play(
  host: Host,
  bare: Omit<Bench, "tools">,
  { env }: Stage,
  protocol: Protocol,
  runner: Runner,
): Promise<Ending> {
  const { lease, project, workplace } = bare;
  const { job, member } = lease.started;
  const seat = { job, member, project };
  const reads = !isProgram(job, member);
  const equipment = reads ? await equip(host, lease, project, workplace.dir, env) : null;
  try {
    // The protocol's own come last, so that nothing can take their names.
    const tools = new Map([...(equipment?.tools ?? []), ...protocol.tools(seat)].map((tool) => [tool.name, tool]));
    const briefing = reads ? await host.kernel.store.read((session) => protocol.briefing(seat, session)) : "";
    const bench = { ...bare, tools };
    const steps = new Steps(bench, {
      reads,
      provider: runner.provider,
      preface: memoryNote(equipment?.memoryIndex ?? ""),
      reminder: protocol.reminder?.(seat) ?? REMINDER,
    });
    const { nextStep, reply, summarise, call, permit, report, mail, saveSession } = steps;
    await runner.run({
      ...{ nextStep, reply, summarise, call, permit, report, mail, saveSession },
      jobId: job.id,
      member: member.name,
      profile: member.profile,
      dir: workplace.dir,
      folder: memberFolder(host.home, job.id, member.id),
      env: host.env,
      instructions: reads ? instructionsOf(member, briefing, project) : "",
      tools: reads ? [...tools.values()].map(specOf) : [],
      signal: lease.signal,
      processes: lease.processes,
      session: member.session,
      scope: bench.scope,
      history: () => lease.history.all(),
      onMail: (listener) => lease.onPoke(listener),
    });
    lease.signal.throwIfAborted();
    if (!steps.ending?.wait && !steps.ending?.reason) await beforeRest(bench);
    return steps.ending ?? {};
  } finally {
    await equipment?.close();
  }
}

/** Records what a runner's fault means for its task. */
function meet(
  host: Host,
  lease: Lease,
  error: unknown,
  provider: string | undefined,
  redact: Stage["redact"],
): Promise<Ending> {
  const reason = redact(messageOf(error));
  const remedy = error instanceof RunFault ? error.remedy : { kind: "fail" as const, code: "runner_error" };
  return lease.act(async (tx, acting) => {
    if (remedy.kind === "person") return { wait: haltJob(tx, reason) };
    if (remedy.kind === "retry") {
      return { wait: backOff(tx, acting, { reason, provider, afterMs: remedy.afterMs, jitter: host.random() }) };
    }
    if (!acting.task) {
      tx.emit({ type: "job.notice", text: `"${acting.member.name}" could not go on: ${reason}` });
      // Left unread, its mail would wake it again at once, and to the same end.
      const { text, messages } = mailOf(await unreadMessages(tx, acting.member));
      if (text) takeIn(tx, acting.member, text, messages);
    }
    await giveUp(tx, acting, remedy.code, reason);
    return {};
  });
}

function endingOfCut({ cut }: Lease): Ending {
  if (cut?.by === "store") return {};
  return { reason: cut?.by === "closing" ? "parked" : "lost" };
}

async function leave({ kernel }: Host, lease: Lease, workplace: Workplace, { reason }: Ending): Promise<void> {
  const { task } = lease.started;
  if (!task || (!task.writes && task.site !== task.id)) return;
  const now = await kernel.query(lease.jobId, async (tx) => {
    const run = await tx.runs.get(lease.runId);
    // Whoever has taken over from a lost run is using the same place.
    if (run.finishReason !== null || run.stop === "lost") return null;
    return { task: await tx.tasks.get(task.id), givesUp: givesUpLock(run, await tx.members.get(run.memberId)) };
  });
  if (now) await workplace.leave(now.task, now.givesUp || reason === "parked");
}
