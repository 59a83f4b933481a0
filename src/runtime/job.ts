import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { LiveJob, ResumeOptions } from "../api.js";
import { attach, compactSoon, interruptTurn } from "../kernel/commands/conversation.js";
import { addChecks, reopenJob, resumeJob, retryNow, switchModel } from "../kernel/commands/job.js";
import { checkMessage } from "../kernel/commands/messages.js";
import {
  chooseAsPerson,
  decideAsPerson,
  reviseAsPerson,
  sendAsPerson,
  stopAsPerson,
} from "../kernel/commands/people.js";
import { eventsAfter } from "../kernel/queries/log.js";
import { jobStatus } from "../kernel/queries/status.js";
import { checkLimits } from "../kernel/rules/limits.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { JobRow } from "../store/schema.js";
import type { JobEvent } from "../types/event.js";
import { ROOT } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { isAtRest, type JobStatus } from "../types/status.js";
import { isFinished } from "../types/task.js";
import { requireFolder } from "../workspace/files.js";
import { jobFolder } from "../workspace/paths.js";
import type { Context } from "./context.js";
import type { Host } from "./host.js";
import { askAgain, pullRequestOfJob, readPullRequest, statusOfPullRequest } from "./pull-requests.js";

/** How long `stop` waits for runs in other processes to end. The job is cancelled either way. */
const STOPPING_MS = 10_000;

export function jobOf(host: Host, id: string): LiveJob {
  const { kernel } = host;
  const command = (work: (tx: JobTransaction) => Promise<void>): Promise<void> => kernel.command(id, work);
  const changes = (): Promise<typeof import("./changes.js")> => import("./changes.js");
  const undoing = (): Promise<typeof import("./undo.js")> => import("./undo.js");
  const conversing = (): Promise<typeof import("./conversation.js")> => import("./conversation.js");
  const conclude = (): Promise<void> => bringToEnd(host, id);
  /** A revision has given an ended job more work, and nothing runs it yet. */
  let isReopened = false;
  const isOver = (): Promise<boolean> => kernel.query(id, async (tx) => isFinished((await tx.root()).status));

  async function status(): Promise<JobStatus> {
    const folder = jobFolder(host.home, id);
    return kernel.query(id, async (tx) => ({
      ...(await jobStatus(tx, host.isGone)),
      ...(await pullRequestOfJob(tx)),
      folder,
    }));
  }

  /** Whoever runs a job also sees to its pull request, if that is to be opened or watched. */
  async function goOnPublishing(): Promise<void> {
    if (await kernel.command(id, (tx) => askAgain(tx))) (await host.forge()).attach(id);
  }

  async function checkMayReopen(tx: JobTransaction): Promise<void> {
    if (tx.job.endedAt !== null) await (await host.protocolOf(tx.job, "lead")).checkMayReopen?.(tx);
  }

  /** Refuses at once what would stop the first run. */
  async function checkProject(model: string | undefined): Promise<void> {
    const { job, lead } = await kernel.query(id, async (tx) => ({ job: tx.job, lead: await tx.lead() }));
    requireFolder(job.dir);
    const { settings } = await (await import("./project.js")).projectOf(host, job.dir, job.setup.trust);
    if (model === undefined || lead.profile.runner !== "model") return;
    (await import("../runners/model/model-name.js")).checkModel(model, settings, host.env);
  }

  /** A follow-up such as `/review` stands for that command's prompt. */
  async function expanded(text: string): Promise<string> {
    if (!/^\s*\//.test(text)) return text;
    const job = await kernel.query(id, async (tx) => tx.job);
    requireFolder(job.dir);
    const { expandFollowUp, projectOf } = await import("./project.js");
    return expandFollowUp(text, await projectOf(host, job.dir, job.setup.trust), host.env);
  }

  async function run(given: ResumeOptions, first: (tx: JobTransaction) => Promise<void>): Promise<void> {
    const limits = checkLimits(given);
    // A caller may pass on the options of `openMuster`, whose model can be an object.
    const model = typeof given.model === "string" ? given.model : undefined;
    await checkProject(model);
    const { checkOwnsBudget } = await host.protocolOf(await kernel.query(id, async ({ job }) => job), "lead");
    await command(async (tx) => {
      await first(tx);
      await checkOwnsBudget?.(tx, limits);
      if (model !== undefined) await switchModel(tx, model);
      if (given.now) await retryNow(tx);
      await resumeJob(tx, limits, (host.options.approve ?? "ask") !== "ask");
    });
    isReopened = false;
    await (await host.scheduler()).attach(id);
    await goOnPublishing();
  }

  return {
    id,
    status,
    events: (options) => followEvents(host, id, options),
    async result() {
      if (isReopened && !(await isOver())) await run({}, async () => {});
      for await (const _ of changesOf(host, id, ({ endedAt, paused }) => endedAt !== null || paused !== null)) {
        if (await kernel.query(id, async (tx) => tx.job.paused !== null || hasSettled(tx))) break;
      }
      return status();
    },
    resume: async (limits = {}) => ((await isOver()) ? conclude().then(goOnPublishing) : run(limits, async () => {})),
    async continue(typed, limits = {}) {
      await conclude();
      const text = await expanded(typed);
      const files = limits.attach ? (await import("./attachments.js")).attachmentsOf(limits.attach, host.dir) : [];
      await run(limits, async (tx) => {
        await checkMayReopen(tx);
        checkMessage(tx, typed);
        await reopenJob(tx, text, "lead", typed);
        await attach(tx, await tx.lead(), files);
        await addChecks(tx, limits.checks ?? []);
      });
    },
    async send(member, text, options) {
      await command(async (tx) => {
        await checkMayReopen(tx);
        await sendAsPerson(tx, member, text, options?.interrupt);
      });
    },
    async revise(task, instructions) {
      await conclude();
      await command(async (tx) => {
        await checkMayReopen(tx);
        const hadEnded = tx.job.endedAt !== null;
        await reviseAsPerson(tx, task, instructions);
        isReopened ||= hadEnded;
      });
    },
    approve: (code, options) => command((tx) => decideAsPerson(tx, code, "approved", { always: options?.always })),
    deny: (code, reason) => command((tx) => decideAsPerson(tx, code, "denied", { answer: reason })),
    pick: (attempt) => command((tx) => chooseAsPerson(tx, attempt)),
    async stop(options) {
      await command(async (tx) => {
        await stopAsPerson(tx, options?.task);
        if ((options?.task ?? ROOT) === ROOT) await askAgain(tx, { wanted: false, watch: false });
      });
      await conclude();
    },
    diff: async (options) => (await changes()).diffOf(host, id, options),
    async undo(options) {
      await conclude();
      return (await undoing()).undo(host, id, options);
    },
    async apply() {
      await conclude();
      return (await undoing()).apply(host, id);
    },
    async commit() {
      await conclude();
      return (await host.forge()).commit(id);
    },
    async publish(options = {}) {
      await conclude();
      await command(await (await host.forge()).draftRequest(id, options));
      await (await host.scheduler()).attach(id);
      (await host.forge()).attach(id);
    },
    recover: async () => (await undoing()).recover(host, id),

    follow: (after, signal) => followEvents(host, id, { after, signal, follow: "always" }),
    async say(text, options = {}) {
      const take = await (await conversing()).draftRemark(host, id, text, options);
      await betweenTurns(host, id, () => command(take));
      if (!options.quiet) await (await host.scheduler()).attach(id);
    },
    interrupt: () => command(interruptTurn),
    async adjust({ model, checks = [], compact }) {
      await checkProject(model);
      await command(async (tx) => {
        if (model !== undefined) await switchModel(tx, model);
        if (compact) await compactSoon(tx);
        await addChecks(tx, checks);
      });
    },
    check: async (signal) => (await conversing()).checkNow(host, id, signal),
    watch(listener, signal) {
      if (!signal.aborted) signal.addEventListener("abort", host.fragments.listen(id, listener));
    },
    leave: async () => (await import("./background/ending.js")).leaveConversation(host, id),
  };
}

/** Waits for a job whose root task has finished to end. One whose last process has died is brought to its end here. */
async function bringToEnd(host: Host, id: string): Promise<void> {
  const isEnding = await host.kernel.query(
    id,
    async (tx) => tx.job.endedAt === null && isFinished((await tx.root()).status),
  );
  if (!isEnding) return;
  await (await host.scheduler()).attach(id);
  const patience = AbortSignal.timeout(STOPPING_MS);
  await until(host, id, (job) => job.endedAt !== null, patience).catch((error) => {
    if (!patience.aborted) throw error;
  });
}

/** Runs a command that cannot be taken while a turn is being closed, and if it meets that, again once it is over. */
export function betweenTurns<T>(host: Host, id: string, command: () => Promise<T>): Promise<T> {
  return command().catch(async (error) => {
    if (!(error instanceof Refusal && error.code === "job_ending")) throw error;
    await bringToEnd(host, id);
    return command();
  });
}

// Following a job as it changes, in this process or in another.

/** Nothing else runs while a page is read and handed on. */
const PAGE = 200;
/** A follower reads at most this often, so that it costs a busy job little. */
const GAP_MS = 10;
/** Hints may be lost, so a follower also looks by itself. */
const POLL_MS = 1000;

type Matters = (job: Readonly<JobRow>) => boolean;

/** Yields at once, and then whenever the job may have changed in a way that `matters`. */
async function* changesOf(
  context: Context,
  jobId: string,
  matters: Matters,
  signal?: AbortSignal,
): AsyncGenerator<void> {
  const { kernel, closed } = context;
  let wake = (): void => {};
  const alert = (): void => wake();
  const poll = setInterval(alert, POLL_MS);
  const stops = [
    kernel.onCommit(({ job }) => job.id === jobId && matters(job) && alert()),
    kernel.store.listen((id = jobId) => id === jobId && alert()),
  ];
  for (const each of [signal, closed]) each?.addEventListener("abort", alert);
  try {
    for (;;) {
      for (const each of [signal, closed]) each?.throwIfAborted();
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      yield;
      await woken;
    }
  } finally {
    clearInterval(poll);
    for (const stop of stops) stop();
    for (const each of [signal, closed]) each?.removeEventListener("abort", alert);
  }
}

export async function* followEvents(
  context: Context,
  jobId: string,
  options: { after?: number; follow?: boolean | "end" | "always"; signal?: AbortSignal } = {},
): AsyncGenerator<JobEvent> {
  const { follow = true, signal } = options;
  let { after = 0 } = options;
  for await (const _ of changesOf(context, jobId, () => true, signal)) {
    for (let more = true; more; ) {
      signal?.throwIfAborted();
      const { job, page, isOver } = await context.kernel.query(jobId, async (tx) => ({
        job: tx.job,
        isOver: follow !== "always" && (await hasSettled(tx)),
        page: tx.job.seq > after ? await eventsAfter(tx, after, PAGE) : [],
      }));
      yield* page;
      after = page.at(-1)?.seq ?? after;
      more = after < job.seq;
      if (!more && follow !== "always" && (!follow || isOver || (follow === true && job.paused))) return;
      // SQLite answers at once, so a long replay would never let a request, a timer or a signal in.
      if (more) await nextTurn();
    }
    await sleep(GAP_MS);
  }
}

/** Whether a job has ended, and has no push or watch to come. */
async function hasSettled(tx: JobTransaction): Promise<boolean> {
  return (
    tx.job.endedAt !== null &&
    isAtRest({ ...tx.job, ...statusOfPullRequest(await readPullRequest(tx.session, tx.job.id)) })
  );
}

/** Resolves once the job is as `holds` says. */
async function until(context: Context, jobId: string, holds: Matters, signal?: AbortSignal): Promise<void> {
  for await (const _ of changesOf(context, jobId, holds, signal)) {
    if (await context.kernel.query(jobId, async ({ job }) => holds(job))) return;
  }
}
