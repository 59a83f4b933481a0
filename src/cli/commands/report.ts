import type { Command } from "commander";
import { figuresOf } from "../../types/figures.js";
import type { Cli } from "../cli.js";
import { command, jobArgument, jsonOption } from "../command.js";
import { type ReadFlags, withJob } from "../open.js";

export function addReport(program: Command, cli: Cli): void {
  command(program, "report", "Show each task's times, tokens, cost, revisions and verdict", ["", "--json"])
    .addArgument(jobArgument())
    .addOption(jsonOption())
    .action(async (id: string | undefined, flags: ReadFlags) => {
      const job = await withJob(cli, flags, id, (found) => found.status());
      const { reportLines } = await import("../views/report.js");
      if (!flags.json) return cli.out.lines(reportLines(job));
      cli.out.json({ id: job.id, status: job.status, usage: job.usage, tasks: figuresOf(job) }, { pretty: true });
    });
}
