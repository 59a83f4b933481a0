import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobArgument, jsonOption } from "../command.js";
import { type ReadFlags, withJob } from "../open.js";

export function addStatus(program: Command, cli: Cli): void {
  command(program, "status", "Show a job's tasks, and what needs you", ["", "--json"])
    .addArgument(jobArgument())
    .addOption(jsonOption())
    .action(async (id: string | undefined, flags: ReadFlags) => {
      const status = await withJob(cli, flags, id, (job) => job.status());
      if (flags.json) cli.out.json(status, { pretty: true });
      else cli.out.lines((await import("../views/status.js")).statusLines(status, cli.program));
    });
}
