import { keepPrompt } from "../../kernel/commands/prompts.js";
import type { Ending } from "../../kernel/commands/runs.js";
import { SHARED_SITE } from "../../kernel/rules/sites.js";
import { REMINDER } from "../../protocols/finish-text.js";
import {
  amendedInstructions,
  checksNote,
  instructionsOf,
  machineNote,
  memoryNote,
  placeNote,
  type Situation,
} from "../../protocols/news.js";
import type { Protocol } from "../../protocols/protocol.js";
import type { Runner } from "../../runners/runner.js";
import { specOf } from "../../tools/arguments.js";
import { memberFolder } from "../../workspace/paths.js";
import type { Context } from "../context.js";
import type { Stage } from "./bench.js";
import type { Bench } from "./calls.js";
import { equip } from "./equipment.js";
import { beforeRest } from "./idle.js";
import { surveyMachine, today } from "./machine.js";
import { isProgram } from "./runners.js";
import { Steps } from "./steps.js";
import { serverAccess } from "./token.js";

/** Equips a member, and gives its runner the word until the run is over. */
export async function play(
  context: Context,
  bare: Omit<Bench, "tools">,
  stage: Stage,
  protocol: Protocol,
  runner: Runner,
): Promise<Ending> {
  const { lease, project, workspace } = bare;
  const { job, member } = lease.started;
  const seat = { job, member, project };
  const reads = !isProgram(job, member);
  const equipment = reads ? await equip(context, lease, project, workspace.dir, stage.env) : null;
  try {
    // The protocol's own come last, so that nothing can take their names.
    const tools = new Map([...(equipment?.tools ?? []), ...protocol.tools(seat)].map((tool) => [tool.name, tool]));
    const briefing = reads ? await context.kernel.store.read((session) => protocol.briefing(seat, session)) : "";
    const access = await serverAccess(context, lease);
    const { MUSTER_RUN_TOKEN: token } = access;
    const redact = (text: string): string => bare.redact(token ? text.replaceAll(token, "[redacted]") : text);
    const bench = { ...bare, tools, redact };
    const current = {
      instructions: reads ? redact(instructionsOf(member, briefing, project)) : "",
      tools: reads || member.role === "reviewer" ? [...tools.values()].map(specOf) : [],
    };
    // An outside agent keeps a history of its own.
    const isBuiltIn = reads && member.profile.runner === "model";
    const prompt = isBuiltIn ? await lease.act((tx, state) => keepPrompt(tx, state.member, current)) : current;
    const instructions = amendedInstructions(
      prompt.instructions,
      current.instructions,
      !!member.turn.told?.instructions,
    );
    const steps = new Steps(bench, {
      provider: runner.provider,
      holdBack: context.holdBacks.check(project, runner.provider),
      surroundings: reads ? { ...(await surroundingsOf(bench, stage, isBuiltIn)), instructions } : undefined,
      memory: memoryNote(equipment?.memoryIndex ?? ""),
      reminder: protocol.reminder?.(seat) ?? REMINDER,
    });
    const { nextStep, situation, reply, summarise, overBudget, notice, call, permit, report, mail, saveSession } =
      steps;
    await runner.run({
      ...{ nextStep, situation, reply, summarise, overBudget, notice, call, permit, report, mail, saveSession },
      jobId: job.id,
      member: member.name,
      profile: member.profile,
      dir: workspace.dir,
      folder: memberFolder(context.home, job.id, member.id),
      env: token ? { ...context.env, ...access } : context.env,
      ...prompt,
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

/** Where a member is. An outside agent finds out about the machine by itself. */
async function surroundingsOf(
  { lease, project, workspace }: Bench,
  stage: Stage,
  isBuiltIn: boolean,
): Promise<Situation> {
  const { job, member, task } = lease.started;
  const worktree = workspace.site === SHARED_SITE ? null : project.settings.worktree.setup ? "prepared" : "bare";
  const place = placeNote(member.name, workspace.dir, worktree);
  const checks = checksNote(task?.writes && task.assignment.checks.length === 0 ? project.settings.checks : []);
  if (!isBuiltIn) return { checks, place };
  stage.machine ??= surveyMachine(job, stage.env);
  const machine = await stage.machine;
  const hasSandbox = machine.hasSandbox && member.policy.sandbox !== "off";
  return { checks, place, machine: machineNote({ ...machine, date: today(), hasSandbox }) };
}
