import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobOption } from "../command.js";
import { type SteerFlags, steer } from "../steer.js";

export function addRevise(program: Command, cli: Cli): void {
  command(program, "revise", "Reopen a task; what was built on it runs again", ['schema "ids must be strings"'])
    .argument("<task>", "a completed or failed task")
    .argument("<text>", "what to change, in quotes")
    .addOption(jobOption())
    .action((task: string, text: string, flags: SteerFlags) =>
      steer(cli, flags, `Reopened ${task}.`, (job) => job.revise(task, text)),
    );
}
