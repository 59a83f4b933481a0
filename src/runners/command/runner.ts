import { randomUUID } from "node:crypto";
import { expandVariables } from "../../config/environment.js";
import type { Environment, JsonObject } from "../../types/json.js";
import type { Profile } from "../../types/profile.js";
import { messageOf } from "../../types/refusal.js";
import { tail } from "../../types/text.js";
import { findProgram, type ProcessResult, runProcess } from "../../workspace/process.js";
import { underSeal } from "../../workspace/sandbox/seal.js";
import { RunFault, type RunHandle, type Runner } from "../runner.js";

const REASON_CHARS = 1999;

/** Runs any program on a task: the assignment goes to its standard input, and exit 0 asks for completion. */
export function commandRunner(profile: Profile, summaryChars: number): Runner {
  return {
    async run(run) {
      let findings = "";
      for (let step = await run.nextStep(); step; step = await run.nextStep()) {
        if (!step.task) {
          await run.reply({ parts: [{ type: "text", text: "This member is a program, and reads no messages." }] });
          continue;
        }
        const { name, args } = await attempt(run, profile, `${step.task.brief}\n${findings}`, summaryChars);
        const result = await run.call({ id: randomUUID(), name, args });
        findings = result.endsTurn ? "" : `\nThe last delivery was refused:\n${result.text}\n`;
      }
    },
  };
}

async function attempt(
  run: RunHandle,
  profile: Profile,
  input: string,
  summaryChars: number,
): Promise<{ name: string; args: JsonObject }> {
  const [program, ...args] = profile.command ?? [];
  if (!program) {
    const message = `The profile "${profile.name}" has "runner: command" and no command. Add "command: [program, argument]".`;
    throw new RunFault(message, { kind: "fail", code: "agent_missing" });
  }
  const env = environmentOf(run, profile);
  if (!findProgram(program, env, run.dir)) {
    const message = `"${program}", the command of the profile "${profile.name}", was not found or is not executable. Install it, then revise the task.`;
    throw new RunFault(message, { kind: "fail", code: "agent_missing" });
  }

  const scope = await run.scope();
  const { commandSeconds } = scope;
  const { processes, signal, dir: cwd } = run;
  const result = await runProcess({
    ...(await underSeal({ program, args }, scope, run.folder, env)),
    cwd,
    env,
    processes,
    input,
    signal,
    timeoutMs: commandSeconds * 1000,
  });
  const isError = result.exitCode !== 0;
  await run.report({ activity: { title: [program, ...args].join(" "), output: result.output, isError } });

  // The mark of a cut takes one character.
  const said = isError
    ? `"${program}" ${endingOf(result, commandSeconds)}\n${tail(result.output.trim(), REASON_CHARS)}`.trim()
    : tail(result.stdout.trim(), summaryChars - 1) || `"${program}" succeeded and printed nothing.`;
  if (run.tools.some(({ name }) => name === "verdict")) {
    return { name: "verdict", args: { accept: !isError, reason: said } };
  }
  if (isError) return { name: "fail", args: { reason: said } };
  // A program has no other way than its exit code to say that there was nothing to change.
  return { name: "complete", args: { summary: said, no_changes: true, ...outputOf(result.stdout) } };
}

function endingOf({ timedOut, exitCode }: ProcessResult, seconds: number): string {
  if (timedOut) return `was stopped after ${seconds} seconds. Raise limits.commandSeconds if it needs longer.`;
  return exitCode === null ? "was ended by a signal." : `exited with code ${exitCode}.`;
}

/** Output that is JSON is also the delivery's `output`, which is how a program meets an `output_schema`. */
function outputOf(stdout: string): JsonObject {
  try {
    return { output: JSON.parse(stdout.trim()) };
  } catch {
    return {};
  }
}

/** What would let a program reach Muster's store or server as the user. Provider keys stay: they are its login. */
const WITHHELD = /^MUSTER_(DATABASE_URL|\w*TOKEN)$/;

/** The environment of a program that does a member's work. The only token in it is that of its own run. */
export function environmentOf(run: RunHandle, profile: Profile): Environment {
  const env = {
    ...Object.fromEntries(Object.entries(run.env).filter(([name]) => !WITHHELD.test(name))),
    ...(run.env.MUSTER_RUN_TOKEN && { MUSTER_TOKEN: run.env.MUSTER_RUN_TOKEN }),
    PWD: run.dir,
    MUSTER_JOB: run.jobId,
    MUSTER_MEMBER: run.member,
  };
  try {
    const own = Object.entries(profile.env ?? {}).map(([name, value]) => [name, expandVariables(value, env)]);
    return { ...env, ...Object.fromEntries(own) };
  } catch (error) {
    const message = `In the env of the profile "${profile.name}", ${messageOf(error)} Then resume the job.`;
    throw new RunFault(message, { kind: "person" });
  }
}
