import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobArgument } from "../command.js";
import { type OpenFlags, withJob } from "../open.js";
import { count } from "../views/figures.js";

export function addUndo(program: Command, cli: Cli): void {
  command(program, "undo", "Take back a finished job's changes to your files", ["", "JOB"])
    .addArgument(jobArgument())
    .action(async (id: string | undefined, flags: OpenFlags) => {
      const paths = await withJob(cli, flags, id, (job) => job.undo());
      const heading = paths.length > 0 ? `Restored ${count(paths.length, "file")}:` : "Nothing to undo.";
      cli.out.lines([heading, ...paths.map((path) => `  ${path}`)]);
    });
}
