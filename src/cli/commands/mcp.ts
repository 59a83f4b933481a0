import { type Command, Option } from "commander";
import type { StartOptions } from "../../api.js";
import type { Cli } from "../cli.js";
import { command } from "../command.js";
import { projectDir } from "../open.js";
import { limitsOf, type RunningFlags } from "../running/flags.js";
import { interruptible } from "../running/interrupt.js";
import { parseCount, parseDollars, parseTokens } from "../values.js";

type McpFlags = RunningFlags & Pick<StartOptions, "runner" | "isolation" | "backend">;

export function addMcp(program: Command, cli: Cli): void {
  const choice = (flag: string, help: string, ...values: string[]): Option => new Option(flag, help).choices(values);
  command(program, "mcp", "Let your own agent or editor lead teams, as an MCP server on stdio", [
    "",
    "--runner claude --max-cost 5",
  ])
    .option("--model <provider/id>", "the members' model (default: from the settings, or the API key that is set)")
    .addOption(choice("--runner <agent>", "members are this outside agent", "claude", "codex", "opencode", "gemini"))
    .addOption(choice("--isolation <mode>", "work in the project itself, or on a branch", "shared", "worktree"))
    .addOption(choice("--backend <where>", "where members run", "auto", "in-process", "tmux", "iterm2"))
    .option("--trust", "let the project's own hooks, checks and servers run")
    .option("--no-trust", "ignore them")
    .option("--max-tokens <n>", "pause a job after this many tokens, such as 500k", parseTokens)
    .option("--max-cost <usd>", "pause a job after this many US dollars", parseDollars)
    .option("--concurrency <n>", "how many members of a job work at once (default: 8)", parseCount)
    .action(async (flags: McpFlags) => {
      const { model, trust, runner, isolation, backend = "auto" } = flags;
      const options = { dir: projectDir(flags), model, trust, env: cli.env };
      const { serveClient } = await import("../mcp/serve.js");
      await interruptible((signal) => serveClient(options, { runner, isolation, backend, ...limitsOf(flags) }, signal));
    });
}
