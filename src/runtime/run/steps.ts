import { keyOfCall } from "../../kernel/commands/finish.js";
import { noticeOnce, takeIn } from "../../kernel/commands/messages.js";
import type { Ending } from "../../kernel/commands/runs.js";
import { spendApprovals } from "../../kernel/commands/spend.js";
import { charge, recordReply } from "../../kernel/commands/steps.js";
import { unreadMessages } from "../../kernel/queries/inbox.js";
import { isRunaway, standstill } from "../../kernel/rules/budget.js";
import { CALL_IN_TEXT, CUT_OFF, isCallInText, NO_ANSWER } from "../../protocols/finish-text.js";
import { RECALLED } from "../../protocols/news.js";
import type { Mail, Run, Step } from "../../runners/runner.js";
import type { Access } from "../../tools/tool.js";
import type { Json } from "../../types/json.js";
import { paragraphs } from "../../types/text.js";
import { callsOf, type Reply, type Summary, type ToolCall, wordsOf } from "../../types/transcript.js";
import { answer, type Bench } from "./calls.js";
import { endAtOnce } from "./hand-off.js";
import { patiently, settleCalls } from "./open-calls.js";
import { permit } from "./permit.js";
import {
  afterWords,
  isTurnOver,
  mailOf,
  type Next,
  type Opening,
  openStep,
  type Words,
  wholeSituation,
} from "./turns.js";

export interface Manner extends Omit<Opening, "stepped" | "known"> {
  reminder: string;
}

/** The host's side of a runner's loop. */
export class Steps {
  /** Set once the run is to end. */
  ending: Ending | undefined;
  private stepped = false;
  private task: Step["task"] | undefined;

  constructor(
    private readonly bench: Bench,
    private readonly manner: Manner,
  ) {}

  nextStep = async (): Promise<Step | null> => {
    const { lease, workspace } = this.bench;
    if (!this.ending && lease.seen.member.turn.calls.length > 0) {
      this.stepped = true;
      await this.settle(new Map());
    }
    if (this.stepped && isTurnOver(lease.seen)) this.ending ??= {};
    if (lease.draining) this.ending ??= { reason: "parked" };
    if (this.ending) return null;

    const next = (!this.stepped && lease.opened) || (await patiently(lease, () => this.open()));
    if (!next.go) {
      this.ending = { wait: next.wait };
      return null;
    }
    if (next.hasNews && this.stepped && lease.seen.member.role === "lead") await workspace.refresh();
    [this.stepped, this.task] = [true, next.task];
    return { entries: lease.history.takeUnseen(), task: next.task };
  };

  reply = async (reply: Reply): Promise<void> => {
    if (await endAtOnce(this.bench, reply)) {
      this.ending = {};
      return;
    }
    const calls = callsOf(reply);
    const words = calls.length === 0 ? await this.weigh(reply) : null;
    const opened = await this.bench.lease.act(async (tx, state) => {
      const { seq, calls: opened } = await recordReply(tx, state, reply);
      if (words) await afterWords(tx, state, { ...words, seq });
      return opened;
    });
    await this.settle(new Map(opened.map((open) => [keyOfCall(open), calls[open.index] as ToolCall])));
  };

  situation: Run["situation"] = () =>
    this.bench.lease.act((tx, state) => wholeSituation(tx, state, this.manner.surroundings));

  summarise = (summary: Summary): Promise<boolean> =>
    this.bench.lease.act(async (tx, state) => {
      tx.append(state.member, { type: "step.summary", ...summary });
      tx.updateTurn(state.member, { keepFrom: summary.keepFrom });
      takeIn(tx, state.member, paragraphs(RECALLED, await wholeSituation(tx, state, this.manner.surroundings)));
      if (summary.usage) await charge(tx, state, summary.usage);
      return standstill(tx.job, "step") === null;
    });

  overBudget: Run["overBudget"] = (usage) => isRunaway(this.bench.lease.seen.job, usage, Date.now());

  notice: Run["notice"] = (text) => this.bench.lease.act(async (tx) => noticeOnce(tx, text));

  call: Run["call"] = async (call) => {
    const { lease } = this.bench;
    const reply: Reply = { parts: [{ type: "call", ...call }] };
    const [open] = (await lease.act((tx, state) => recordReply(tx, state, reply))).calls;
    const result = await patiently(lease, async () => {
      const current = lease.seen.member.turn.calls.find((each) => open && keyOfCall(each) === keyOfCall(open));
      return current ? answer(this.bench, current, call) : { text: "Your turn has ended.", isError: true };
    });
    lease.history.takeUnseen();
    const { job, task, run } = lease.seen;
    const isSpent = (task?.round ?? run).steps >= job.setup.limits.steps || standstill(job, "step") !== null;
    return { ...result, endsTurn: isTurnOver(lease.seen) || isSpent || lease.draining };
  };

  permit = async ({ name, args }: ToolCall, access: Access[]): Promise<string | null> => {
    const { lease, scope, approver } = this.bench;
    const [refusal = null] = await patiently(lease, async () =>
      permit(lease, await scope(), [{ name, args, access }], approver),
    );
    await lease.act((tx, { member }) => spendApprovals(tx, member, [{ tool: name, args }]));
    return refusal;
  };

  report: Run["report"] = (progress) =>
    this.bench.lease.act(async (tx, state) => {
      if ("usage" in progress) await charge(tx, state, progress.usage);
      else if ("reply" in progress) await recordReply(tx, state, progress.reply);
      else {
        const output = this.bench.redact(progress.activity.output);
        tx.append(state.member, { type: "step.activity", ...progress.activity, output });
        // Work with its own tools is progress, as a step is.
        tx.updateTurn(state.member, { repeats: undefined, resumes: 0 });
      }
    });

  mail = async (): Promise<Mail | null> => {
    const { lease } = this.bench;
    const unread = await lease.act(async (tx, state) => (isTurnOver(state) ? [] : unreadMessages(tx, state.member)));
    if (unread.every(({ quiet }) => quiet)) return null;
    const { text, messages } = mailOf(unread);
    const consume = async (): Promise<void> => {
      await lease.act(async (tx, { member }) => {
        const { open, replyFrom } = member.turn;
        const rows = [];
        for (const { id } of messages) rows.push(await tx.messages.get(id));
        takeIn(tx, member, text, rows);
        // The agent may have ended its turn while the mail was on its way.
        tx.updateTurn(member, { open, replyFrom });
      });
      lease.history.takeUnseen();
    };
    return { text, consume };
  };

  saveSession = (session: Json): Promise<void> =>
    this.bench.lease.act(async (tx, { member }) => tx.members.update(member, { session }));

  private open(): Promise<Next> {
    return this.bench.lease.act((tx, state) =>
      openStep(tx, state, { ...this.manner, stepped: this.stepped, known: this.task }),
    );
  }

  private async weigh(reply: Reply): Promise<Omit<Words, "seq">> {
    const { lease, project, workspace, tools } = this.bench;
    const { job, member, task } = lease.seen;
    const fault = reply.cut ? CUT_OFF : isCallInText(wordsOf(reply), [...tools.keys()]) ? CALL_IN_TEXT : null;
    const hasChecks = task?.writes && task.assignment.checks.length + project.settings.checks.length > 0;
    const isCheckable = Boolean(hasChecks && member.turn.reminders > 0 && (await workspace.hasChanges()));
    const isAsked = task?.kind === "root" && job.setup.inWords === true;
    const isAnswer = isAsked && wordsOf(reply).trim() !== "";
    return { fault, isCheckable, isAnswer, reminder: isAsked && !isAnswer ? NO_ANSWER : this.manner.reminder };
  }

  private async settle(known: Map<string, ToolCall>): Promise<void> {
    const wait = await settleCalls(this.bench, known);
    if (wait) this.ending = { wait };
  }
}
