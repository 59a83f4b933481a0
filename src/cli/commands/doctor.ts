import type { Command } from "commander";
import { type Cli, EXIT } from "../cli.js";
import { command, jsonOption } from "../command.js";
import type { DoctorFlags } from "../doctor.js";

export function addDoctor(program: Command, cli: Cli): void {
  command(program, "doctor", "Check the model, agents, sandbox, git and store, and say how to mend them", [
    "",
    "--live --model ollama/qwen3",
    "--json",
  ])
    .option("--live", "make two small requests to the model, to try its tools, window and cache")
    .option("--model <provider/id>", "the model (default: from the settings, or the API key that is set)")
    .addOption(jsonOption())
    .action(async (flags: DoctorFlags) => {
      const { diagnose } = await import("../doctor.js");
      const findings = await diagnose(cli, flags);
      if (flags.json) cli.out.json(findings, { pretty: true });
      else cli.out.lines((await import("../views/doctor.js")).doctorLines(findings));
      if (findings.some((finding) => finding.status === "problem")) process.exitCode = EXIT.failed;
    });
}
