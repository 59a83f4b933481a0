import type { Command } from "commander";
import type { JobEvent } from "../../types/event.js";
import type { Cli } from "../cli.js";
import { command, jobArgument } from "../command.js";
import { named } from "../named.js";
import { type ReadFlags, withJob } from "../open.js";

interface LogsFlags extends ReadFlags {
  member?: string;
  follow?: boolean;
  full?: boolean;
}

export function addLogs(program: Command, cli: Cli): void {
  command(program, "logs", "Print a job's events, or one member's transcript", ["--follow", "--member api", "--json"])
    .addArgument(jobArgument())
    .option("--member <name>", "only this member, in full")
    .option("-f, --follow", "keep printing until the job ends")
    .option("--full", "cut no text short")
    .option("--json", "print one event a line")
    .action((id: string | undefined, flags: LogsFlags) =>
      withJob(cli, flags, id, async (job) => {
        const { eventLines } = await import("../views/event.js");
        const member = flags.member && named("member", (await job.status()).members, flags.member).name;
        const signal = cli.out.closed;
        try {
          for await (const event of job.events({ follow: flags.follow ? "end" : false, signal })) {
            if (member && !concerns(event, member)) continue;
            if (flags.json) cli.out.json(event);
            else cli.out.lines(eventLines(event, member || flags.full ? "full" : "steps"));
          }
        } catch (error) {
          if (!signal.aborted) throw error;
        }
      }),
    );
}

function concerns(event: JobEvent, member: string): boolean {
  if (event.type === "message.sent") return event.from === member || event.to === member;
  return "member" in event && event.member === member;
}
