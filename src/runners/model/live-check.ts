import type { Environment } from "../../types/json.js";
import { callsOf, type Entry, type EntryBody, type Reply } from "../../types/transcript.js";
import { RunFault, type RunHandle } from "../runner.js";
import { modelRunner } from "./runner.js";
import { type ModelSettings, reach, type Target } from "./target.js";

export interface Exchange {
  target: Target;
  /** The reply to the request for a call, and the reply to the call's result, as far as they came. */
  replies: Reply[];
  /** What ended the exchange early. */
  fault?: RunFault;
}

/** Claude caches no prompt under 4,096 tokens, and that is also where a local server is most likely to cut one. */
const PADDING_TOKENS = 6000;
/** About twelve tokens, in a tokenizer's count as in Muster's. */
const PADDING = "This connection only gives the request its full size.\n";
/** Enough for a model that thinks first. */
const MOST_OUTPUT_TOKENS = 4000;

const PING = {
  name: "ping",
  description: "Tests the connection.",
  inputSchema: { type: "object", properties: { note: { type: "string", description: "Any word." } } },
} satisfies RunHandle["tools"][number];

/** Has the built-in runner make a call, take its result and ask again, with a host that stores nothing. */
export async function exchangeWith(model: string, settings: ModelSettings, env: Environment): Promise<Exchange> {
  const target = await reach(model, settings, env);
  const lines = Math.floor(Math.min(PADDING_TOKENS, target.window / 2) / 12);
  const history: Entry[] = [];
  const replies: Reply[] = [];
  const store = (body: EntryBody): number => history.push({ ...body, seq: history.length + 1 });
  let over = false;
  store({ type: "step.input", text: "Call the tool ping once. When you have its result, answer with one word." });

  const run: Partial<RunHandle> = {
    jobId: "doctor",
    member: "doctor",
    profile: { name: "doctor", description: "", instructions: "" },
    instructions: `This is a test of the connection.\n${PADDING.repeat(lines)}`,
    tools: [PING],
    signal: new AbortController().signal,
    session: null,
    nextStep: async () => (over ? null : { entries: [], situation: "", task: null }),
    history: async () => history,
    async reply(reply) {
      const seq = store({ type: "step.reply", ...reply });
      const calls = callsOf(reply);
      over = replies.push(reply) === 2 || calls.length === 0;
      for (const [index, { name }] of calls.entries()) {
        store({ type: "step.result", reply: seq, index, tool: name, text: "pong", isError: false });
      }
    },
    async summarise() {
      const message = `${model} has no room for a request of about ${lines * 12} tokens. Give it a larger window.`;
      throw new RunFault(message, { kind: "person" });
    },
    overBudget({ outputTokens }) {
      over ||= outputTokens > MOST_OUTPUT_TOKENS;
      return over;
    },
    stream: () => () => {},
    notice: async () => {},
    report: async () => {},
    saveSession: async () => {},
  };
  try {
    await modelRunner({ model, settings, env }).run(run as RunHandle);
    return { target, replies };
  } catch (error) {
    if (!(error instanceof RunFault)) throw error;
    return { target, replies, fault: error };
  }
}
