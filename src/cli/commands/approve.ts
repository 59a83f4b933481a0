import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobOption } from "../command.js";
import { type SteerFlags, steer } from "../steer.js";

export function addApprove(program: Command, cli: Cli): void {
  command(program, "approve", "Allow a call that a member has asked for", ["ID", "ID --always"])
    .argument("<id>", "the approval, as muster status shows it")
    .option("--always", "also allow calls like it for the rest of the job")
    .addOption(jobOption())
    .action((id: string, flags: SteerFlags & { always?: boolean }) =>
      steer(cli, flags, "Approved.", (job) => job.approve(id, { always: flags.always })),
    );
}
