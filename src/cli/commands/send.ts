import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jobOption } from "../command.js";
import { type SteerFlags, steer } from "../steer.js";

export function addSend(program: Command, cli: Cli): void {
  command(program, "send", "Message a member, or answer the lead's question", [
    'lead "use the v2 endpoint"',
    'api "stop, that table is shared" --interrupt',
  ])
    .argument("<member>", "a member's name")
    .argument("<text>", "the message, in quotes")
    .option("--interrupt", "abort the member's current step first")
    .addOption(jobOption())
    .action((member: string, text: string, flags: SteerFlags & { interrupt?: boolean }) =>
      steer(cli, flags, `Sent to ${member}.`, (job) => job.send(member, text, { interrupt: flags.interrupt })),
    );
}
