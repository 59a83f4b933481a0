import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobArgument } from "../command.js";
import { addRunningFlags, limitsOf, type RunningFlags } from "../running/flags.js";
import { launch } from "../running/launch.js";

export function addResume(program: Command, cli: Cli): void {
  const resume = command(program, "resume", "Go on with a job that was paused, parked or killed", [
    "",
    "--max-cost 10",
    "--approve all --detach",
  ]).addArgument(jobArgument());
  addRunningFlags(resume).action((job: string | undefined, flags: RunningFlags) =>
    launch(cli, flags, { kind: "resume", job, limits: limitsOf(flags) }),
  );
}
