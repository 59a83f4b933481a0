import type { Ending } from "../../kernel/commands/runs.js";
import { REMINDER } from "../../protocols/finish-text.js";
import { instructionsOf, memoryNote } from "../../protocols/news.js";
import type { Protocol } from "../../protocols/protocol.js";
import type { Runner } from "../../runners/runner.js";
import { specOf } from "../../tools/tool-spec.js";
import { memberFolder } from "../../workspace/folders.js";
import type { Host } from "../host.js";
import type { Stage } from "./bench.js";
import type { Bench } from "./calls.js";
import { equip } from "./equipment.js";
import { beforeRest } from "./idle.js";
import { isProgram } from "./runners.js";
import { Steps } from "./steps.js";
import { serverAccess } from "./token.js";

/** Equips a member, and gives its runner the word until the run is over. */
export async function play(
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
    const access = await serverAccess(host, lease);
    const { MUSTER_RUN_TOKEN: token } = access;
    const redact = (text: string): string => bare.redact(token ? text.replaceAll(token, "[redacted]") : text);
    const bench = { ...bare, tools, redact };
    const steps = new Steps(bench, {
      reads,
      provider: runner.provider,
      preface: memoryNote(equipment?.memoryIndex ?? ""),
      reminder: protocol.reminder?.(seat) ?? REMINDER,
    });
    const { nextStep, reply, summarise, overBudget, notice, call, permit, report, mail, saveSession } = steps;
    await runner.run({
      ...{ nextStep, reply, summarise, overBudget, notice, call, permit, report, mail, saveSession },
      jobId: job.id,
      member: member.name,
      profile: member.profile,
      dir: workplace.dir,
      folder: memberFolder(host.home, job.id, member.id),
      env: token ? { ...host.env, ...access } : host.env,
      instructions: reads ? instructionsOf(member, briefing, project) : "",
      tools: reads || member.role === "reviewer" ? [...tools.values()].map(specOf) : [],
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
