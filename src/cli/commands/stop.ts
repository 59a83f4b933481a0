import type { Command } from "commander";
import { isFinished } from "../../types/task.js";
import type { Cli } from "../cli.js";
import { command, jobArgument } from "../command.js";
import { type OpenFlags, withJob } from "../open.js";

export function addStop(program: Command, cli: Cli): void {
  command(program, "stop", "Cancel a job, or one task and what depends on it", ["", "--task docs"])
    .addArgument(jobArgument())
    .option("--task <name>", "only this task")
    .action((id: string | undefined, flags: OpenFlags & { task?: string }) =>
      withJob(cli, flags, id, async (job) => {
        const { task } = flags;
        const { status } = await job.status();
        if (isFinished(status)) return cli.out.line(`Job ${job.id} has already ended as ${status}.`);
        await job.stop({ task });
        cli.out.line(
          task === undefined ? `Cancelled job ${job.id}.` : `Cancelled ${task}, and whatever depends on it.`,
        );
      }),
    );
}
