import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobOption } from "../command.js";
import { type SteerFlags, steer } from "../steer.js";

export function addDeny(program: Command, cli: Cli): void {
  command(program, "deny", "Refuse a call that a member has asked for", ['ID "use the copy in vendor/"'])
    .argument("<id>", "the approval, as muster status shows it")
    .argument("[reason]", "what the member is told, in quotes")
    .addOption(jobOption())
    .action((id: string, reason: string | undefined, flags: SteerFlags) =>
      steer(cli, flags, "Denied.", (job) => job.deny(id, reason)),
    );
}
