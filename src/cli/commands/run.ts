import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { type Command, Option } from "commander";
import type { StartOptions } from "../../api.js";
import type { readPlan as ReadPlan } from "../../config/plan.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { command } from "../command.js";
import { addRunningFlags, limitsOf, type RunningFlags } from "../running/flags.js";
import { launch } from "../running/launch.js";
import { append } from "../values.js";

interface RunFlags
  extends RunningFlags,
    Pick<StartOptions, "solo" | "readOnly" | "profile" | "runner" | "isolation" | "backend"> {
  plan?: string;
  check?: string[];
}

export function addRun(program: Command, cli: Cli): void {
  const run = command(program, "run", "Start a job from a goal or a plan", [
    '"add paging to the API" --check "npm test"',
    '"fix the flaky test" --model ollama/qwen3-coder --max-time 20m',
    "--plan plan.yaml --isolation worktree --detach",
    "- --approve none --json < goal.md",
  ])
    .argument("[goal]", "what to do, in quotes, or - to read it from standard input")
    .option("--plan <file>", "start at once from this YAML or JSON plan")
    .option("--check <command>", "a command that must pass before the job is done (repeatable)", append)
    .option("--model <provider/id>", "the model (default: from the settings, or the API key that is set)")
    .addOption(
      new Option("--runner <agent>", "use an outside agent").choices(["claude", "codex", "opencode", "gemini"]),
    )
    .option("--solo", "one agent, whose requests leave out the tools for delegation")
    .option("--read-only", "change nothing, and answer in words")
    .option("--profile <name>", "the lead's profile")
    .addOption(
      new Option("--isolation <mode>", "work in the project itself, or on a branch").choices(["shared", "worktree"]),
    )
    .addOption(new Option("--backend <where>", "where members run").choices(["auto", "in-process", "tmux", "iterm2"]));

  addRunningFlags(run).action(async (given: string | undefined, flags: RunFlags) => {
    const goal = given === "-" ? await text(process.stdin) : given;
    if (goal === undefined ? flags.plan === undefined : !goal.trim()) {
      throw new Refusal("no_goal", 'Say what to do: muster run "GOAL", or muster run --plan FILE.');
    }
    const file = flags.plan === undefined ? undefined : await planAt(resolve(flags.plan), cli);
    const { check: checks, solo, readOnly, profile, runner, isolation } = flags;
    const backend = flags.backend ?? (flags.server || flags.detach ? undefined : "auto");
    const options = {
      goal,
      plan: file?.plan,
      checks,
      solo,
      readOnly,
      profile,
      runner,
      isolation,
      backend,
      ...limitsOf(flags),
    };
    try {
      await launch(cli, flags, { kind: "start", options });
    } catch (error) {
      if (!(file && error instanceof Refusal && error.place)) throw error;
      throw new Refusal(error.code, `${file.locate(error.place)}: ${error.message}`);
    }
  });
}

async function planAt(path: string, { env }: Cli): ReturnType<typeof ReadPlan> {
  const [{ readPlan }, { resolveHome }, { loadUserSettings }] = await Promise.all([
    import("../../config/plan.js"),
    import("../../config/files.js"),
    import("../../config/load-settings.js"),
  ]);
  const { limits } = await loadUserSettings({ home: resolveHome(env), env });
  return readPlan(path, limits);
}
