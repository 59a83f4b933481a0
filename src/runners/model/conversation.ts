import type { Content, Entry } from "../../types/transcript.js";
import { withCacheMarks } from "./cache-marks.js";
import { type Dialect, dialectOf } from "./dialects.js";
import { imageTokens } from "./images.js";
import { BRIDGE, CARRY_ON, IMAGE_NOTES, imagesOfCall, summaryMessage } from "./prompts.js";
import { outputOf, type ResultPart, replay, userMessage } from "./replay.js";
import type { Message } from "./sdk.js";
import type { Target } from "./target.js";
import { estimate } from "./usage.js";

/** What compaction keeps or cuts as one: a summary, an input, or a reply with its results. */
export interface Turn {
  entries: [Entry, ...Entry[]];
  tokens: number;
}

/** What a provider's refusals have taught about the form that its history must take. */
export interface ConversationOptions {
  /** False once it has refused its own reasoning. */
  reasoning: boolean;
  /** True once it has refused a user message that does not follow one of the assistant's. */
  alternate: boolean;
  /** False for a model that takes no images. */
  images?: boolean;
  /** The `seq` of each entry whose images it has refused. */
  withheld?: number[];
}

const CALL_IDS: Record<Dialect["callIds"], RegExp> = {
  plain: /^[\w-]{1,40}$/,
  dotted: /^[\w.:-]{1,40}$/,
  nine: /^[a-z\d]{9}$/i,
  none: /^/,
};

/** A member's history as messages. Each entry is converted once, so a step pays only for what is new. */
export class Conversation {
  readonly turns: Turn[] = [];
  /** The `seq` of each entry whose images are sent. */
  readonly withImages: number[] = [];
  /** Whether the history has images, and the model takes none. */
  lacksImages = false;
  /** Estimated from the text and the images. */
  tokens = 0;
  /** The provider's last count of a whole request and its reply, plus an estimate of what came since. */
  reported = 0;
  lastSeq = 0;

  private readonly dialect: Dialect;
  private readonly messages: Message[] = [];
  private readonly replies = new Map<number, { turn: Turn; results: ResultPart[] }>();
  private readonly ids = new Set<string>();
  /** The latest results' images, which wait until all results of their reply are in. */
  private readonly resultImages: Content[] = [];
  private first: Entry | undefined;
  private read = 0;

  constructor(
    private readonly target: Target,
    readonly options: ConversationOptions = { reasoning: true, alternate: false },
  ) {
    // Most templates that demand alternating roles are Mistral's, which demand its ids too.
    this.dialect = { ...dialectOf(target), ...(options.alternate && { alternate: true, callIds: "nine" }) };
  }

  /** The `seq` of the input that restates the member's situation after a summary, or 0 if there is no summary. */
  get situation(): number {
    return this.first?.type === "step.summary" ? this.first.seq + 1 : 0;
  }

  /** This conversation brought up to date, or a new one if a summary has replaced its beginning. */
  following(history: readonly Entry[]): Conversation {
    if (this.first && this.first.seq !== history[0]?.seq) {
      return new Conversation(this.target, this.options).following(history);
    }
    this.first = history[0];
    for (const entry of history.slice(this.read)) this.add(entry);
    this.read = history.length;
    return this;
  }

  prompt(instructions: string): Message[] {
    this.addResultImages();
    const system: Message[] = instructions ? [{ role: "system", content: instructions }] : [];
    return withCacheMarks(system.concat(this.messages, this.opening()), this.dialect, this.target);
  }

  private add(entry: Entry): void {
    this.lastSeq = Math.max(this.lastSeq, entry.seq);
    if (entry.type !== "step.result") this.addResultImages();
    if (entry.type === "step.reply") {
      this.addReply(entry);
    } else if (entry.type === "step.result") {
      const { turn, results } = this.replies.get(entry.reply) ?? {};
      const result = results?.[entry.index];
      if (!turn || !result) return;
      const { text, loaded } = this.sendable(entry);
      // The chat protocol takes images only from the user.
      const isApart = loaded && (this.target.api ?? "openai-chat") === "openai-chat";
      if (isApart) this.resultImages.push({ text: imagesOfCall(entry.index, entry.tool), loaded });
      result.output = outputOf({ text, isError: entry.isError, loaded: isApart ? [] : loaded });
      turn.entries.push(entry);
      this.count(turn, { text, loaded });
    } else if (entry.type === "step.input" || (entry.type === "step.summary" && entry === this.first)) {
      const input = entry.type === "step.input" ? this.sendable(entry) : { text: summaryMessage(entry.text) };
      this.addInput(input, entry.seq);
      this.count(this.open(entry), input);
    }
  }

  /** An entry's content, with a note in the place of each image that cannot be sent. */
  private sendable({ text, loaded, seq }: Content & { seq: number }): Content {
    if (!loaded?.length) return { text };
    const { images = true, withheld = [] } = this.options;
    if (images && !withheld.includes(seq)) {
      this.withImages.push(seq);
      return { text, loaded };
    }
    this.lacksImages = !images;
    return { text: text + `\n${IMAGE_NOTES[images ? "refused" : "unsupported"]}`.repeat(loaded.length) };
  }

  private addResultImages(): void {
    if (this.resultImages.length > 0) this.addUserMessage(userMessage(...this.resultImages.splice(0)));
  }

  private addInput(input: Content, seq: number): void {
    const last = this.messages.at(-1);
    // A summary and the situation after it begin a new prefix, so nothing up to there has been sent in this form.
    if (
      seq <= this.situation &&
      last?.role === "user" &&
      last.content.length === 1 &&
      last.content[0]?.type === "text" &&
      !input.loaded
    ) {
      this.messages[this.messages.length - 1] = userMessage({ text: `${last.content[0].text}\n\n${input.text}` });
      return;
    }
    this.addUserMessage(userMessage(input));
  }

  private addUserMessage(message: Message): void {
    const last = this.messages.at(-1);
    if (this.dialect.alternate && last && last.role !== "assistant") {
      this.messages.push({ role: "assistant", content: [{ type: "text", text: BRIDGE }] });
    }
    this.messages.push(message);
  }

  /** What must come before a reply that would otherwise answer nothing. */
  private opening(): Message[] {
    return (this.messages.at(-1)?.role ?? "assistant") === "assistant" ? [userMessage({ text: CARRY_ON })] : [];
  }

  private addReply(reply: Extract<Entry, { type: "step.reply" }>): void {
    const { target, dialect, options } = this;
    // What a reply from before the summary was counted for, and its thinking bound to, no longer exists.
    const current = reply.seq >= this.situation;
    const isOwn = reply.model === target.name;
    const { message, results } = replay(reply, {
      withReasoning: options.reasoning && isOwn && (current || !dialect.boundThinking),
      signedCalls: dialect.signedCalls,
      idFor: (id, index) => this.uniqueId(id, reply.seq, index),
    });
    this.messages.push(...this.opening(), message);
    if (results.length > 0) this.messages.push({ role: "tool", content: results });

    const turn = this.open(reply);
    this.replies.set(reply.seq, { turn, results });
    const said = reply.parts.map((part) => (part.type === "call" ? JSON.stringify(part.args) : part.text));
    this.count(turn, { text: said.join("") });
    if (reply.usage && current) this.reported = reply.usage.inputTokens + reply.usage.outputTokens;
  }

  private open(entry: Entry): Turn {
    const turn: Turn = { entries: [entry], tokens: 0 };
    this.turns.push(turn);
    return turn;
  }

  private count(turn: Turn, { text, loaded = [] }: Content): void {
    const tokens = loaded.reduce((sum, { data }) => sum + imageTokens(data), estimate(text));
    turn.tokens += tokens;
    this.tokens += tokens;
    this.reported += tokens;
  }

  /** The model's id where that will do. Otherwise nine letters and digits, the one form that every provider takes. */
  private uniqueId(given: string, seq: number, index: number): string {
    const form = CALL_IDS[this.dialect.callIds];
    let id = given;
    for (let number = index; !form.test(id) || this.ids.has(id); number++) {
      id = `m${seq.toString(36).padStart(6, "0")}${number.toString(36).padStart(2, "0")}`;
    }
    this.ids.add(id);
    return id;
  }
}
