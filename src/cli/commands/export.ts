import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobArgument } from "../command.js";
import { type ReadFlags, withJob } from "../open.js";

export function addExport(program: Command, cli: Cli): void {
  command(program, "export", "Print a job's status and all its events as one JSON document", ["> job.json"])
    .addArgument(jobArgument())
    .option("--json", "accepted for uniformity: the output is always JSON")
    .action((id: string | undefined, flags: ReadFlags) =>
      withJob(cli, flags, id, async (job) => {
        const status = await job.status();
        // Written piece by piece, because a long job's log may not fit one string.
        cli.out.raw('{"status":');
        cli.out.json(status);
        cli.out.raw(',"events":[\n');
        let separator = "";
        for await (const event of job.events({ follow: false })) {
          if (event.seq > status.seq || cli.out.closed.aborted) break;
          cli.out.raw(separator);
          cli.out.json(event);
          separator = ",";
        }
        cli.out.raw("]}\n");
      }),
    );
}
