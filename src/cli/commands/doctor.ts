import type { Command } from "commander";
import { type Cli, EXIT } from "../cli.js";
import { command, jsonOption } from "../command.js";
import type { ReadFlags } from "../open.js";

export function addDoctor(program: Command, cli: Cli): void {
  command(program, "doctor", "Check the model, agents, sandbox, git and store, and say how to mend them", [
    "",
    "--json",
  ])
    .addOption(jsonOption())
    .action(async (flags: ReadFlags) => {
      const { examine } = await import("../examine.js");
      const findings = await examine(cli, flags);
      if (flags.json) cli.out.json(findings, { pretty: true });
      else cli.out.lines((await import("../views/doctor.js")).doctorLines(findings));
      if (findings.some((finding) => finding.status === "problem")) process.exitCode = EXIT.failed;
    });
}
