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
