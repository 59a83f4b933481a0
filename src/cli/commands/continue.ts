import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { command, jobOption } from "../command.js";
import { addRunningFlags, limitsOf, type RunningFlags } from "../running/flags.js";
import { launch } from "../running/launch.js";
import { append } from "../values.js";

export function addContinue(program: Command, cli: Cli): void {
  const more = command(program, "continue", "Give a finished job more work, with the same lead and team", [
    '"now document the new parameters"',
  ])
    .argument("<text>", "what to do next, or - to read it from standard input")
    .addOption(jobOption())
    .option("--model <provider/id>", "go on with this model")
    .option("--check <command>", "one more command that must pass before the job is done (repeatable)", append);
  addRunningFlags(more).action(async (given: string, flags: RunningFlags & { job?: string; check?: string[] }) => {
    const work = given === "-" ? await text(process.stdin) : given;
    if (!work.trim()) throw new Refusal("no_goal", 'Say what to do next: muster continue "TEXT".');
    const options = { ...limitsOf(flags), model: flags.model, checks: flags.check };
    await launch(cli, flags, { kind: "continue", job: flags.job, text: work, options });
  });
}
