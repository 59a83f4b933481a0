import fc from "fast-check";
import { expect, test } from "vitest";
import { input, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import { eventsOf, startWire } from "../../../test/support/model-wires.js";
import type { Entry, EntryBody, ReplyPart } from "../../types/transcript.js";
import { Conversation } from "./conversation.js";
import { BRIDGE, NO_RESULT, summaryMessage } from "./prompts.js";
import type { Target } from "./target.js";

const reply = (...parts: ReplyPart[]): EntryBody => ({ type: "step.reply", parts, model: "p/m" });
const result = (to: number, index: number, text: string): EntryBody => ({
  type: "step.result",
  reply: to,
  index,
  tool: "read",
  text,
  isError: false,
});

test("an untidy transcript becomes a request that a provider takes", async () => {
  const wire = await startWire(eventsOf["openai-chat"]({ text: "Done." }));
  const past: EntryBody[] = [
    input("Half a pair: \ud83d"),
    reply(
      { type: "call", id: "x", name: "read", args: { path: "a" } },
      { type: "call", id: "x", name: "functions.read", args: '{"path": ' },
      { type: "call", id: "", name: "read", args: [1] },
    ),
    result(2, 1, ""),
    input("News."),
    result(2, 0, "FIRST"),
    { type: "step.activity", title: "IGNORED", output: "", isError: false },
    reply(),
    reply({ type: "text", text: "\n" }),
  ];
  await runnerAt(wire.url).run(memoryRun({ past }).run);

  const sent = (id: string, name: string, args: object) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  });
  expect(wire.requests[0]?.body.messages).toEqual([
    { role: "system", content: "INSTRUCTIONS" },
    { role: "user", content: "Half a pair: \ufffd" },
    {
      role: "assistant",
      content: null,
      tool_calls: [
        sent("x", "read", { path: "a" }),
        sent("m00000201", "functions_read", { invalid_arguments: '{"path": ' }),
        sent("m00000202", "read", { invalid_arguments: [1] }),
      ],
    },
    { role: "tool", tool_call_id: "x", content: "FIRST" },
    { role: "tool", tool_call_id: "m00000201", content: "(empty)" },
    { role: "tool", tool_call_id: "m00000202", content: NO_RESULT },
    { role: "user", content: "News." },
    { role: "assistant", content: "(empty)" },
    { role: "user", content: "Continue." },
    { role: "assistant", content: "(empty)" },
    { role: "user", content: "Continue." },
  ]);
});

test("a history read bit by bit gives the same request as one read whole, with every call answered once", () => {
  const call = fc
    .constantFrom("a", "b", "", "m00000100")
    .map((id): ReplyPart => ({ type: "call", id, name: "read", args: {} }));
  const body = fc.oneof(
    fc.string().map(input),
    fc.array(call, { maxLength: 3 }).map((calls) => reply(...calls)),
    fc.tuple(fc.nat(8), fc.nat(2), fc.string()).map((args) => result(...args)),
  );
  const target = { provider: "p", id: "m", api: "anthropic" } as Target;
  fc.assert(
    fc.property(fc.array(body, { maxLength: 20 }), (bodies) => {
      const history = bodies.map((each, index): Entry => ({ ...each, seq: index + 1 }));
      let grown = new Conversation(target);
      for (const { seq } of history) {
        grown = grown.following(history.slice(0, seq));
        grown.prompt("I");
      }
      const prompt = new Conversation(target).following(history).prompt("I");
      const ids = (role: string) =>
        prompt.flatMap((message) =>
          message.role === role ? (JSON.stringify(message).match(/"toolCallId":"[\w-]+"/g) ?? []) : [],
        );

      expect(grown.prompt("I")).toEqual(prompt);
      expect(prompt.filter(({ role }) => role === "assistant")).toHaveLength(
        bodies.filter(({ type }) => type === "step.reply").length,
      );
      expect(ids("tool")).toEqual([...new Set(ids("assistant"))]);
    }),
    { seed: 1 },
  );
});

const CHAT = { provider: "p", id: "m", api: "openai-chat" } as Target;
const numbered = (bodies: EntryBody[]) => bodies.map((each, index): Entry => ({ ...each, seq: index + 1 }));

test("with bridges the roles alternate, and each prompt still extends the last", () => {
  const body = fc.oneof(
    fc.string().map(input),
    fc.constant(reply({ type: "text", text: "Said." })),
    fc.constant(reply({ type: "call", id: "call_1", name: "read", args: {} })),
  );
  fc.assert(
    fc.property(fc.array(body, { maxLength: 12 }), (bodies) => {
      const history = numbered([...bodies, input("Last.")]);
      const promptAt = (seq: number) =>
        new Conversation(CHAT, { reasoning: true, alternate: true }).following(history.slice(0, seq)).prompt("I");
      const whole = promptAt(history.length);

      expect(whole.map(({ role }) => role[0]).join("")).toMatch(/^su((at)*au)*$/);
      for (const id of JSON.stringify(whole).match(/(?<="toolCallId":")[^"]*/g) ?? []) expect(id).toMatch(/^\w{9}$/);
      for (const { seq } of history.filter(({ type }) => type === "step.input")) {
        expect(whole.slice(0, promptAt(seq).length)).toEqual(promptAt(seq));
      }
    }),
    { seed: 1 },
  );
});

test.each([
  ["m", []],
  ["devstral", [BRIDGE]],
])("for %s, texts are joined up to the situation after a summary, and no further", (id, bridge) => {
  const history: Entry[] = [
    { type: "step.summary", text: "GIST", keepFrom: 4, seq: 5 },
    { ...input("Kept."), seq: 4 },
    { ...input("Situation."), seq: 6 },
    { ...input("Mail."), seq: 7 },
  ];
  const prompt = new Conversation({ ...CHAT, id }).following(history).prompt("");

  expect(prompt.map(({ content }) => content)).toEqual(
    [`${summaryMessage("GIST")}\n\nKept.\n\nSituation.`, ...bridge, "Mail."].map((text) => [{ type: "text", text }]),
  );
});
