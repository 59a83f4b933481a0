import type { ProviderSettings } from "../../src/config/settings.js";
import { modelRunner } from "../../src/runners/model/runner.js";
import type { RunHandle } from "../../src/runners/runner.js";
import type { Profile } from "../../src/types/profile.js";
import {
  callsOf,
  type Entry,
  type EntryBody,
  type Image,
  type ToolCall,
  type Usage,
} from "../../src/types/transcript.js";

interface Options {
  /** The transcript so far. Entries are numbered from 1. */
  past?: EntryBody[];
  steps?: number;
  profile?: Partial<Profile>;
  result?: (call: ToolCall) => string;
  images?: (call: ToolCall) => Image[];
  /** Whether a summary spends the budget. */
  poor?: boolean;
}

export const input = (text: string): EntryBody => ({ type: "step.input", text });

/** A host for the model runner that keeps everything in memory. The run ends at a reply without calls. */
export function memoryRun({
  past = [input("Begin.")],
  steps = 100,
  profile,
  result = () => "RESULT",
  images,
  poor,
}: Options = {}) {
  const entries: Entry[] = [];
  const reported: Usage[] = [];
  const notices: string[] = [];
  const fragments: string[][] = [];
  const controller = new AbortController();
  let history: Entry[] = [];
  let [taken, over] = [0, false];

  function store(body: EntryBody) {
    // As text, because that is how it would reach the next process.
    const entry: Entry = JSON.parse(JSON.stringify({ ...body, seq: entries.length + 1 }));
    if (entry.type !== "step.summary") history.push(entry);
    else history = [entry, ...entries.filter((each) => each.seq >= entry.keepFrom && each.type !== "step.summary")];
    return entries.push(entry);
  }
  past.forEach(store);

  const run: Partial<RunHandle> = {
    jobId: "job-1",
    member: "后端",
    profile: { name: "general", description: "", instructions: "", ...profile },
    instructions: "INSTRUCTIONS",
    tools: [
      {
        name: "read",
        description: "Reads.",
        inputSchema: { type: "object", properties: { path: { type: "string" } } },
      },
    ],
    signal: controller.signal,
    nextStep: async () => (over || taken++ === steps ? null : { entries: [], task: null }),
    history: async () => history,
    async reply(reply) {
      const seq = store({ type: "step.reply", ...reply });
      over = callsOf(reply).length === 0;
      for (const [index, call] of callsOf(reply).entries()) {
        const content = { text: result(call), loaded: images?.(call) };
        store({ type: "step.result", reply: seq, index, tool: call.name, ...content, isError: false });
      }
    },
    async summarise(summary) {
      store({ type: "step.summary", ...summary });
      store(input("SITUATION"));
      over = poor === true;
      return !poor;
    },
    stream: () => (kind, text) => void fragments.push([kind, text]),
    overBudget: () => false,
    session: null,
    async saveSession(session) {
      run.session = JSON.parse(JSON.stringify(session));
    },
    async notice(text) {
      notices.push(text);
    },
    async report(progress) {
      if ("usage" in progress) reported.push(progress.usage);
    },
  };
  const only = <Type extends Entry["type"]>(type: Type) =>
    entries.filter((entry): entry is Extract<Entry, { type: Type }> => entry.type === type);
  return { run: run as RunHandle, entries, only, reported, notices, fragments, controller };
}

export const KEY = "dummy-key-for-tests";

/** The model runner for `p/<id>`, where the provider `p` is a server of the test's own. */
export function runnerAt(
  baseUrl: string,
  provider: Partial<ProviderSettings> = {},
  { id = "m", prices = {}, silenceMs = 100_000 } = {},
) {
  const providers = { p: { api: "openai-chat" as const, baseUrl, apiKeyEnv: "P_KEY", ...provider } };
  return modelRunner({ model: `p/${id}`, settings: { providers, prices }, env: { P_KEY: KEY }, silenceMs });
}
