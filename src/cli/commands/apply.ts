import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobArgument } from "../command.js";
import { type OpenFlags, withJob } from "../open.js";
import { count } from "../views/figures.js";

export function addApply(program: Command, cli: Cli): void {
  command(program, "apply", "Bring a worktree job's changes into your checkout", ["", "JOB"])
    .addArgument(jobArgument())
    .action(async (id: string | undefined, flags: OpenFlags) => {
      const paths = await withJob(cli, flags, id, (job) => job.apply());
      const heading = paths.length > 0 ? `Applied the changes to ${count(paths.length, "file")}:` : "Nothing to apply.";
      cli.out.lines([heading, ...paths.map((path) => `  ${path}`)]);
    });
}
