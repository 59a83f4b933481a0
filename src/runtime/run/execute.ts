import { existsSync } from "node:fs";
import { basename } from "node:path";
import { runHooks } from "../../acceptance/checks.js";
import { commandEnvironment, outsideAgentEnvironment, personEnvironment, redactor } from "../../config/environment.js";
import type { Project } from "../../config/project.js";
import { MOST_HOLDS } from "../../kernel/commands/deliveries.js";
import { notice, post, takeIn } from "../../kernel/commands/messages.js";
import { backOff, type Ending, endRun, haltJob } from "../../kernel/commands/runs.js";
import { giveUp, keepPrompt } from "../../kernel/commands/steps.js";
import { dismiss } from "../../kernel/commands/tasks.js";
import { countIdleHold } from "../../kernel/commands/turns.js";
import { hasMail, unreadMessages } from "../../kernel/queries/messages.js";
import { poolOf } from "../../kernel/queries/pool.js";
import { claimableBy } from "../../kernel/queries/tasks.js";
import { isOutsider } from "../../kernel/rules/placement.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { originOf } from "../../people/job-access.js";
import { issueRunToken } from "../../people/tokens.js";
import {
  amendedInstructions,
  checksNote,
  gitNote,
  instructionsOf,
  type Machine,
  machineNote,
  memoryNote,
  placeNote,
  type Situation,
} from "../../protocols/situation.js";
import { RunFault, type Runner } from "../../runners/runner.js";
import type { JobRow } from "../../store/schema.js";
import { specOf } from "../../tools/arguments.js";
import { isDenied } from "../../tools/policy.js";
import type { Environment } from "../../types/json.js";
import { HOST } from "../../types/name.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { MASK } from "../../types/text.js";
import { currentBranch } from "../../workspace/git/repository.js";
import { endGroup } from "../../workspace/process.js";
import { sandboxStatus, shellIn } from "../../workspace/sandbox/sandbox.js";
import { openWorkspace } from "../../workspace/sites/open.js";
import { ChangeTracker } from "../../workspace/sites/tracker.js";
import type { WorkspaceUser } from "../../workspace/sites/workspace.js";
import type { Readiness } from "../../workspace/worktree/worktree.js";
import { reapCommands } from "../background/ending.js";
import type { Context } from "../context.js";
import { projectOf } from "../project.js";
import { requireProject } from "./faults.js";
import { firstInstructions, listsFor } from "./instructions.js";
import { mailOf } from "./news.js";
import { scopeOf } from "./permissions.js";
import { adoptWorktree, install, setUp } from "./preparation.js";
import type { Run } from "./run.js";
import { isProgram, runnerFor, writesItself } from "./runners.js";
import { handleOf } from "./steps.js";
import { openTools } from "./tools.js";

/** As the system, git, SQLite and PostgreSQL say it. */
const FULL_DISK = /no space left on device|disk quota exceeded|disk is full/i;

/** What is read from a job's directory. A dispatcher keeps it for all the job's runs. */
export interface JobFiles {
  project: Project;
  env: Environment;
  agentEnv: Environment;
  redact(text: string): string;
  tracker: ChangeTracker;
  /** Found out when a member first needs it. */
  machine?: Promise<Omit<Machine, "date">>;
}

export async function readJobFiles(context: Context, job: Readonly<JobRow>): Promise<JobFiles> {
  const project = await projectOf(context, job.dir, job.setup.trust);
  return {
    project,
    env: personEnvironment(context.env, project.settings),
    agentEnv: commandEnvironment(context.env, project.settings),
    redact: redactor(context.env, project.settings),
    tracker: new ChangeTracker(context, job),
  };
}

/** Takes a run from its start to the point where nothing of it can write. Returns the command that ends it. */
export async function executeRun(run: Run, reading: Promise<JobFiles>): Promise<(tx: JobTransaction) => Promise<void>> {
  const ending = await takeSteps(run, reading).catch((error): Ending => {
    run.context.warn(error);
    return {};
  });
  const { cut, started } = run;
  return async (tx) => {
    if (cut?.by === "fault") notice(tx, `A run of "${started.member.name}" broke: ${messageOf(cut.error)}`);
    await endRun(tx, run.id, ending);
  };
}

async function takeSteps(run: Run, reading: Promise<JobFiles>): Promise<Ending> {
  const { context } = run;
  const { job, member, task } = run.started;
  let runner: Runner | undefined;
  let ending: Ending;
  try {
    requireProject(job);
    await reapCommands(context, job);
    const files = await reading.catch((error) => {
      // A settings file that broke after the job began must not cost it a task.
      throw error instanceof Refusal ? new RunFault(error.message, { kind: "person" }) : error;
    });
    [run.project, run.env, run.agentEnv, run.redact] = [files.project, files.env, files.agentEnv, files.redact];
    const ofLead = await context.protocolOf(job, "lead");
    run.protocol = ofLead.followedBy?.(job, member) ?? (await context.protocolOf(job, member.role));
    runner = await runnerFor(context, job, member, run.project, run.protocol.closingWords);
    const user: WorkspaceUser = {
      runId: run.id,
      memberId: member.id,
      task,
      writesItself: writesItself(run.started),
      act: run.act,
      setUp: (command, dir) => setUp(run, command, dir),
      install: (command, folder) => install(run, command, folder),
    };
    run.workspace = openWorkspace(job, files.tracker, user, run.project.settings);
    await run.workspace.enter();
    await startRunner(run, runner, files, await adoptWorktree(run));
    ending = run.ending ?? {};
  } catch (error) {
    ending = await recordFault(run, error, runner?.provider).catch(() => endingOfCut(run));
    if (run.project) context.backoffs.note(run.project, runner?.provider, ending.wait, Date.now());
  }
  await Promise.all([...run.children].map(endGroup));
  // The task's roots are given up as the run ends, and by then nothing of a finished task may write.
  await reapCommands(context, run.state.job).catch(context.warn);
  if (run.workspace) await leaveWorkspace(run);
  return ending;
}

/** Gives the member its tools and instructions, and resolves when its runner has taken its last step. */
async function startRunner(run: Run, runner: Runner, files: JobFiles, worktree: Readiness | null): Promise<void> {
  const { context, project, protocol } = run;
  const { job, member } = run.started;
  const reads = !isProgram(job, member);
  const own = reads ? await openTools(run) : null;
  try {
    const isOffered = ({ name }: { name: string }): boolean => !reads || !isDenied(member.policy, name);
    const coordinating = protocol.tools({ job, member, project }).filter(isOffered);
    const listed = reads ? listsFor(run, coordinating) : null;
    // The protocol's own come last, so that nothing can take their names.
    const tools = [...(own?.tools ?? []), ...(listed?.tools.filter(isOffered) ?? []), ...coordinating];
    run.tools = new Map(tools.map((tool) => [tool.name, tool]));
    const briefing = reads
      ? await context.kernel.store.read((session) => protocol.briefing({ job, member, project }, session))
      : "";
    const access = await serverAccess(run);
    const { MUSTER_RUN_TOKEN: token } = access;
    if (token) run.redact = (text) => files.redact(text.replaceAll(token, MASK));
    const current = {
      instructions: listed
        ? run.redact(instructionsOf(member, briefing, { ...listed, instructions: firstInstructions(run).text }))
        : "",
      tools: reads || member.role === "reviewer" ? [...run.tools.values()].map(specOf) : [],
    };
    // An outside agent keeps a history of its own.
    const isBuiltIn = reads && member.profile.runner === "model";
    const prompt = isBuiltIn ? await run.act((tx, state) => keepPrompt(tx, state.member, current)) : current;
    const instructions = amendedInstructions(
      prompt.instructions,
      current.instructions,
      !!member.turn.told?.instructions,
    );
    await runner.run(
      handleOf(run, {
        prompt,
        provider: runner.provider,
        env: isOutsider(member.profile)
          ? {
              ...outsideAgentEnvironment(context.env, project.settings, member.profile),
              ...worktree?.variables,
              ...access,
            }
          : {},
        surroundings: reads ? { ...(await surroundingsOf(run, files, worktree, isBuiltIn)), instructions } : undefined,
        memory: memoryNote(own?.memoryIndex ?? ""),
      }),
    );
    run.signal.throwIfAborted();
    if (!run.ending?.wait && !run.ending?.reason) await runIdleHooks(run);
  } finally {
    await own?.close();
  }
}

/** What lets an outside agent in a server's job use `muster issue` and its like, as itself and for this run only. */
async function serverAccess(run: Run): Promise<Environment> {
  const server = run.context.serverUrl ?? run.context.env.MUSTER_SERVER;
  if (!server || !isOutsider(run.started.member.profile)) return {};
  return run.act(async ({ session }) => {
    if (!(await originOf(session, run.jobId))) return {};
    return { MUSTER_SERVER: server, MUSTER_RUN_TOKEN: await issueRunToken(session, run.jobId, run.id) };
  });
}

/** Where a member is. An outside agent finds out about the machine by itself. */
async function surroundingsOf(
  { started, project, workspace }: Run,
  files: JobFiles,
  worktree: Readiness | null,
  isBuiltIn: boolean,
): Promise<Situation> {
  const { job, member, task } = started;
  const place = placeNote(
    member.name,
    workspace.dir,
    worktree && { ...worktree, setup: project.settings.worktree.setup },
  );
  const checks = checksNote(task?.writes && task.assignment.checks.length === 0 ? project.settings.checks : []);
  if (!isBuiltIn) return { checks, place };
  files.machine ??= describeMachine(job, files.env);
  const machine = await files.machine;
  const hasSandbox = machine.hasSandbox && member.policy.sandbox !== "off";
  const now = new Date();
  const date = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  return { checks, place, machine: machineNote({ ...machine, date, hasSandbox }) };
}

async function describeMachine({ dir, setup }: Readonly<JobRow>, env: Environment): Promise<Omit<Machine, "date">> {
  const [branch, sandbox] = await Promise.all([setup.branch ?? currentBranch(dir, env), sandboxStatus(env)]);
  return {
    system: `${process.platform === "darwin" ? "macOS" : "Linux"} ${process.arch}`,
    shell: basename(shellIn(env)),
    git: gitNote(branch),
    hasSandbox: sandbox.available,
  };
}

/** Lets the `TeammateIdle` hooks keep a teammate at work that is about to rest. */
async function runIdleHooks(run: Run): Promise<void> {
  const { project, signal, processes, redact } = run;
  if (project.settings.hooks.TeammateIdle.length === 0 || run.state.member.role !== "teammate") return;
  const rests = await run.act(async (tx, { member }) => {
    if (member.taskId !== null || member.turn.replyFrom !== null || (await hasMail(tx, member))) return false;
    return (await (member.owned > 0 ? claimableBy(tx, member) : (await poolOf(tx)).offeredTo(member))).length === 0;
  });
  if (!rests) return;

  const objection = await runHooks(
    "TeammateIdle",
    {},
    { project, signal, processes, redact, scope: () => scopeOf(run), act: run.act },
  );
  await run.act(async (tx, { member }) => {
    const isHeld = countIdleHold(tx, member, objection?.kind === "hold");
    if (!objection) return;
    const { kind, reason } = objection;
    if (isHeld) return post(tx, HOST, member, `A hook keeps you from resting: ${reason}`);
    const what = kind === "hold" ? `was overruled after ${MOST_HOLDS} holds of` : "stopped";
    notice(tx, `A TeammateIdle hook ${what} "${member.name}": ${reason}`);
    if (kind === "stop" && member.owned === 0) await dismiss(tx, member);
  });
}

/** Records what a runner's fault means for its task. */
function recordFault(run: Run, error: unknown, provider: string | undefined): Promise<Ending> {
  const reason = run.redact(messageOf(error));
  const remedy = remedyFor(error);
  return run.act(async (tx, state) => {
    if (remedy.kind === "person") return { wait: haltJob(tx, reason) };
    if (remedy.kind === "retry") {
      return { wait: backOff(tx, state, { reason, provider, afterMs: remedy.afterMs, jitter: run.context.random() }) };
    }
    if (!state.task) {
      notice(tx, `"${state.member.name}" could not go on: ${reason}`);
      // Left unread, its mail would wake it again at once, and to the same end.
      const { text, messages } = mailOf(await unreadMessages(tx, state.member));
      if (text) takeIn(tx, state.member, text, messages);
    }
    await giveUp(tx, state, remedy.code, reason);
    return {};
  });
}

function remedyFor(error: unknown): RunFault["remedy"] {
  if (error instanceof RunFault) return error.remedy;
  // A full disk is no fault of the task's.
  return FULL_DISK.test(messageOf(error)) ? { kind: "retry" } : { kind: "fail", code: "runner_error" };
}

function endingOfCut({ cut }: Run): Ending {
  if (cut?.by === "store") return {};
  return { reason: cut?.by === "closing" ? "parked" : "lost" };
}

async function leaveWorkspace({ context, jobId, id, started: { task }, workspace }: Run): Promise<void> {
  const hasWork = task && (task.writes || task.site === task.id);
  const now =
    hasWork &&
    (await context.kernel.query(jobId, async (tx) => {
      const run = await tx.runs.get(id);
      // Whoever has taken over from a lost run is using the same place.
      return run.finishReason !== null || run.stop === "lost" ? null : tx.tasks.get(task.id);
    }));
  // What cannot be observed now is observed by the next run, and must not cost this one its ending.
  await workspace.leave(now || null).catch((error) => existsSync(workspace.dir) && context.warn(error));
}
