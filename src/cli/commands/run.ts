import { constants } from "node:os";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { type Command, Option } from "commander";
import type { PublishOptions, StartOptions } from "../../api.js";
import type { readPlan as ReadPlan } from "../../config/plan.js";
import { Refusal } from "../../types/refusal.js";
import type { ChatFlags } from "../chat/open.js";
import { type Cli, interruptible } from "../cli.js";
import { command, jobArgument, jobOption } from "../command.js";
import { projectDir, withMuster } from "../open.js";
import {
  addAttemptFlags,
  addLimitFlags,
  addRunningFlags,
  addStartFlags,
  approveOption,
  attachOption,
  begin,
  limitsOf,
  type RunningFlags,
  type StartFlags,
  startOptionsOf,
  type Work,
} from "../running/work.js";
import { append, parseCount, parseDollars, parseTokens } from "../values.js";

const WATCHING = "until it ends, give each failed check, review comment or conflict a turn";

export function addChat(program: Command, cli: Cli): void {
  const chat = command(program, "chat", "Work with an agent turn by turn; muster alone does the same", [
    "",
    '--check "npm test" --plan-first',
    "--continue",
    "< turns.txt",
  ])
    .argument("[job]", "a conversation or a job to reopen: its id, or the start of it")
    .option("-c, --continue", "reopen the project's newest conversation");
  addLimitFlags(addStartFlags(chat)).action(async (id: string | undefined, given: ChatFlags) => {
    const flags = await withTrust(cli, given);
    if (flags) process.exitCode = await (await import("../chat/open.js")).runChat(cli, flags, id);
  });
}

export function addRun(program: Command, cli: Cli): void {
  const run = command(program, "run", "Start a job from a goal or a plan", [
    '"add paging to the API" --check "npm test"',
    '"fix the flaky test" --model ollama/qwen3-coder --max-time 20m',
    '"fix the parser" --check "npm test" --attempt claude --attempt codex',
    '--issue 42 --check "npm test" --pr --watch',
    "--plan plan.yaml --isolation worktree --detach",
    "- --approve none --json < goal.md",
  ])
    .argument("[goal]", "what to do, in quotes, or - to read it from standard input")
    .option("--plan <file>", "start at once from this YAML or JSON plan")
    .option("--issue <number|url>", "take the goal from this issue on the forge; a pull request closes it")
    .option("--pr", "work on a branch, then push it and open a pull request")
    .option("--watch", `open a pull request, and ${WATCHING}`);

  addRunningFlags(addAttemptFlags(addStartFlags(run))).action(
    async (
      given: string | undefined,
      flags: StartFlags & { plan?: string; issue?: string; pr?: boolean; watch?: boolean },
    ) => {
      const goal = given === "-" ? await text(process.stdin) : given;
      if (goal === undefined ? (flags.plan ?? flags.issue) === undefined : !goal.trim()) {
        throw new Refusal("no_goal", 'Say what to do: muster run "GOAL", or muster run --plan FILE.');
      }
      const file = flags.plan === undefined ? undefined : await planAt(resolve(flags.plan), cli);
      const { issue, pr: pullRequest, watch } = flags;
      const options = { goal, plan: file?.plan, issue, pullRequest, watch, ...startOptionsOf(flags) };
      try {
        await launch(cli, flags, { kind: "start", options });
      } catch (error) {
        if (!(file && error instanceof Refusal && error.place)) throw error;
        throw new Refusal(error.code, `${file.locate(error.place)}: ${error.message}`);
      }
    },
  );
}

export async function planAt(path: string, { env }: Cli): ReturnType<typeof ReadPlan> {
  const [{ readPlan }, { resolveHome }, { loadUserSettings }] = await Promise.all([
    import("../../config/plan.js"),
    import("../../config/files.js"),
    import("../../config/load-settings.js"),
  ]);
  const { limits } = await loadUserSettings({ home: resolveHome(env), env });
  return readPlan(path, limits);
}

export function addResume(program: Command, cli: Cli): void {
  const resume = command(program, "resume", "Go on with a job that was paused, parked or killed", [
    "",
    "--max-cost 10",
    "--model openai/gpt-6.1-sol",
    "--approve all --detach",
  ])
    .addArgument(jobArgument())
    .option("--model <provider/id>", "go on with this model")
    .option("--now", "try at once, although the provider asked for a wait");
  addRunningFlags(resume).action((job: string | undefined, flags: RunningFlags & { now?: boolean }) =>
    launch(cli, flags, { kind: "resume", job, options: { ...limitsOf(flags), model: flags.model, now: flags.now } }),
  );
}

export function addContinue(program: Command, cli: Cli): void {
  const more = command(program, "continue", "Give a finished job more work, with the same lead and team", [
    '"now document the new parameters"',
  ])
    .argument("<text>", "what to do next, or - to read it from standard input")
    .addOption(jobOption())
    .option("--model <provider/id>", "go on with this model")
    .option("--check <command>", "one more command that must pass before the job is done (repeatable)", append)
    .addOption(attachOption());
  addRunningFlags(more).action(async (given: string, flags: StartFlags & { job?: string }) => {
    const work = given === "-" ? await text(process.stdin) : given;
    if (!work.trim()) throw new Refusal("no_goal", 'Say what to do next: muster continue "TEXT".');
    const options = { ...limitsOf(flags), model: flags.model, checks: flags.check, attach: flags.attach };
    await launch(cli, flags, { kind: "continue", job: flags.job, text: work, options });
  });
}

export function addPr(program: Command, cli: Cli): void {
  command(program, "pr", "Push a job's work, and open or update its pull request", [
    "",
    "JOB --watch",
    "--base release",
  ])
    .addArgument(jobArgument())
    .option("--watch", WATCHING)
    .option("--base <branch>", "the branch to merge into (default: the one that the job started from)")
    .addOption(approveOption())
    .option("--detach", "leave it running in the background")
    .option("--json", "print one event a line")
    .action((job: string | undefined, flags: RunningFlags & PublishOptions) =>
      launch(cli, flags, { kind: "publish", job, options: { watch: flags.watch ?? false, base: flags.base } }),
    );
}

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

/** The flags with a person's answer about the project's files, or `null` if they pressed Ctrl-C instead. */
async function withTrust<Flags extends RunningFlags>(cli: Cli, flags: Flags): Promise<Flags | null> {
  if (flags.trust !== undefined || !cli.canAsk || flags.json || flags.server) return flags;
  const answer = await (await import("../running/onboarding.js")).askForTrust(cli, flags);
  if (answer !== "interrupted") return answer === "declined" ? { ...flags, trust: false } : flags;
  process.exitCode = 128 + constants.signals.SIGINT;
  return null;
}

/** What `run`, `resume` and `continue` share: settle trust, run here or in the background, and set the exit code. */
async function launch(cli: Cli, given: RunningFlags, work: Work): Promise<void> {
  const flags = await withTrust(cli, given);
  if (!flags) return;

  if (flags.detach && flags.server) {
    const { id } = await withMuster(cli, flags, async (muster) => (await begin(muster, work)).job);
    return flags.json ? cli.out.json({ id }) : cli.out.line(`Job ${id} runs on the server.`);
  }
  try {
    const run = flags.detach
      ? (await import("../running/detach.js")).runDetached
      : (await import("../running/foreground.js")).runInForeground;
    process.exitCode = await run(cli, flags, work);
  } catch (error) {
    // A server's caller has neither of these ways out.
    if (!(error instanceof Refusal) || flags.server) throw error;
    if (error.code === "untrusted") {
      throw new Refusal(error.code, `${error.message}\nOr answer for one job, with --trust or --no-trust.`);
    }
    if (error.code !== "no_model") throw error;
    const { offerAgents } = await import("../running/onboarding.js");
    throw offerAgents(error, cli.env);
  }
}
