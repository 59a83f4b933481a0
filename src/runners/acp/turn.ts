import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { PromptResponse, RequestPermissionRequest, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { JsonObject } from "../../types/json.js";
import type { Image, ToolResult } from "../../types/transcript.js";
import type { RunHandle } from "../runner.js";
import type { Agent } from "./agent.js";
import { isMusterCall, makeFolders, requestOf } from "./permissions.js";
import { blocksOf, END_TURN, MAIL_IMAGES, refusalNote, resultNote, STILL_RUNNING } from "./prompts.js";
import type { Session } from "./session.js";
import { type Tokens, Updates } from "./updates.js";

/** How long an agent that was told to end its turn has for its last words, which bring its usage. */
const LAST_WORDS_MS = 15_000;
const CANCEL_MS = 5000;
export const NO_ANSWER: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

interface Setting {
  run: RunHandle;
  agent: Agent;
  session: Session;
  callSeconds: number;
  /** Records that the agent has had the whole transcript so far. */
  markSeen(): Promise<void>;
}

type Answer = PromptResponse & { usage?: Tokens | null };

/** One prompt to an agent, with the calls, permission requests and mail that fall within it. */
export class Turn {
  readonly updates: Updates;
  /** What the agent has yet to be told: why a request was refused, and results that it did not wait for. */
  readonly notes: string[] = [];
  /** The images that go with the notes. */
  readonly images: Image[] = [];
  /** Whether Muster ended the turn, so that its end says nothing about the agent. */
  closing = false;
  /** Whether the agent's model has answered. */
  begun = false;
  private over = false;
  private waits = 0;
  private readonly late: Promise<unknown>[] = [];
  private readonly calls = new Set<() => void>();
  private readonly timers: NodeJS.Timeout[] = [];
  private delivering: Promise<unknown> = Promise.resolve();
  private giveUp = (): void => {};

  constructor(private readonly setting: Setting) {
    this.updates = new Updates(setting.run, (error) => setting.agent.fail(error));
  }

  /** Resolves to `null` if the agent would not stop. */
  async play(text: string, images: Image[]): Promise<Answer | null> {
    const { run, agent, session } = this.setting;
    const stopListening = run.onMail(() => this.steer());
    try {
      return await new Promise<Answer | null>((resolve, reject) => {
        this.giveUp = () => resolve(null);
        const prompt = blocksOf(text, images, session.takesImages);
        agent
          .ask((it) => it.request<Answer>("session/prompt", { sessionId: session.id, prompt }))
          .then(resolve, reject);
      });
    } finally {
      this.over = true;
      stopListening();
      for (const timer of this.timers) clearTimeout(timer);
      for (const abandon of this.calls) abandon();
    }
  }

  /** Waits for the calls that outlasted the turn. */
  async settle(): Promise<void> {
    await this.delivering;
    await this.markSeen();
    await Promise.all(this.late);
  }

  /** The agent's model has answered, so the prompt is in its session and steering can no longer overtake it. */
  begin(): void {
    if (this.begun) return;
    this.begun = true;
    void this.deliver(() => this.markSeen());
    this.steer();
  }

  async call(name: string, args: JsonObject, signal: AbortSignal): Promise<ToolResult & { images?: Image[] }> {
    if (this.stopped()) return { text: END_TURN, isError: true };
    const { run, callSeconds } = this.setting;
    const work = this.updates.flush().then(() => run.call({ id: randomUUID(), name, args }));

    let abandon = (): void => {};
    const abandoned = new Promise<null>((resolve) => {
      abandon = () => {
        if (!this.calls.delete(abandon)) return;
        const noted = work.then((result) => {
          this.notes.push(resultNote(name, result));
          this.images.push(...(result.images ?? []));
        });
        noted.catch(() => {});
        this.late.push(noted);
        resolve(null);
      };
    });
    this.calls.add(abandon);
    signal.addEventListener("abort", abandon);
    // Answer before the agent's own timeout does, which its model would take for a failure of the call.
    const timer = setTimeout(abandon, callSeconds * 900);
    const result = await this.wait(Promise.race([work, abandoned])).finally(() => {
      clearTimeout(timer);
      this.calls.delete(abandon);
    });

    if (!result || result.endsTurn) {
      this.close();
      if (!result) return { text: STILL_RUNNING, isError: false };
      return { text: `${result.text}\n\n${END_TURN}`, isError: result.isError, images: result.images };
    }
    const texts = [result.text];
    const images = [...(result.images ?? [])];
    await this.hand(async (news, more) => {
      texts.push(news);
      images.push(...more);
      return true;
    });
    return { text: texts.join("\n\n"), isError: result.isError, images };
  }

  async permit({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    if (this.stopped()) return NO_ANSWER;
    const { run } = this.setting;
    // OpenCode asks to read without a path, which its update of the call brings at about the same time.
    for (let tries = 0; tries < 20 && toolCall.kind === "read" && !this.updates.join(toolCall).locations; tries += 1) {
      await sleep(50);
    }
    const use = this.updates.join(toolCall);
    let refusal: string | null = null;
    if (!isMusterCall(use, run.tools)) {
      const { call, access } = requestOf(use);
      refusal = await this.wait(this.updates.flush().then(() => run.permit(call, access)));
      // The protocol's answer has no room for a reason.
      if (refusal !== null) this.notes.push(refusalNote(call, refusal));
      else await makeFolders(access, run.dir);
    }
    // Never an "always", which would spare the agent its next question and may be written to the user's settings.
    const option = options.find(({ kind }) => kind === (refusal === null ? "allow_once" : "reject_once"));
    return option && !this.closing ? { outcome: { outcome: "selected", optionId: option.optionId } } : NO_ANSWER;
  }

  /** Hands over waiting mail where the agent takes it in mid-turn. */
  steer(): void {
    const { agent, session } = this.setting;
    if (!session.steers || !this.begun) return;
    void this.hand(async (text, images) => {
      // Steering would push a call that waits for Muster into the background. Its result carries the mail instead.
      if (this.waits > 0 || this.updates.busy || this.closing) return false;
      const request = {
        sessionId: session.id,
        prompt: blocksOf(text, images, session.takesImages),
        // Otherwise an agent whose turn has just ended starts one that nobody can wait for.
        _meta: { steering: { idleBehavior: "promptRequired" } },
      };
      const steered = agent.ask((it) => it.request<{ outcome?: string }>("_session/steering", request));
      return (await steered.catch(() => null))?.outcome === "injected";
    });
  }

  /** Offers the notes and the mail to `take`. They count as read only if it resolves to true. */
  private hand(take: (news: string, images: Image[]) => Promise<boolean>): Promise<unknown> {
    return this.deliver(async () => {
      if (this.over) return;
      const mail = await this.setting.run.mail();
      const [notes, images] = [[...this.notes], [...this.images]];
      if (!mail && notes.length === 0) return;
      if (!(await take([...notes, ...(mail ? [mail.text] : [])].join("\n\n"), images))) return;
      this.notes.splice(0, notes.length);
      this.images.splice(0, images.length);
      await mail?.consume();
      // A message's images are loaded only once it has joined the transcript.
      const history = mail ? await this.setting.run.history() : [];
      const attached = history.findLast(({ type }) => type === "step.input")?.loaded ?? [];
      if (attached.length > 0 && !(await take(MAIL_IMAGES, attached))) {
        this.notes.push(MAIL_IMAGES);
        this.images.push(...attached);
      }
      await this.markSeen();
    });
  }

  /** One at a time, so that no message is handed over twice. */
  private deliver(work: () => Promise<void>): Promise<unknown> {
    this.delivering = this.delivering.then(work).catch((error) => this.setting.agent.fail(error));
    return this.delivering;
  }

  private async markSeen(): Promise<void> {
    if (this.late.length === 0) await this.setting.markSeen();
  }

  private async wait<Result>(work: Promise<Result>): Promise<Result> {
    this.waits += 1;
    try {
      return await this.setting.agent.excuse(work);
    } catch (error) {
      this.setting.agent.fail(error);
      throw error;
    } finally {
      this.waits -= 1;
    }
  }

  private close(): void {
    if (!this.closing && !this.over) this.timers.push(setTimeout(() => this.cancel(), LAST_WORDS_MS));
    this.closing = true;
  }

  /** An agent that acts after it was told to end its turn is cancelled. */
  private stopped(): boolean {
    if (this.closing && !this.over) this.cancel();
    this.begin();
    return this.closing || this.over;
  }

  private cancel(): void {
    const { agent, session } = this.setting;
    agent.ask((it) => it.notify("session/cancel", { sessionId: session.id })).catch(() => {});
    this.timers.push(setTimeout(this.giveUp, CANCEL_MS));
  }
}
