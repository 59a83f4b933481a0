import type { LanguageModel } from "ai";
import type { Environment } from "../../nouns/json.js";
import { Refusal } from "../../nouns/refusal.js";
import type { Reply } from "../../nouns/transcript.js";
import { type Run, RunFault, type Runner } from "../runner.js";
import { callModel, type Line } from "./call.js";
import { type Cut, cutAfterRefusal, cutAhead, summarise } from "./compaction.js";
import { Conversation, estimate } from "./conversation.js";
import { Rejection } from "./faults.js";
import { optionsFor } from "./options.js";
import { type ModelSettings, providerOf, type Target, targetOf } from "./target.js";

/** A local model may need minutes to read a long prompt before it sends anything. */
const SILENCE_MS = 300_000;

interface ModelRunnerOptions {
  model: LanguageModel;
  settings: ModelSettings;
  env: Environment;
  silenceMs?: number;
}

/** The built-in runner: one model call a step. */
export function modelRunner({ model, settings, env, silenceMs = SILENCE_MS }: ModelRunnerOptions): Runner {
  function reach(): Target {
    try {
      return targetOf(model, settings, env);
    } catch (error) {
      // A job may be resumed from a shell that lacks its key. That must not cost it a task.
      throw error instanceof Refusal ? new RunFault(error.message, { kind: "person" }) : error;
    }
  }

  return {
    provider: providerOf(model),
    async run(run: Run): Promise<void> {
      let loop: Loop | undefined;
      while (await run.nextStep()) {
        loop ??= new Loop(run, reach(), silenceMs);
        const reply = await loop.answer();
        if (reply) await run.reply(reply);
      }
    },
  };
}

/** What one run remembers between its steps. */
class Loop {
  private readonly line: Line;
  private readonly briefingTokens: number;
  private conversation: Conversation;

  constructor(run: Run, target: Target, silenceMs: number) {
    this.line = { run, target, silenceMs, options: optionsFor(target, run) };
    this.briefingTokens = estimate(run.instructions) + estimate(JSON.stringify(run.tools));
    this.conversation = new Conversation(target);
  }

  /** Resolves to `null` if a summary spent the rest of the budget. */
  async answer(): Promise<Reply | null> {
    const { run, target, options } = this.line;
    this.conversation = this.conversation.following(await run.history());
    let cut = cutAhead(this.conversation, this.briefingTokens, this.line);
    while (true) {
      if (cut) {
        if (!(await run.summarise(await summarise(cut, this.line)))) return null;
        this.conversation = this.conversation.following(await run.history());
      }
      try {
        const prompt = this.conversation.prompt(run.instructions);
        const { draft, usage } = await callModel(this.line, { ...options, prompt });
        return { parts: draft.parts(), usage, model: `${target.provider}/${target.id}` };
      } catch (error) {
        if (!(error instanceof Rejection)) throw error;
        cut = await this.giveWay(error);
      }
    }
  }

  /** Drops the reasoning from the history, or says what to summarise. Throws if that has been done already. */
  private async giveWay(rejection: Rejection): Promise<Cut | null> {
    const { run, target } = this.line;
    if (rejection.of === "reasoning") {
      if (!this.conversation.options.reasoning) throw rejection;
      this.conversation = new Conversation(target, { ...this.conversation.options, reasoning: false });
      this.conversation.following(await run.history());
      return null;
    }
    target.window = Math.min(target.window, rejection.window ?? target.window);
    const cut = cutAfterRefusal(this.conversation, this.line);
    if (cut) return cut;
    throw new RunFault(
      `${rejection.message} No history is left to summarise. Shorten the task or the instructions, give the member fewer tools, or use a model with a larger context window.`,
      rejection.remedy,
    );
  }
}
