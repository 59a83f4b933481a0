import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { command, jsonOption } from "../command.js";
import type { MineFlags, RunFlags } from "../eval/actions.js";
import { append, parseCount, parseDollars, parseDuration } from "../values.js";

const TIMEOUT = "how long the test command may take, such as 2m (default: the suite's, or that of any command)";

export function addEval(program: Command, cli: Cli): void {
  const actions = (): Promise<typeof import("../eval/actions.js")> => import("../eval/actions.js");
  const group = program
    .command("eval")
    .description("Measure models, agents and teams on your repository's own history");

  command(group, "mine", "Make a suite of cases from commits that changed both code and tests", [
    '--test "npm test" --out ../suite.yaml',
    '--test ".venv/bin/pytest {tests}" --limit 50 --timeout 2m --out ../suite.yaml',
  ])
    .requiredOption("--test <command>", "runs the tests; {tests} stands for a case's test files")
    .requiredOption("--out <suite>", "the suite's file; if it exists, cases are added to it")
    .option("--limit <n>", "stop once the suite has this many cases", parseCount, 20)
    .option("--commits <n>", "look through this many commits, newest first", parseCount, 1000)
    .option("--timeout <duration>", TIMEOUT, parseDuration)
    .option("--trust", "let the project's own worktree.setup run, this once")
    .addOption(jsonOption())
    .action(async (flags: MineFlags) => {
      process.exitCode = await (await actions()).mineSuite(cli, flags);
    });

  command(group, "run", "Run every case of a suite under each configuration, and compare them", [
    '../suite.yaml --config "solo=--solo" --config "team=" --repeat 3 --max-cost 20',
    '../suite.yaml --config "claude=--runner claude --approve all" --html report.html',
  ])
    .argument("<suite>", "a YAML file of cases")
    .option(
      "--config <name=flags>",
      "a name, and any flags of `muster run` (repeatable; default: your settings)",
      append,
    )
    .option("--repeat <n>", "run each case this many times under each configuration", parseCount, 1)
    .option("--parallel <n>", "how many jobs run at once", parseCount, 1)
    .option("--max-cost <usd>", "stop once all the jobs together have cost this many US dollars", parseDollars)
    .option("--timeout <duration>", TIMEOUT, parseDuration)
    .option("--label <text>", "start afresh, and keep these runs apart from those under another label")
    .option("--html <file>", "where to write the report's page (default: in Muster's home)")
    .option("--trust", "let the project's own hooks, checks and servers run, this once")
    .option("--no-trust", "ignore them, this once")
    .option("--json", "print one line of progress for each run, and then the report")
    .action(async (suite: string, flags: RunFlags) => {
      const run = program.commands.find((each) => each.name() === "run") as Command;
      process.exitCode = await (await actions()).runSuite(cli, suite, flags, run.options);
    });
}
