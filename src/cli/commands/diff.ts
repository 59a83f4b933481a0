import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobArgument, jsonOption } from "../command.js";
import { type ReadFlags, withJob } from "../open.js";
import { patchLines } from "../views/patch.js";

export function addDiff(program: Command, cli: Cli): void {
  command(program, "diff", "Show what a job changed, as a patch", ["", "--task api", "> job.patch"])
    .addArgument(jobArgument())
    .option("--task <name>", "only this task's changes")
    .addOption(jsonOption())
    .action(async (id: string | undefined, flags: ReadFlags & { task?: string }) => {
      const diff = await withJob(cli, flags, id, (job) => job.diff({ task: flags.task }));
      if (flags.json) cli.out.json(diff, { pretty: true });
      else if (!cli.out.isTerminal) cli.out.raw(diff.patch);
      else cli.out.lines(diff.patch ? patchLines(diff.patch) : ["No files changed."]);
    });
}
