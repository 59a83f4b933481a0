import { spendApprovals } from "../../kernel/commands/approvals.js";
import { markRead, noticeOnce } from "../../kernel/commands/messages.js";
import { charge, recordActivity, recordReply, recordSummary, saveSession } from "../../kernel/commands/steps.js";
import { keyOfCall } from "../../kernel/commands/tasks.js";
import { afterWords, beginStep, isTurnOver, recordNews, type Words } from "../../kernel/commands/turns.js";
import { unreadMessages } from "../../kernel/queries/messages.js";
import { isRunaway, standstill } from "../../kernel/rules/limits.js";
import { CALL_IN_TEXT, CUT_OFF, isCallInText, NO_ANSWER, REMINDER } from "../../protocols/finish-text.js";
import { RECALLED } from "../../protocols/situation.js";
import type { Mail, RunHandle, Step } from "../../runners/runner.js";
import type { Access } from "../../tools/tool.js";
import { type Environment, mapStrings } from "../../types/json.js";
import { paragraphs } from "../../types/text.js";
import { callsOf, type Prompt, type Reply, type ToolCall, wordsOf } from "../../types/transcript.js";
import { memberFolder } from "../../workspace/paths.js";
import { answerCall, answerOpenCalls } from "./calls.js";
import { requireProject } from "./faults.js";
import { type Background, mailOf, newsFor, wholeSituation } from "./news.js";
import { permit, scopeOf } from "./permissions.js";
import type { Run } from "./run.js";

/** What stays the same through all the steps of a run. */
export interface RunSetup extends Background {
  prompt: Prompt;
  provider: string | undefined;
  /** An outside agent's own, with its login. */
  env: Environment;
}

/** The host's side of a runner's loop. */
export function handleOf(run: Run, setup: RunSetup): RunHandle {
  const { context, jobId } = run;
  const { member } = run.started;
  let stepped = false;
  /** The task as the previous step gave it. */
  let known: Step["task"] | undefined;

  async function nextStep(): Promise<Step | null> {
    if (!run.ending && !isTurnOver(run.state)) requireProject(run.started.job);
    // A crash or a wait has left calls open.
    if (!run.ending && run.state.member.turn.calls.length > 0) {
      stepped = true;
      await answerOpenCalls(run, new Map());
    }
    if (stepped && isTurnOver(run.state)) run.ending ??= {};
    if (run.draining) run.ending ??= { reason: "parked" };
    if (run.ending) return null;

    const { provider } = setup;
    const next = await run.whenReady(() =>
      run.act(async (tx, state) => {
        const decision = await beginStep(tx, state, {
          stepped,
          provider,
          backoff: context.backoffs.dueIn(tx, run.project, provider),
        });
        if (!decision.go) return decision;
        const { news, task } = await newsFor(tx, state, decision, setup, known);
        recordNews(tx, state, news);
        return { go: true, task, hasMail: news.messages.length > 0 } as const;
      }),
    );
    if (!next.go) {
      run.ending = { wait: next.wait };
      return null;
    }
    if (next.hasMail && stepped && member.role === "lead") await run.workspace.refresh();
    [stepped, known] = [true, next.task];
    return { entries: await run.history.takeUnseen(), task: next.task, compact: run.state.member.turn.compact };
  }

  return {
    jobId,
    member: member.name,
    profile: member.profile,
    session: member.session,
    dir: run.workspace.dir,
    folder: memberFolder(context.home, jobId, member.id),
    env: setup.env,
    ...setup.prompt,
    signal: run.signal,
    processes: run.processes,

    nextStep,
    history: () => run.history.all(),
    reply: (reply) => takeReply(run, reply),
    summarise: (summary) =>
      run.act(async (tx, state) =>
        recordSummary(tx, state, summary, paragraphs(RECALLED, await wholeSituation(tx, state, setup))),
      ),
    overBudget(usage) {
      const [{ job }, now] = [run.state, Date.now()];
      return isRunaway(job, usage, now - run.context.sleep.sleptInLast(now - job.counts.tickAt));
    },
    stream() {
      const [text, reasoning] = (["text", "reasoning"] as const).map((kind) =>
        context.fragments.stream({ ...run.source, kind }),
      );
      return (kind, piece) => (kind === "text" ? text : reasoning)?.(run.redact(piece));
    },
    notice: (text) => run.act(async (tx) => noticeOnce(tx, text)),
    saveSession: (session) => run.act(async (tx, state) => saveSession(tx, state.member, session)),

    situation: async () => run.redact(await run.act((tx, state) => wholeSituation(tx, state, setup))),
    call: (call) => takeCall(run, call),
    permit: (call, access) => permitOwnTool(run, call, access),
    report: (progress) =>
      run.act(async (tx, state) => {
        if ("usage" in progress) await charge(tx, state, progress.usage);
        else if ("reply" in progress) await recordReply(tx, state, progress.reply);
        else recordActivity(tx, state, { ...progress.activity, output: run.redact(progress.activity.output) });
      }),
    scope: () => scopeOf(run),
    mail: () => unreadMail(run),
    onMail: (listener) => run.onPoke(listener),
  };
}

/** Stores a reply before any of its calls starts, and then answers them. */
async function takeReply(run: Run, reply: Reply): Promise<void> {
  const calls = callsOf(reply);
  const words = calls.length === 0 ? await readWords(run, reply) : null;
  const opened = await run.act(async (tx, state) => {
    const { seq, calls: opened } = await recordReply(tx, state, reply);
    if (words) await afterWords(tx, state, { ...words, seq });
    return opened;
  });
  await answerOpenCalls(run, new Map(opened.map((open) => [keyOfCall(open), calls[open.index] as ToolCall])));
}

/** What the kernel must know to decide on a reply with no call. */
async function readWords(
  { state, project, protocol, workspace, tools }: Run,
  reply: Reply,
): Promise<Omit<Words, "seq">> {
  const { job, member, task } = state;
  const fault = reply.cut ? CUT_OFF : isCallInText(wordsOf(reply), [...tools.keys()]) ? CALL_IN_TEXT : null;
  const hasChecks = task?.writes && task.assignment.checks.length + project.settings.checks.length > 0;
  const isCheckable = Boolean(hasChecks && member.turn.reminders > 0 && (await workspace.hasChanges()));
  const isAsked = task?.kind === "root" && job.setup.inWords === true;
  const isAnswer = isAsked && wordsOf(reply).trim() !== "";
  const reminder = isAsked && !isAnswer ? NO_ANSWER : (protocol.reminder?.({ job, member, project }) ?? REMINDER);
  return { fault, isCheckable, isAnswer, reminder };
}

// The rest serves agents that keep a loop of their own. Their process cannot be put aside, so the run is held for any wait.

async function takeCall(run: Run, given: ToolCall): ReturnType<RunHandle["call"]> {
  // Such an agent sees its own environment, and what it tells the job is stored and passed on.
  const call = run.tools.get(given.name)?.effect === "command" ? mapStrings(given, run.redact) : given;
  const [open] = (await run.act((tx, state) => recordReply(tx, state, { parts: [{ type: "call", ...call }] }))).calls;
  const result = await run.whenReady(async () => {
    const current = run.state.member.turn.calls.find((each) => open && keyOfCall(each) === keyOfCall(open));
    return current ? answerCall(run, current, call) : { text: "Your turn has ended.", isError: true };
  });
  const images = (await run.history.takeUnseen()).findLast(({ type }) => type === "step.result")?.loaded;
  const { state } = run;
  const isSpent =
    (state.task?.round ?? state.run).steps >= state.job.setup.limits.steps || standstill(state.job, "step") !== null;
  return { ...result, ...(images && { images }), endsTurn: isTurnOver(state) || isSpent || run.draining };
}

async function permitOwnTool(run: Run, call: ToolCall, access: Access[]): Promise<string | null> {
  const { name, args } = mapStrings(call, run.redact);
  const [refusal = null] = await run.whenReady(async () => permit(run, await scopeOf(run), [{ name, args, access }]));
  await run.act((tx, { member }) => spendApprovals(tx, member, [{ tool: name, args }]));
  return refusal;
}

async function unreadMail(run: Run): Promise<Mail | null> {
  const unread = await run.act(async (tx, state) => (isTurnOver(state) ? [] : unreadMessages(tx, state.member)));
  if (unread.every(({ quiet }) => quiet)) return null;
  const { text, messages } = mailOf(unread);
  const consume = async (): Promise<void> => {
    await run.act(async (tx, { member }) => {
      const rows = [];
      for (const { id } of messages) rows.push(await tx.messages.get(id));
      markRead(tx, member, text, rows);
    });
    await run.history.takeUnseen();
  };
  return { text: run.redact(text), consume };
}
