import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jsonOption } from "../command.js";
import { type ReadFlags, withMuster } from "../open.js";
import { parseCount } from "../values.js";

export function addList(program: Command, cli: Cli): void {
  command(program, "list", "List the project's jobs, newest first", ["", "--all --limit 100 --json"])
    .option("--all", "every project's jobs")
    .option("--limit <n>", "at most this many", parseCount, 50)
    .addOption(jsonOption())
    .action(async (flags: ReadFlags & { all?: boolean; limit: number }) => {
      const { all = false, limit } = flags;
      const found = await withMuster(cli, flags, (muster) => muster.jobs({ all, limit: limit + 1 }));
      const jobs = found.slice(0, limit);
      if (flags.json) cli.out.json(jobs, { pretty: true });
      else if (jobs.length === 0)
        cli.out.line(`No jobs ${all ? "yet" : "in this project"}. Start one: muster run "GOAL"`);
      else cli.out.lines((await import("../views/list.js")).listLines(jobs, all));
      if (found.length > limit) cli.err.line("There are older jobs: raise --limit to see them.");
    });
}
