import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Json } from "../../types/json.js";
import type { ReplyPart, Usage } from "../../types/transcript.js";
import { relativeTo } from "../../workspace/paths.js";
import type { RunHandle } from "../runner.js";
import { isMusterCall, pathsOf } from "./permissions.js";

const KEPT_CHARS = 50 * 1024;

type Use = ToolCallUpdate & { printed: string };

/** Turns the updates of one turn into entries of the transcript, in their order. */
export class Updates {
  private parts: { type: "text" | "reasoning"; text: string }[] = [];
  private readonly uses = new Map<string, Use>();
  /** Shows what is being said. Each stored reply has its own. */
  private show: ReturnType<RunHandle["stream"]> | undefined;
  private writing: Promise<unknown> = Promise.resolve();
  /** What the agent's session has cost so far, if it says. */
  costUsd: number | undefined;
  /** Codex ends a turn as usual after its model failed, and tells only by its thread's status. */
  broken = false;

  constructor(
    private readonly run: RunHandle,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Whether a tool of the agent's own is under way. */
  get busy(): boolean {
    return [...this.uses.values()].some((use) => !isMusterCall(use, this.run.tools));
  }

  add(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
      case "agent_thought_chunk":
        if (update.content.type !== "text") break;
        this.say(update.sessionUpdate === "agent_message_chunk" ? "text" : "reasoning", update.content.text);
        break;
      case "tool_call":
      case "tool_call_update":
        this.track(update);
        break;
      case "usage_update":
        if (update.cost?.currency === "USD") this.costUsd = update.cost.amount;
        break;
      case "session_info_update": {
        const status = (update._meta?.codex as { threadStatus?: { type: string } } | undefined)?.threadStatus;
        if (status?.type === "systemError") this.broken = true;
      }
    }
  }

  /** Joins an update, or a permission request, to what is known of the same call. */
  join(update: ToolCallUpdate): Use {
    const { toolCallId } = update;
    const known = this.uses.get(toolCallId);
    const given = Object.entries(update).filter(([, value]) => !isBlank(value));
    const chunk = (update._meta?.terminal_output_delta as { data?: string } | undefined)?.data ?? "";
    const printed = `${known?.printed ?? ""}${chunk}`.slice(-KEPT_CHARS);
    const use = { ...known, ...Object.fromEntries(given), toolCallId, printed };
    if (known) this.uses.set(toolCallId, use);
    return use;
  }

  /** Stores what was said so far, and resolves when all before it is stored. */
  flush(): Promise<unknown> {
    const parts = this.take();
    if (parts.length > 0) this.write({ reply: { parts } });
    return this.writing;
  }

  /** What was said since the last tool call. */
  take(): ReplyPart[] {
    this.show = undefined;
    return this.parts.splice(0).filter(({ text }) => text.trim());
  }

  private say(type: "text" | "reasoning", text: string): void {
    this.show ??= this.run.stream();
    this.show(type, text);
    const last = this.parts.at(-1);
    if (last?.type === type) last.text += text;
    else this.parts.push({ type, text });
  }

  private track(update: ToolCallUpdate): void {
    const use = this.join(update);
    if (!this.uses.has(use.toolCallId)) void this.flush();
    this.uses.set(use.toolCallId, use);
    if (use.status !== "completed" && use.status !== "failed") return;
    this.uses.delete(use.toolCallId);
    // The host has stored these itself.
    if (isMusterCall(use, this.run.tools)) return;

    const input = JSON.stringify(use.rawInput ?? null).length <= KEPT_CHARS ? (use.rawInput as Json) : undefined;
    const title = titleOf(use, this.run.dir);
    this.write({
      activity: { title, input, output: outputOf(use).slice(-KEPT_CHARS), isError: use.status === "failed" },
    });
  }

  private write(progress: Parameters<RunHandle["report"]>[0]): void {
    this.writing = this.writing.then(() => this.run.report(progress)).catch(this.onError);
  }
}

/** OpenCode's requests carry empty fields where its updates had full ones. */
function isBlank(value: unknown): boolean {
  return value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
}

/** Each agent has its own titles for work on files, and some leave out the verb or the path. */
function titleOf(use: Use, dir: string): string {
  const paths = pathsOf(use).map((path) => relativeTo(dir, path) ?? path);
  const isOnFiles = ["read", "edit", "delete", "move"].includes(use.kind ?? "") && paths.length > 0;
  return isOnFiles ? `${use.kind} ${paths.join(", ")}` : (use.title ?? use.name ?? "A tool of the agent's own");
}

function outputOf({ content, rawOutput, printed }: Use): string {
  if (printed) return printed;
  const lines = (content ?? []).flatMap((part) => {
    if (part.type === "diff") return part.path;
    return part.type === "content" && part.content.type === "text" ? part.content.text : [];
  });
  if (lines.length > 0) return lines.join("\n");
  return typeof rawOutput === "string" ? rawOutput : (JSON.stringify(rawOutput) ?? "");
}

export type Tokens = Partial<
  Record<"totalTokens" | "inputTokens" | "outputTokens" | "cachedReadTokens" | "cachedWriteTokens", number | null>
>;

/** Some agents count cached tokens among the input and some beside it; the total tells which. */
export function usageOf(tokens: Tokens | null | undefined, costUsd: number | null): Usage {
  const count = (name: keyof Tokens): number => Math.max(0, Math.round(Number(tokens?.[name])) || 0);
  const input = count("inputTokens") + count("cachedReadTokens") + count("cachedWriteTokens");
  const total = Math.max(count("totalTokens") || input + count("outputTokens"), count("outputTokens"));
  const inputTokens = Math.min(input, total - count("outputTokens"));
  return { inputTokens, outputTokens: total - inputTokens, cachedTokens: count("cachedReadTokens"), costUsd };
}
