import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobOption, jsonOption } from "../command.js";
import { named } from "../named.js";
import { type ReadFlags, withJob } from "../open.js";

export function addWhy(program: Command, cli: Cli): void {
  command(program, "why", "Show what a task waits for, or the evidence behind its verdict", ["api", "root --json"])
    .argument("<task>", "a task's name; the whole job is root")
    .addOption(jobOption())
    .addOption(jsonOption())
    .action(async (name: string, flags: ReadFlags & { job?: string }) => {
      const status = await withJob(cli, flags, flags.job, (job) => job.status());
      const task = named("task", status.tasks, name);
      if (flags.json) cli.out.json(task, { pretty: true });
      else cli.out.lines((await import("../views/why.js")).whyLines(status, task));
    });
}
