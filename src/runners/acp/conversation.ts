import { type ClientApp, client, type SessionNotification } from "@agentclientprotocol/sdk";
import { serveTools, type ToolEndpoint } from "../../tools/mcp/server.js";
import type { Profile } from "../../types/profile.js";
import type { Image } from "../../types/transcript.js";
import { environmentOf } from "../command/runner.js";
import type { RunHandle, Step } from "../runner.js";
import { Agent } from "./agent.js";
import { failure, isAgentError, reported } from "./faults.js";
import { presetOf } from "./presets.js";
import { CUT_SHORT, digestOf, END_TURN, GO_ON, imagesOf, newsOf, TOOLS_NOTE } from "./prompts.js";
import { openSession, type Saved, type Session } from "./session.js";
import { SERVER, setupOf } from "./setup.js";
import { NO_ANSWER, Turn } from "./turn.js";
import { usageOf } from "./updates.js";

const FROM_MODEL = new Set(["agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update"]);

/** A member's agent for the length of one run: its process, its session and the endpoint of its tools. */
export class Conversation {
  private endpoint: ToolEndpoint | undefined;
  private agent: Agent | undefined;
  private open: { agent: Agent; session: Session; callSeconds: number } | undefined;
  /** Unset between turns, which is also when a loaded session replays its history. */
  private turn: Turn | undefined;
  private notes: string[] = [];
  private images: Image[] = [];
  private saved: Saved | null;

  constructor(
    private readonly run: RunHandle,
    private readonly profile: Profile,
  ) {
    this.saved = run.session as Saved | null;
  }

  /** Gives the agent one turn, and stores how it ended. */
  async take(step: Step): Promise<void> {
    const { run } = this;
    const first = !this.open;
    this.open ??= await this.start();
    const { session } = this.open;
    const inputs = step.entries.filter((entry) => entry.type === "step.input");
    const { news, images } = first
      ? await this.catchUp(session)
      : { news: [...this.notes, ...newsOf(inputs)], images: [...this.images, ...imagesOf(inputs)] };
    if (images.length > 0 && !session.takesImages) {
      await run.notice(`${presetOf(this.profile).title} takes no images, so it gets a note in the place of each.`);
    }

    const turn = new Turn({ run, ...this.open, markSeen: () => this.markSeen(session) });
    this.turn = turn;
    const answer = await turn
      .play(news.join("\n\n") || GO_ON, images)
      .catch(async (error) => {
        // Whatever befalls an agent after its last call takes nothing away from that call.
        if (turn.closing && !run.signal.aborted) return null;
        // Codex takes up a session that it has lost, and finds that out only at the prompt.
        if (first && session.resumed && !turn.begun && isAgentError(error)) return "lost" as const;
        await turn.updates.flush();
        throw error;
      })
      .finally(() => {
        this.turn = undefined;
      });
    if (answer === "lost") {
      this.saved = null;
      await this.end();
      return this.take(step);
    }
    const parts = turn.updates.take();
    await turn.updates.flush();
    const usage = usageOf(answer?.usage, spend(session, turn.updates.costUsd));
    await turn.settle();
    this.notes = turn.notes;
    this.images = turn.images;

    const failed = !turn.closing && (turn.updates.broken || answer?.stopReason === "refusal");
    // Some agents end their turn at a refused request. They have not given up: they have yet to hear the reason.
    if (!failed && !turn.closing && this.notes.length === 0) {
      return run.reply({ parts, usage, ...(answer?.stopReason !== "end_turn" && { cut: true }) });
    }
    // A silent turn is a step too, or an agent could be refused for ever.
    await run.report(parts.length > 0 || !turn.closing ? { reply: { parts, usage } } : { usage });

    if (!answer) await this.end();
    if (!failed) return;
    const said = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    if (turn.updates.broken) throw reported(presetOf(this.profile), said || "Its model's request failed.");
    throw failure("agent_refused", `${presetOf(this.profile).title} refused to go on. ${said}`.trim());
  }

  async end(): Promise<void> {
    const { agent, endpoint } = this;
    [this.agent, this.endpoint, this.open] = [undefined, undefined, undefined];
    await Promise.all([agent?.end(), endpoint?.close()]);
  }

  private async start(): Promise<NonNullable<Conversation["open"]>> {
    const { run, profile } = this;
    const instructions = `${run.instructions}\n\n${TOOLS_NOTE}`;
    const endpoint = await serveTools(SERVER, run.tools, async (name, args, signal) =>
      this.turn ? this.turn.call(name, args, signal) : { text: END_TURN, isError: true },
    );
    this.endpoint = endpoint;
    const setup = await setupOf({ run, profile, instructions, endpoint, env: environmentOf(run, profile) });
    const agent = await Agent.start(run, presetOf(profile), setup, this.client());
    this.agent = agent;
    agent.busy = () => this.turn?.updates.busy ?? false;
    const session = await openSession({ run, profile, instructions, agent, setup, endpoint, saved: this.saved });
    return { agent, session, callSeconds: setup.callSeconds };
  }

  private client(): ClientApp {
    return client({ name: "muster" })
      .onRequest("session/request_permission", ({ params }) => this.turn?.permit(params) ?? NO_ANSWER)
      .onNotification("session/update", ({ params }) => this.hear(params));
  }

  private hear({ sessionId, update }: SessionNotification): void {
    const { turn } = this;
    if (!turn || sessionId !== this.open?.session.id) return;
    turn.updates.add(update);
    if (FROM_MODEL.has(update.sessionUpdate)) turn.begin();
    if (update.sessionUpdate === "tool_call_update" && !turn.updates.busy) turn.steer();
  }

  /** What an agent that has just started must be told. The transcript decides, since a crash may have cut a prompt. */
  private async catchUp(session: Session): Promise<{ news: string[]; images: Image[] }> {
    const history = await this.run.history();
    if (session.resumed) {
      const missed = history.filter((entry) => entry.seq > session.seen);
      return { news: [...(session.inTurn ? [CUT_SHORT] : []), ...newsOf(missed)], images: imagesOf(missed) };
    }

    const fresh = history.findLastIndex((entry) => entry.type !== "step.input") + 1;
    const news = [
      ...(session.instructed ? [] : [this.run.instructions, TOOLS_NOTE]),
      ...(fresh > 0 ? [digestOf(history.slice(0, fresh), await this.run.situation())] : []),
      ...newsOf(history.slice(fresh)),
    ];
    return { news, images: imagesOf(history.slice(fresh)) };
  }

  private async markSeen({ id, dir, costUsd }: Session): Promise<void> {
    const seen = (await this.run.history()).at(-1)?.seq ?? 0;
    this.saved = { id, dir, costUsd, seen, inTurn: this.turn !== undefined };
    await this.run.saveSession(this.saved);
  }
}

/** Agents report a running total, which starts again at zero if they lost count in a crash. */
function spend(session: Session, total: number | undefined): number | null {
  if (!total) return null;
  const spent = total >= session.costUsd ? total - session.costUsd : total;
  session.costUsd = total;
  return spent;
}
