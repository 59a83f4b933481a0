import { type Command, Option } from "commander";
import { type Cli, EXIT, interruptible } from "../cli.js";
import { bareCommand, command, jsonOption } from "../command.js";
import type { DemoFlags } from "../demo/demo.js";
import type { DoctorFlags } from "../doctor.js";
import { type OpenFlags, projectDir } from "../open.js";
import { parseDuration } from "../values.js";
import { count } from "../views/figures.js";

export function addDemo(program: Command, cli: Cli): void {
  command(program, "demo", "Watch a team build a feature in a temp folder; needs no key", [
    "--chat",
    "",
    "--crash",
    "--web",
  ])
    .addOption(
      new Option("--chat", "hold a conversation instead, with a check, an undo and a team").conflicts(["crash", "web"]),
    )
    .option("--crash", "kill the job's process half-way, and resume")
    .addOption(new Option("--web", "show it in the web app, with an approval and a squad").conflicts("crash"))
    .action(async (flags: DemoFlags) => {
      if (flags.web) return (await import("../demo/web-demo.js")).runWebDemo(cli, flags);
      const run = flags.chat
        ? (await import("../demo/chat-demo.js")).runChatDemo
        : (await import("../demo/demo.js")).runDemo;
      process.exitCode = await run(cli, flags);
    });
}

export function addInit(program: Command, cli: Cli): void {
  command(program, "init", "Find the project's checks, run them, and write those that pass to muster.yaml", [
    "",
    "--dir packages/api",
  ]).action(async (flags: OpenFlags) => {
    const { runInit } = await import("../init/init.js");
    process.exitCode = await interruptible((signal) =>
      runInit(cli, flags, signal).catch((error) => {
        if (signal.aborted) return signal.reason;
        throw error;
      }),
    );
  });
}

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

export function addTrust(program: Command, cli: Cli): void {
  command(program, "trust", "Let the project's own files run commands and loosen rules", ["", "--revoke"])
    .option("--revoke", "take the trust back")
    .action(async (flags: OpenFlags & { revoke?: boolean }) => {
      const { resolveHome } = await import("../../config/files.js");
      const { revokeTrust, trustProject } = await import("../../config/project.js");
      const place = { dir: projectDir(flags), home: resolveHome(cli.env), env: cli.env };
      if (flags.revoke) {
        await revokeTrust(place);
        return cli.out.line(`Nothing in ${place.dir} is trusted now.`);
      }
      const parts = await trustProject(place);
      if (parts.length === 0) return cli.out.line(`Nothing in ${place.dir} needs trust.`);
      cli.out.lines([`Trusted in ${place.dir}, until they change:`, ...parts.map((part) => `  ${part}`)]);
    });
}

interface PruneFlags {
  olderThan?: number;
  dryRun?: boolean;
  json?: boolean;
}

export function addPrune(program: Command, cli: Cli): void {
  bareCommand(program, "prune", "Remove old finished jobs of every project; their branches stay", [
    "--dry-run",
    "--older-than 7d",
  ])
    .option("--older-than <duration>", "how long ago a job must have ended (default: 30d)", parseDuration)
    .option("--dry-run", "only say what would go")
    .addOption(jsonOption())
    .action(async ({ olderThan = parseDuration("30d"), dryRun = false, json }: PruneFlags) => {
      const { prune } = await import("../../server/prune.js");
      const pruned = await prune({ env: cli.env, olderThanMs: olderThan, dryRun });
      if (json) return cli.out.json(pruned, { pretty: true });
      cli.out.lines([
        `${dryRun ? "Would remove" : "Removed"} ${count(pruned.jobs.length, "job")}.`,
        ...pruned.keptFolders.map((folder) => `${folder} stays: a worktree there still holds work.`),
      ]);
    });
}
