import { readFileSync } from "node:fs";
import { Command } from "commander";
import { Refusal } from "../types/refusal.js";
import type { Cli } from "./cli.js";
import { addEval } from "./commands/eval.js";
import { addDiff, addExport, addList, addLogs, addReport, addStatus, addWhy } from "./commands/inspect.js";
import { addLogin, addToken, addUser } from "./commands/people.js";
import { addChat, addContinue, addMcp, addPr, addResume, addRun } from "./commands/run.js";
import { addServe, addWorker } from "./commands/serve.js";
import { addDemo, addDoctor, addInit, addPrune, addTrust } from "./commands/setup.js";
import {
  addApply,
  addApprove,
  addCommit,
  addDeny,
  addPick,
  addRecover,
  addRevise,
  addSend,
  addStop,
  addUndo,
} from "./commands/steer.js";
import { addAgent } from "./issues/agent.js";
import { addAutopilot } from "./issues/autopilot.js";
import { addIssue } from "./issues/issue.js";
import { addSquad } from "./issues/squad.js";

type Add = (program: Command, cli: Cli) => void;

/** In the order of `--help`. Every start loads all of these, so they import what is heavy only when they act. */
const GROUPS: Record<string, Add[]> = {
  "Run a job:": [addChat, addRun, addResume, addContinue, addMcp],
  "Look at it:": [addList, addStatus, addLogs, addDiff, addWhy, addReport, addExport],
  "Steer it:": [addSend, addApprove, addDeny, addPick, addRevise, addStop],
  "Take its result:": [addApply, addCommit, addPr, addUndo, addRecover],
  "Compare ways to work:": [addEval],
  "Hand out issues:": [addIssue, addAgent, addSquad, addAutopilot],
  "Share it:": [addServe, addWorker, addLogin, addUser, addToken],
  "Set up:": [addDemo, addInit, addDoctor, addTrust, addPrune],
};

/** These are about this host itself. Every other command also works against a server. */
const HOST_COMMANDS = ["serve", "worker", "mcp", "demo", "init", "doctor", "trust", "prune", "eval"];

export function buildProgram(cli: Cli): Command {
  const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("muster")
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (text) => cli.err.lines(text.trimEnd().split("\n")) })
    .addHelpText(
      "after",
      '\nStart here:\n  muster demo --chat\n  muster\n  muster run "add paging to the API" --check "npm test"\n  muster run --help',
    );
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program, cli);
  }
  for (const each of program.commands) if (!HOST_COMMANDS.includes(each.name())) offerServer(each, cli);
  return program.helpCommand(true);
}

const OPERATOR = "Whoever runs the server sets that.";

/** Flags that mean nothing to a server, and what to do without each. */
const HOST_FLAGS: Record<string, string> = {
  ...{ model: OPERATOR, trust: OPERATOR, backend: OPERATOR },
  runner: "Name a profile that has that runner, with --profile.",
  approve: "Answer each request with `muster approve` or `muster deny`.",
};

/** Lets a command, or each of its subcommands, work against a server. */
function offerServer(command: Command, cli: Cli): void {
  for (const child of command.commands) offerServer(child, cli);
  if (command.commands.length > 0) return;

  command
    .option("--server <url>", "use this server, with the token in MUSTER_TOKEN (default: MUSTER_SERVER)")
    .option("--project <name>", "with --server: the project, if the server has several")
    .hook("preAction", () => {
      const flags = command.opts();
      // So that the commands which a view suggests reach the same server.
      if (flags.server) cli.program &&= `MUSTER_SERVER='${flags.server.replaceAll("'", "%27")}' ${cli.program}`;
      flags.server ??= cli.env.MUSTER_SERVER;
      const unfit = Object.keys(HOST_FLAGS).find((name) => flags[name] !== undefined);
      if (flags.server && unfit) {
        throw new Refusal("bad_usage", `--${unfit} does not go with a server. ${HOST_FLAGS[unfit]}`);
      }
    });
}
