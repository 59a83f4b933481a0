#!/usr/bin/env node
import { CommanderError } from "commander";
import { type Cli, EXIT, reportFault } from "./cli.js";
import { buildProgram } from "./program.js";
import { outputTo } from "./terminal/output.js";

const { env, stdout, stderr } = process;
const cli: Cli = {
  env,
  out: outputTo(stdout, env),
  err: outputTo(stderr, env),
  get canAsk() {
    return stdout.isTTY === true && !env.CI && env.TERM !== "dumb" && process.stdin.isTTY === true;
  },
  program: "muster",
};

// Node would print Muster's own warnings with a process id, and advice on how to trace them.
const printers = process.listeners("warning");
process.removeAllListeners("warning").on("warning", (warning) => {
  if (warning.name === "MusterWarning") cli.err.line(`muster: ${warning.message}`);
  else for (const print of printers) print(warning);
});

try {
  const args = process.argv.slice(2);
  // Alone on a terminal, or with only a conversation's flags, the program is a conversation.
  const isChat = cli.canAsk && (args.length === 0 || /^(-c|--(?!help$|version$)\w.*)$/.test(args[0] ?? ""));
  await buildProgram(cli).parseAsync(isChat ? ["chat", ...args] : args, { from: "user" });
  await cli.out.flush();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.refused;
  else process.exitCode = reportFault(cli.err, error);
}
await Promise.allSettled([cli.out.flush(), cli.err.flush()]);
// An idle connection or a user's MCP server must not keep a finished command alive.
process.exit();
