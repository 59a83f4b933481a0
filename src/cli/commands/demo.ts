import { type Command, Option } from "commander";
import type { Cli } from "../cli.js";
import { command } from "../command.js";
import type { DemoFlags } from "../demo/demo.js";

export function addDemo(program: Command, cli: Cli): void {
  command(program, "demo", "Watch a team build a feature in a temp folder; needs no key", ["", "--crash", "--web"])
    .option("--crash", "kill the job's process half-way, and resume")
    .addOption(new Option("--web", "show it in the web app, with an approval and a squad").conflicts("crash"))
    .action(async (flags: DemoFlags) => {
      if (flags.web) return (await import("../demo/web-demo.js")).runWebDemo(cli, flags);
      const { runDemo } = await import("../demo/demo.js");
      process.exitCode = await runDemo(cli, flags);
    });
}
