import type { Command } from "commander";
import type { Job } from "../../api.js";
import { isFinished } from "../../types/task.js";
import type { Cli } from "../cli.js";
import { command, jobArgument, jobOption, turnOption } from "../command.js";
import { type OpenFlags, withJob } from "../open.js";
import { count } from "../views/figures.js";
import { commitLines } from "../views/pull-request.js";

export function addSend(program: Command, cli: Cli): void {
  command(program, "send", "Message a member, or answer the lead's question", [
    'lead "use the v2 endpoint"',
    'api "stop, that table is shared" --interrupt',
  ])
    .argument("<member>", "a member's name")
    .argument("<text>", "the message, in quotes")
    .option("--interrupt", "abort the member's current step first")
    .addOption(jobOption())
    .action((member: string, text: string, flags: SteerFlags & { interrupt?: boolean }) =>
      steer(cli, flags, `Sent to ${member}.`, (job) => job.send(member, text, { interrupt: flags.interrupt })),
    );
}

export function addApprove(program: Command, cli: Cli): void {
  command(program, "approve", "Allow a call that a member has asked for", ["ID", "ID --always"])
    .argument("<id>", "the approval, as muster status shows it")
    .option("--always", "also allow calls like it for the rest of the job")
    .addOption(jobOption())
    .action((id: string, flags: SteerFlags & { always?: boolean }) =>
      steer(cli, flags, "Approved.", (job) => job.approve(id, { always: flags.always })),
    );
}

export function addDeny(program: Command, cli: Cli): void {
  command(program, "deny", "Refuse a call that a member has asked for", ['ID "use the copy in vendor/"'])
    .argument("<id>", "the approval, as muster status shows it")
    .argument("[reason]", "what the member is told, in quotes")
    .addOption(jobOption())
    .action((id: string, reason: string | undefined, flags: SteerFlags) =>
      steer(cli, flags, "Denied.", (job) => job.deny(id, reason)),
    );
}

export function addPick(program: Command, cli: Cli): void {
  command(program, "pick", "Choose the attempt that becomes a job's result", ["attempt-2"])
    .argument("<attempt>", "an attempt that has passed, as muster status shows it")
    .addOption(jobOption())
    .action(async (given: string, flags: SteerFlags) => {
      const id = await withJob(cli, flags, flags.job, async (job) => {
        await job.pick(/^\d+$/.test(given) ? `attempt-${given}` : given);
        return job.id;
      });
      // All that is left of the job is to land the attempt, so nobody should have to resume it for that.
      const { runInForeground } = await import("../running/foreground.js");
      process.exitCode = await runInForeground(cli, flags, { kind: "resume", job: id, options: {} });
    });
}

export function addRevise(program: Command, cli: Cli): void {
  command(program, "revise", "Reopen a task; what was built on it runs again", ['schema "ids must be strings"'])
    .argument("<task>", "a completed or failed task")
    .argument("<text>", "what to change, in quotes")
    .addOption(jobOption())
    .action((task: string, text: string, flags: SteerFlags) =>
      steer(cli, flags, `Reopened ${task}.`, (job) => job.revise(task, text)),
    );
}

export function addStop(program: Command, cli: Cli): void {
  command(program, "stop", "Cancel a job, or one task and what depends on it", ["", "--task docs"])
    .addArgument(jobArgument())
    .option("--task <name>", "only this task")
    .action((id: string | undefined, flags: OpenFlags & { task?: string }) =>
      withJob(cli, flags, id, async (job) => {
        const { task } = flags;
        const { status, publishing } = await job.status();
        if (isFinished(status) && publishing && task === undefined) {
          await job.stop();
          return cli.out.line(`Muster does no more for the pull request of job ${job.id}.`);
        }
        if (isFinished(status)) return cli.out.line(`Job ${job.id} has already ended as ${status}.`);
        await job.stop({ task });
        cli.out.line(
          task === undefined ? `Cancelled job ${job.id}.` : `Cancelled ${task}, and whatever depends on it.`,
        );
      }),
    );
}

export function addApply(program: Command, cli: Cli): void {
  command(program, "apply", "Bring a worktree job's changes into your checkout", ["", "JOB"])
    .addArgument(jobArgument())
    .action(async (id: string | undefined, flags: OpenFlags) => {
      const paths = await withJob(cli, flags, id, (job) => job.apply());
      const heading = paths.length > 0 ? `Applied the changes to ${count(paths.length, "file")}:` : "Nothing to apply.";
      cli.out.lines([heading, ...paths.map((path) => `  ${path}`)]);
    });
}

export function addCommit(program: Command, cli: Cli): void {
  command(program, "commit", "Commit a job's changes, and nothing else that you have changed", ["", "JOB"])
    .addArgument(jobArgument())
    .action(async (id: string | undefined, flags: OpenFlags) => {
      cli.out.lines(commitLines(await withJob(cli, flags, id, (job) => job.commit())));
    });
}

export function addUndo(program: Command, cli: Cli): void {
  command(program, "undo", "Take back a finished job's changes to your files", ["", "JOB", "--turn last", "--redo"])
    .addArgument(jobArgument())
    .addOption(turnOption())
    .option("--redo", "put back what the last undo or apply replaced")
    .option("--force", "also replace files whose later changes do not merge; they are saved first")
    .action(async (id: string | undefined, flags: OpenFlags & Parameters<Job["undo"]>[0] & object) => {
      const { redo, force, turn } = flags;
      const [jobId, paths] = await withJob(
        cli,
        flags,
        id,
        async (job) => [job.id, await job.undo({ redo, force, turn })] as const,
      );
      if (paths.length === 0) return cli.out.line(`Nothing to ${redo ? "redo" : "undo"}.`);
      cli.out.lines([
        `${redo ? "Put back" : "Restored"} ${count(paths.length, "file")}:`,
        ...paths.map((path) => `  ${path}`),
        ...(redo ? [] : [`To take this back: ${cli.program} undo ${jobId} --redo`]),
      ]);
    });
}

export function addRecover(program: Command, cli: Cli): void {
  command(program, "recover", "Copy out every version of a file that a job or its undo replaced", ["", "JOB"])
    .addArgument(jobArgument())
    .action(async (id: string | undefined, flags: OpenFlags) => {
      const paths = await withJob(cli, flags, id, (job) => job.recover());
      if (paths.length === 0) return cli.out.line("This job has replaced none of your files.");
      cli.out.lines([
        "Your files are as they were. The earlier versions are here, the oldest under 1:",
        ...paths.map((path) => `  ${path}`),
      ]);
    });
}

export interface SteerFlags extends OpenFlags {
  job?: string;
}

/** Sends a job one command and confirms it. No work runs in this process, so it also says how to go on. */
async function steer(cli: Cli, flags: SteerFlags, done: string, act: (job: Job) => Promise<void>): Promise<void> {
  const { id, status } = await withJob(cli, flags, flags.job, async (job) => {
    await act(job);
    return job.status();
  });
  cli.out.line(
    isFinished(status) || flags.server
      ? done
      : `${done} Unless the job is running, go on with: ${cli.program} resume ${id}`,
  );
}
