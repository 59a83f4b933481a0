import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { bareCommand, jsonOption } from "../command.js";
import { parseDuration } from "../values.js";
import { count } from "../views/figures.js";

interface PruneFlags {
  olderThan?: number;
  dryRun?: boolean;
  json?: boolean;
}

export function addPrune(program: Command, cli: Cli): void {
  bareCommand(program, "prune", "Remove old finished jobs of every project; their branches stay", [
    "--dry-run",
    "--older-than 7d",
  ])
    .option("--older-than <duration>", "how long ago a job must have ended (default: 30d)", parseDuration)
    .option("--dry-run", "only say what would go")
    .addOption(jsonOption())
    .action(async ({ olderThan = parseDuration("30d"), dryRun = false, json }: PruneFlags) => {
      const { prune } = await import("../../server/prune.js");
      const pruned = await prune({ env: cli.env, olderThanMs: olderThan, dryRun });
      if (json) return cli.out.json(pruned, { pretty: true });
      cli.out.lines([
        `${dryRun ? "Would remove" : "Removed"} ${count(pruned.jobs.length, "job")}.`,
        ...pruned.keptFolders.map((folder) => `${folder} stays: a worktree there still holds work.`),
      ]);
    });
}
