import type { CheckRun, SayOptions } from "../api.js";
import { attach, becomeConversation, say, setPlanning } from "../kernel/commands/conversation.js";
import { resumeJob } from "../kernel/commands/job.js";
import { tellLead } from "../kernel/commands/messages.js";
import { interruptStep } from "../kernel/commands/people.js";
import type { JobTransaction } from "../kernel/transaction.js";
import { checkedByPerson } from "../protocols/situation.js";
import { Refusal } from "../types/refusal.js";
import { tail } from "../types/text.js";
import { requireFolder } from "../workspace/files.js";
import { attachmentsOf } from "./attachments.js";
import type { Context } from "./context.js";
import { expandFollowUp, projectOf } from "./project.js";
import { runPersonsCheck } from "./trial.js";

// What a person does between and during a conversation's turns, from the terminal or through a server.

const SHOWN_OUTPUT = 4000;

/** Reads and checks all that a person's words need, and returns the command that takes them in. */
export async function draftRemark(
  context: Context,
  jobId: string,
  typed: string,
  { to, attach: files, planFirst, quiet }: SayOptions,
): Promise<(tx: JobTransaction) => Promise<void>> {
  const job = await context.kernel.query(jobId, async (tx) => tx.job);
  requireFolder(job.dir);
  const attachments = attachmentsOf(files, context.dir);
  if (quiet) return async (tx) => attach(tx, await tx.lead(), attachments);

  const project = await projectOf(context, job.dir, job.setup.trust);
  const [bytes, limit] = [Buffer.byteLength(typed), project.settings.limits.goalBytes];
  if (typed.trim() === "") throw new Refusal("empty_message", "The message is empty. Say something.");
  if (bytes > limit) {
    const advice = "Put it in a file and name its path, or raise limits.goalBytes.";
    throw new Refusal("over_limit", `The message has ${bytes} bytes, which is over the limit of ${limit}. ${advice}`);
  }
  const text = expandFollowUp(typed, project, context.env);
  const { checkMayReopen } = await context.protocolOf(job, "lead");
  const isOrdinary =
    job.setup.protocol === "team" || (job.setup.pick !== undefined && (job.setup.led || job.endedAt !== null));
  if (planFirst && !isOrdinary) throw new Refusal("not_supported", "This job's lead cannot propose a plan.");

  return async (tx) => {
    if (tx.job.endedAt !== null) {
      await checkMayReopen?.(tx);
      if (isOrdinary) await becomeConversation(tx);
    } else if (planFirst) await interruptStep(tx, await tx.lead());
    if (planFirst !== undefined && planFirst !== (tx.job.setup.planning ?? false)) await setPlanning(tx, planFirst);
    await say(tx, { typed, text, to, attachments });
    await resumeJob(tx, {}, (context.options.approve ?? "ask") !== "ask");
  };
}

/** Runs the job's checks on the person's files as they are now. The lead learns the outcome at its next step. */
export async function checkNow(context: Context, jobId: string, signal: AbortSignal): Promise<CheckRun[]> {
  const { job, root } = await context.kernel.query(jobId, async (tx) => ({ job: tx.job, root: await tx.root() }));
  if (job.endedAt === null) throw new Refusal("job_unfinished", "A turn is under way. Its checks run when it ends.");
  if (job.setup.branch && job.files !== "applied") {
    const advice = `Each turn was checked there. To check it in your checkout, first run: muster apply ${jobId}`;
    throw new Refusal("not_shared", `This job's work is on the branch ${job.setup.branch.name}. ${advice}`);
  }
  const project = await projectOf(context, job.dir, job.setup.trust);
  const own = root.assignment.checks.filter(({ by }) => by === "person").map(({ command }) => command);
  const runs: CheckRun[] = [];
  for (const command of new Set(own.length > 0 ? own : project.settings.checks)) {
    const { exitCode, output } = await runPersonsCheck(command, project, context.env, signal);
    runs.push({ command, passed: exitCode === 0, output: tail(output, SHOWN_OUTPUT) });
  }
  if (runs.length > 0) await context.kernel.command(jobId, (tx) => tellLead(tx, checkedByPerson(runs), true));
  return runs;
}
