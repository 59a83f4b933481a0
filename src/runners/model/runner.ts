import type { LanguageModel } from "ai";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import type { Reply } from "../../types/transcript.js";
import { RunFault, type RunHandle, type Runner } from "../runner.js";
import { BudgetSpent, type Connection, callModel } from "./call.js";
import { type Cut, cutAfterRefusal, cutAhead, cutAll, summarise } from "./compaction.js";
import { Conversation } from "./conversation.js";
import { dialectOf } from "./dialects.js";
import { ImageRejection, modelFault, Rejection, TOOLS_REMEDY, windowFault } from "./faults.js";
import { forgetLocalServers } from "./local-server.js";
import { optionsFor } from "./options.js";
import { type ModelSettings, providerOf, reach, type Target } from "./target.js";
import { estimate } from "./usage.js";

/** A local model may need many minutes to read a long prompt, and Ollama sends a call only once it is whole. */
const SILENCE_MS = { hosted: 300_000, local: 1_800_000 };
/** The share of the window past which the instructions and tools leave no room for work. */
const MOST_FOR_BRIEFING = 0.8;

interface ModelRunnerOptions {
  model: LanguageModel;
  settings: ModelSettings;
  env: Environment;
  silenceMs?: number;
}

/** What a model's refusals have shown. A member's session keeps it by the model's name. */
type Learned = {
  reasoning?: boolean;
  alternate?: boolean;
  images?: boolean;
  withheld?: number[];
  /** It holds only while the settings or the server still give the window as `insteadOf`. */
  window?: { tokens: number; insteadOf: number } | null;
};

/**
 * The built-in agent loop. Each step waits for the go-ahead, asks the model once (after a compaction, if the history is
 * near the window), and hands the reply to the run, which stores it and answers its calls.
 */
export function modelRunner({ model, settings, env, silenceMs }: ModelRunnerOptions): Runner {
  return {
    provider: providerOf(model),
    async run(run: RunHandle): Promise<void> {
      let session: ModelSession | undefined;
      try {
        for (let step = await run.nextStep(); step; step = await run.nextStep()) {
          session ??= new ModelSession(run, await reach(model, settings, env).catch(forPerson), silenceMs);
          const reply = await session.answer(step.compact);
          if (reply) await run.reply(reply);
        }
      } catch (error) {
        if (error instanceof RunFault) forgetLocalServers();
        throw error;
      }
    },
  };
}

/** A job may be resumed from a shell that lacks its key. That must not cost it a task. */
function forPerson(error: unknown): never {
  throw error instanceof Refusal ? new RunFault(error.message, { kind: "person" }) : error;
}

/** What one run remembers between its steps. */
class ModelSession {
  private readonly connection: Connection;
  private readonly briefingTokens: number;
  private readonly givenWindow: number;
  private readonly models: Record<string, Learned>;
  private learned: Learned;
  /** Images that are left out on trial. That is learned only once a request without them has passed. */
  private trial: { change: Pick<Learned, "images" | "withheld">; reason: string } | undefined;
  private hasToldOfImages = false;
  private conversation: Conversation;

  constructor(run: RunHandle, target: Target, silenceMs = SILENCE_MS[target.server ? "local" : "hosted"]) {
    this.models = (run.session as { models?: Record<string, Learned> } | null)?.models ?? {};
    this.learned = this.models[target.name] ?? {};
    this.givenWindow = target.window;
    if (this.learned.window?.insteadOf === target.window) target.window = this.learned.window.tokens;
    this.connection = { run, target, silenceMs, options: optionsFor(target, run) };
    this.briefingTokens = estimate(run.instructions) + estimate(JSON.stringify(run.tools));
    this.conversation = this.freshConversation();
  }

  /** Resolves to `null` if a summary, or a reply that had to be stopped, spent the rest of the budget. */
  async answer(compact = false): Promise<Reply | null> {
    const { target } = this.connection;
    if (target.server?.tools === false) {
      throw modelFault(`The chat template of ${target.name} leaves out the tools`, TOOLS_REMEDY);
    }
    if (!this.fitsBriefing(target.window)) {
      const sizes = `${target.window} tokens, and the instructions and tools alone take about ${this.briefingTokens}`;
      throw windowFault(`The window of ${target.name} holds ${sizes}`, target);
    }
    try {
      return await this.ask(compact);
    } catch (error) {
      if (error instanceof BudgetSpent) return null;
      if (!(error instanceof Rejection && error.of === "size")) throw error;
      // The limit may have been raised by the time that the job is resumed.
      if (this.learned.window) await this.learn({ window: null });
      throw windowFault(`${error.message}, and no summary can make it fit`, target);
    }
  }

  private async ask(compact: boolean): Promise<Reply | null> {
    const { run, target } = this.connection;
    await this.catchUp();
    let cut = compact ? cutAll(this.conversation) : cutAhead(this.conversation, this.briefingTokens, this.connection);
    while (true) {
      if (cut) {
        if (!(await run.summarise(await summarise(cut, this.connection)))) return null;
        await this.catchUp();
      }
      try {
        const prompt = this.conversation.prompt(run.instructions);
        const { draft, usage } = await callModel(this.connection, { ...this.connection.options, prompt }, run.stream());
        await this.settleImages();
        return { parts: draft.parts(), usage, model: target.name, ...(draft.ending !== "whole" && { cut: true }) };
      } catch (error) {
        if (error instanceof ImageRejection) cut = await this.withhold(error);
        else if (error instanceof Rejection) cut = await this.adapt(error);
        else throw error;
      }
    }
  }

  /** Changes the form of the history, or says what to summarise. Throws if that has been done already. */
  private async adapt(rejection: Rejection): Promise<Cut | null> {
    if (rejection.of === "size") return this.makeRoom(rejection);
    const { reasoning, alternate } = this.conversation.options;
    // A change that did not help is taken back, so that it does not outlast the mending of the true cause.
    await this.learn(rejection.of === "roles" ? { alternate: !alternate } : { reasoning: !reasoning });
    if (rejection.of === "roles" ? alternate : !reasoning) throw rejection;
    this.conversation = this.freshConversation();
    await this.catchUp();
    return null;
  }

  /** Leaves out the images that are most likely at fault. Each call leaves out more, until none is left. */
  private async withhold({ of, message }: ImageRejection): Promise<null> {
    const { withImages, turns, options } = this.conversation;
    const lastReply = turns.findLast(({ entries: [first] }) => first.type === "step.reply")?.entries[0].seq ?? 0;
    // The images before the last reply have passed once, so only their number can be wrong.
    const suspects = withImages.filter((seq) => (of === "many" ? seq < lastReply : seq > lastReply));
    const more = of !== "any" && suspects.length > 0 ? suspects : withImages;
    const change = { withheld: [...(options.withheld ?? []), ...more], ...(of === "any" && { images: false }) };
    this.trial = { change, reason: message };
    this.conversation = this.freshConversation();
    await this.catchUp();
    return null;
  }

  /** After a request has passed, keeps what made it pass, and tells the person what the model did not see. */
  private async settleImages(): Promise<void> {
    const { run, target } = this.connection;
    const { trial, conversation } = this;
    this.trial = undefined;
    if (trial) await this.learn(trial.change);
    if (conversation.lacksImages && !this.hasToldOfImages) {
      this.hasToldOfImages = true;
      await run.notice(`${target.name} takes no images, so it gets a note in the place of each.`);
    } else if (trial) {
      await run.notice(`${trial.reason} It passed with a note in the place of some images.`);
    }
  }

  private async makeRoom(rejection: Rejection): Promise<Cut> {
    const { run, target } = this.connection;
    const { window = target.window } = rejection;
    if (!this.fitsBriefing(window)) throw rejection;
    if (window < target.window) {
      target.window = window;
      this.connection.options = optionsFor(target, run);
      await this.learn({ window: { tokens: window, insteadOf: this.givenWindow } });
    }
    const cut = cutAfterRefusal(this.conversation, this.connection);
    if (!cut) throw rejection;
    return cut;
  }

  private fitsBriefing(window: number): boolean {
    return this.briefingTokens < window * MOST_FOR_BRIEFING;
  }

  private async catchUp(): Promise<void> {
    this.conversation = this.conversation.following(await this.connection.run.history());
  }

  private freshConversation(): Conversation {
    const { target } = this.connection;
    const { reasoning = true, alternate = false, withheld, ...learned } = { ...this.learned, ...this.trial?.change };
    // The settings and a local server know better than an old refusal: the model may have been given vision since.
    const stated = (target.config?.options?.images as boolean | undefined) ?? target.server?.images;
    const images = stated ?? learned.images ?? dialectOf(target).images;
    return new Conversation(target, { reasoning, alternate, images, withheld });
  }

  private async learn(more: Learned): Promise<void> {
    this.learned = { ...this.learned, ...more };
    await this.connection.run.saveSession({ models: { ...this.models, [this.connection.target.name]: this.learned } });
  }
}
