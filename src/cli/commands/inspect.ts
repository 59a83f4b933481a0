import { type Command, Option } from "commander";
import type { JobEvent } from "../../types/event.js";
import { figuresOf } from "../../types/figures.js";
import { mapStrings } from "../../types/json.js";
import { nameKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { JOB_STATES, type JobState } from "../../types/status.js";
import type { Cli } from "../cli.js";
import { command, jobArgument, jobOption, jsonOption, turnOption } from "../command.js";
import { type ReadFlags, withJob, withMuster } from "../open.js";
import { parseCount } from "../values.js";
import { some } from "../views/figures.js";
import { patchLines } from "../views/patch.js";

export function addList(program: Command, cli: Cli): void {
  command(program, "list", "List the project's jobs, newest first", [
    "",
    '--search "paging" --status failed',
    "--all --limit 100 --json",
  ])
    .option("--search <text>", "only jobs with all these words in what was asked or answered")
    .addOption(new Option("--status <status>", "only jobs with this status").choices(JOB_STATES))
    .option("--all", "every project's jobs")
    .option("--limit <n>", "at most this many", parseCount, 50)
    .addOption(jsonOption())
    .action(async (flags: ReadFlags & { all?: boolean; limit: number; search?: string; status?: JobState }) => {
      const { all = false, limit, search, status: state } = flags;
      const found = await withMuster(cli, flags, (muster) =>
        muster.jobs({ all, limit: limit + 1, search: search?.trim() || undefined, state }),
      );
      const jobs = found.slice(0, limit);
      if (flags.json) cli.out.json(jobs, { pretty: true });
      else if (jobs.length === 0 && (search || state)) cli.out.line("No job matches.");
      else if (jobs.length === 0)
        cli.out.line(`No jobs ${all ? "yet" : "in this project"}. Start one: muster run "GOAL"`);
      else cli.out.lines((await import("../views/status.js")).listLines(jobs, all));
      if (found.length > limit) cli.err.line("There are older jobs: raise --limit to see them.");
    });
}

export function addStatus(program: Command, cli: Cli): void {
  command(program, "status", "Show a job's tasks, and what needs you", ["", "--json"])
    .addArgument(jobArgument())
    .addOption(jsonOption())
    .action(async (id: string | undefined, flags: ReadFlags) => {
      const status = await withJob(cli, flags, id, (job) => job.status());
      if (flags.json) cli.out.json(status, { pretty: true });
      else cli.out.lines((await import("../views/status.js")).statusLines(status, cli.program));
    });
}

interface LogsFlags extends ReadFlags {
  member?: string;
  follow?: boolean;
  full?: boolean;
}

export function addLogs(program: Command, cli: Cli): void {
  command(program, "logs", "Print a job's events, or one member's transcript", ["--follow", "--member api", "--json"])
    .addArgument(jobArgument())
    .option("--member <name>", "only this member, in full")
    .option("-f, --follow", "keep printing until the job ends")
    .option("--full", "cut no text short")
    .option("--json", "print one event a line")
    .action((id: string | undefined, flags: LogsFlags) =>
      withJob(cli, flags, id, async (job) => {
        const { eventLines } = await import("../views/event.js");
        const member = flags.member && named("member", (await job.status()).members, flags.member).name;
        const signal = cli.out.closed;
        try {
          for await (const event of job.events({ follow: flags.follow ? "end" : false, signal })) {
            if (member && !concerns(event, member)) continue;
            if (flags.json) cli.out.json(event);
            else cli.out.lines(eventLines(event, member || flags.full ? "full" : "steps"));
          }
        } catch (error) {
          if (!signal.aborted) throw error;
        }
      }),
    );
}

function concerns(event: JobEvent, member: string): boolean {
  if (event.type === "message.sent") return event.from === member || event.to === member;
  return "member" in event && event.member === member;
}

export function addDiff(program: Command, cli: Cli): void {
  command(program, "diff", "Show what a job changed, as a patch", ["", "--task api", "--turn last", "> job.patch"])
    .addArgument(jobArgument())
    .option("--task <name>", "only this task's changes")
    .addOption(turnOption())
    .addOption(jsonOption())
    .action(async (id: string | undefined, flags: ReadFlags & { task?: string; turn?: number | "last" }) => {
      const [diff, status] = await withJob(cli, flags, id, (job) =>
        Promise.all([job.diff({ task: flags.task, turn: flags.turn }), job.status()]),
      );
      if (flags.json) return cli.out.json(diff, { pretty: true });
      if (!cli.out.isTerminal) cli.out.raw(diff.patch);
      else cli.out.lines(diff.patch ? patchLines(diff.patch) : ["No files changed."]);
      cli.err.lines((await import("../views/status.js")).diffNotes(status, diff));
    });
}

export function addWhy(program: Command, cli: Cli): void {
  command(program, "why", "Show what a task waits for, or the evidence behind its verdict", ["api", "root --json"])
    .argument("<task>", "a task's name; the whole job is root")
    .addOption(jobOption())
    .addOption(jsonOption())
    .action(async (name: string, flags: ReadFlags & { job?: string }) => {
      const status = await withJob(cli, flags, flags.job, (job) => job.status());
      const task = named("task", status.tasks, name);
      if (flags.json) cli.out.json(task, { pretty: true });
      else cli.out.lines((await import("../views/why.js")).whyLines(status, task));
    });
}

export function addReport(program: Command, cli: Cli): void {
  command(program, "report", "Show each task's times, tokens, cost, revisions and verdict", ["", "--json"])
    .addArgument(jobArgument())
    .addOption(jsonOption())
    .action(async (id: string | undefined, flags: ReadFlags) => {
      const job = await withJob(cli, flags, id, (found) => found.status());
      const { reportLines } = await import("../views/status.js");
      if (!flags.json) return cli.out.lines(reportLines(job));
      cli.out.json({ id: job.id, status: job.status, usage: job.usage, tasks: figuresOf(job) }, { pretty: true });
    });
}

export function addExport(program: Command, cli: Cli): void {
  command(program, "export", "Print a job's status and all its events as one JSON document", ["> job.json"])
    .addArgument(jobArgument())
    .option("--json", "changes nothing: the output is always JSON")
    .action((id: string | undefined, flags: ReadFlags) =>
      withJob(cli, flags, id, async (job) => {
        const [status, redact] = await Promise.all([job.status(), redactorOf(cli)]);
        // Written piece by piece, because a long job's log may not fit one string.
        cli.out.raw('{"status":');
        cli.out.json(mapStrings(status, redact));
        cli.out.raw(',"events":[\n');
        let separator = "";
        for await (const event of job.events({ follow: false })) {
          if (event.seq > status.seq || cli.out.closed.aborted) break;
          cli.out.raw(separator);
          cli.out.json(mapStrings(event, redact));
          separator = ",";
        }
        cli.out.raw("]}\n");
      }),
    );
}

/** An export is passed on, and holds what a person typed and what earlier releases stored. */
async function redactorOf({ env }: Cli): Promise<(text: string) => string> {
  const [{ redactor }, { resolveHome }, { loadUserSettings }] = await Promise.all([
    import("../../config/environment.js"),
    import("../../config/files.js"),
    import("../../config/load-settings.js"),
  ]);
  return redactor(env, await loadUserSettings({ home: resolveHome(env), env }));
}

/** The task or member that a person means, or a refusal that lists the real ones. */
function named<T extends { name: string }>(noun: "task" | "member", list: readonly T[], name: string): T {
  const key = nameKey(name);
  const found = list.findLast((each) => nameKey(each.name) === key);
  if (found) return found;
  const names = [...new Set(list.map((each) => each.name))];
  throw new Refusal(
    `unknown_${noun}`,
    `This job has no ${noun} named "${name}". It has: ${some(names, 30) || "none"}.`,
  );
}
