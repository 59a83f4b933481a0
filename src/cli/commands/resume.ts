import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobArgument } from "../command.js";
import { addRunningFlags, limitsOf, type RunningFlags } from "../running/flags.js";
import { launch } from "../running/launch.js";

export function addResume(program: Command, cli: Cli): void {
  const resume = command(program, "resume", "Go on with a job that was paused, parked or killed", [
    "",
    "--max-cost 10",
    "--model openai/gpt-6.1-sol",
    "--approve all --detach",
  ])
    .addArgument(jobArgument())
    .option("--model <provider/id>", "go on with this model")
    .option("--now", "try at once, although the provider asked for a wait");
  addRunningFlags(resume).action((job: string | undefined, flags: RunningFlags & { now?: boolean }) =>
    launch(cli, flags, { kind: "resume", job, options: { ...limitsOf(flags), model: flags.model, now: flags.now } }),
  );
}
