import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command } from "../command.js";
import type { DemoFlags } from "../demo/demo.js";

export function addDemo(program: Command, cli: Cli): void {
  command(program, "demo", "Watch a team build a feature in a temp folder; needs no key", ["", "--crash"])
    .option("--crash", "kill the job's process half-way, and resume")
    .action(async (flags: DemoFlags) => {
      const { runDemo } = await import("../demo/demo.js");
      process.exitCode = await runDemo(cli, flags);
    });
}
