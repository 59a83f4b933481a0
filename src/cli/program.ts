import { readFileSync } from "node:fs";
import { Command } from "commander";
import type { Cli } from "./cli.js";
import { addApply } from "./commands/apply.js";
import { addApprove } from "./commands/approve.js";
import { addContinue } from "./commands/continue.js";
import { addDemo } from "./commands/demo.js";
import { addDeny } from "./commands/deny.js";
import { addDiff } from "./commands/diff.js";
import { addDoctor } from "./commands/doctor.js";
import { addExport } from "./commands/export.js";
import { addList } from "./commands/list.js";
import { addLogin } from "./commands/login.js";
import { addLogs } from "./commands/logs.js";
import { addMcp } from "./commands/mcp.js";
import { addPrune } from "./commands/prune.js";
import { addReport } from "./commands/report.js";
import { addResume } from "./commands/resume.js";
import { addRevise } from "./commands/revise.js";
import { addRun } from "./commands/run.js";
import { addSend } from "./commands/send.js";
import { addServe } from "./commands/serve.js";
import { addStatus } from "./commands/status.js";
import { addStop } from "./commands/stop.js";
import { addToken } from "./commands/token.js";
import { addTrust } from "./commands/trust.js";
import { addUndo } from "./commands/undo.js";
import { addUser } from "./commands/user.js";
import { addWhy } from "./commands/why.js";
import { addWorker } from "./commands/worker.js";
import { SQUAD_COMMANDS } from "./issues/commands.js";
import { offerServer } from "./remote/flags.js";

type Add = (program: Command, cli: Cli) => void;

/** In the order of `--help`. Every start loads all of these, so they import what is heavy only when they act. */
const GROUPS: Record<string, Add[]> = {
  "Run a job:": [addRun, addResume, addContinue, addMcp],
  "Look at it:": [addList, addStatus, addLogs, addDiff, addWhy, addReport, addExport],
  "Steer it:": [addSend, addApprove, addDeny, addRevise, addStop],
  "Take its result:": [addApply, addUndo],
  "Hand out issues:": SQUAD_COMMANDS,
  "Share it:": [addServe, addWorker, addLogin, addUser, addToken],
  "Set up:": [addDemo, addDoctor, addTrust, addPrune],
};

/** These are about this host itself. Every other command also works against a server. */
const HOST_COMMANDS = ["serve", "worker", "mcp", "demo", "doctor", "trust", "prune"];

export function buildProgram(cli: Cli): Command {
  const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("muster")
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (text) => cli.err.lines(text.trimEnd().split("\n")) })
    .addHelpText(
      "after",
      '\nStart here:\n  muster demo\n  muster run "add paging to the API" --check "npm test"\n  muster run --help',
    );
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program, cli);
  }
  for (const each of program.commands) if (!HOST_COMMANDS.includes(each.name())) offerServer(each, cli);
  return program.helpCommand(true);
}
