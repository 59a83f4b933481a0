import { expect, test } from "vitest";
import { isCallInText } from "../src/protocols/finish-text.js";
import { assign, plan, read, setUp, taskOf, verdictsOf } from "./support/jobs.js";
import { bash, call, complete, write } from "./support/model.js";
import { eventsOf, startWire } from "./support/model-wires.js";

test.each(["shared", "worktree"] as const)(
  "words after a reminder are judged by the checks (%s)",
  async (isolation) => {
    const w = await setUp(
      { lead: [write("a.txt", "bad"), "Done.", "FIRST-CLAIM", write("a.txt", "good"), "Done.", "SECOND-CLAIM"] },
      { git: true },
    );
    const status = await w.run({ isolation, checks: ["grep good a.txt"] });

    expect(status).toMatchObject({ status: "completed", summary: "SECOND-CLAIM", checked: true });
    expect(verdictsOf(status, "root")).toEqual(["revise", "accepted"]);
    expect(w.request("lead", 3).body.messages.slice(-2)).toEqual([
      { role: "assistant", content: "FIRST-CLAIM" },
      { role: "user", content: expect.stringMatching(/taken as a call of complete.*grep good a.txt` failed/s) },
    ]);
  },
);

test("words that the checks keep refusing fail the task", async () => {
  const w = await setUp({ lead: ({ step }) => (step === 0 ? write("a.txt") : "It works.") });
  const status = await w.run({ checks: ["false"] });
  expect([taskOf(status, "root").failure?.code, w.calls("lead")]).toEqual(["rejected", 5]);
});

test.each([
  ["no file has changed", read(), ["true"]],
  ["nobody has set a check", write("a.txt"), []],
])("words deliver nothing if %s", async (_, first, checks) => {
  const w = await setUp({ lead: ({ step }) => (step === 0 ? first : "It works.") });
  expect(taskOf(await w.run({ checks }), "root").failure?.code).toBe("no_delivery");
});

test("words that are taken for a delivery wait for its review, and are cut to a summary's length", async () => {
  const w = await setUp({ mate: [write("src/a.js"), "Done.", "long ".repeat(2000)] });
  const status = await w.run(plan([assign("mate", { roots: ["src"], checks: ["true"], risk: "D3" })]));
  expect(taskOf(status, "mate").deliveries).toMatchObject([{ verdict: "accepted", review: { accept: true } }]);
  expect(taskOf(status, "mate").deliveries[0]?.summary).toHaveLength(8000);
});

test("a read-only job is answered in words, and can write nothing", async () => {
  const w = await setUp({ lead: [bash("touch a.txt"), "It is a sample."] });
  expect(await w.run({ readOnly: true })).toMatchObject({ status: "completed", summary: "It is a sample." });
  expect([w.calls("lead"), w.text("a.txt"), w.request("lead", 0).tools.includes("write")]).toEqual([2, null, false]);
});

test("an empty reply is no answer to a read-only job", async () => {
  const w = await setUp({ lead: [" ", "It is a sample."] });
  expect(await w.run({ readOnly: true })).toMatchObject({ status: "completed", summary: "It is a sample." });
  expect(w.request("lead", 1).news).toContain("Your reply was empty");

  const silent = await setUp({ lead: () => " " });
  expect(taskOf(await silent.run({ readOnly: true }), "root").failure?.code).toBe("no_delivery");
});

test("a reply that was cut off is never a delivery", async () => {
  const wire = await startWire(eventsOf["openai-chat"]({ text: "It is a sam", long: true }));
  const config = { model: "wire/m", providers: { wire: { api: "openai-chat", baseUrl: wire.url } } };
  const status = await (await setUp({}, { config })).run({ readOnly: true });
  expect(taskOf(status, "root").failure).toMatchObject({
    code: "no_delivery",
    message: expect.stringContaining("cut off"),
  });
});

test("a call written as text is told how to call, and the person how to mend the server", async () => {
  const asText = '<tool_call>{"name": "complete", "arguments": {"summary": "Done."}}</tool_call>';
  const w = await setUp({ lead: ({ step }) => (step === 0 ? write("a.txt") : asText) });
  const status = await w.run({ checks: ["true"] });
  expect(w.request("lead", 2).news).toContain("You wrote a tool call as text");
  expect(taskOf(status, "root").failure).toMatchObject({
    code: "no_delivery",
    message: expect.stringContaining("--jinja"),
  });
});

test.each([
  [true, '```json\n{"name": "read", "parameters": {"path": "a"}}\n```'],
  [true, "<tool_call>\n<function=read>\n<parameter=path>a</parameter>"],
  [true, '[TOOL_CALLS]read[ARGS]{"path": "a"}'],
  [true, '<|channel|>commentary to=functions.read<|message|>{"path": "a"}'],
  [true, '<invoke name="Read"><parameter name="path">a</parameter></invoke>'],
  [true, 'I will look.\nread(path="a")'],
  [true, '{"name": "read_file", "arguments": {"path": "a"}}'],
  [true, "<function=run_shell_command>\n<parameter=command>ls</parameter>"],
  [true, '<tool_call>\n{"arguments": {"path": "a"}, "name": "read"}\n</tool_call>'],
  [true, '<tool_call>{"name": "browse", "arguments": {}}</tool_call>'],
  [false, "It ends with:\nlist(items=found)"],
  [false, "I read the file, and called read(fd) in the fix."],
  [false, 'The parser handles <tool_call> tags, and {"name": "ada", "arguments": 1}.'],
])("a call in text: %s for %j", (expected, words) => {
  expect(isCallInText(words, ["read", "bash"])).toBe(expected);
});

test.each([2, 3, 5])("a cycle of %i calls is warned of in its third round, and fails in its sixth", async (length) => {
  const w = await setUp({ lead: ({ step }) => read(`missing-${step % length}`) });
  const status = await w.run();
  expect([taskOf(status, "root").failure?.code, w.calls("lead")]).toEqual(["loop", 6 * length]);
  expect(w.model.of("lead").findIndex(({ results }) => results.includes("Warning"))).toBe(3 * length);
});

test("the same change of plan is a loop, although each one ends the lead's turn", async () => {
  const create = call("team_create", { members: [assign("mate")], wait: true });
  const again = call("team_replan", { revise: [{ name: "mate", instructions: "Again." }], wait: true });
  const w = await setUp({ lead: ({ step }) => (step === 0 ? create : again), mate: () => complete("Done.") });
  expect([taskOf(await w.run(), "root").failure?.code, w.calls("lead")]).toEqual(["loop", 7]);
  expect(w.request("lead", 4).results).toContain("Warning");
});

test("so is one that the lead follows with words each time", async () => {
  const create = call("team_create", { members: [assign("mate")] });
  const again = call("team_replan", { revise: [{ name: "mate", instructions: "Again." }] });
  const w = await setUp({
    lead: ({ step }) => (step === 0 ? create : step % 2 ? "I will wait." : again),
    mate: async ({ step }) => {
      await w.rested("lead", step + 1);
      return complete("Done.");
    },
  });
  expect(taskOf(await w.run(), "root").failure?.code).toBe("loop");
});

test("the same test run between different edits is no loop", async () => {
  const w = await setUp({
    lead: ({ step }) => (step === 14 ? complete("Done.") : step % 2 ? read() : write("a.txt", `try ${step}`)),
  });
  expect((await w.run()).status).toBe("completed");
  expect(w.request("lead", -1).text).not.toContain("Warning");
});
