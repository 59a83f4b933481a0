import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { putFiles } from "./support/folders.js";
import { assign, plan, setUp, subagent, taskOf, verdictsOf, type World } from "./support/jobs.js";
import { bash, call, complete, write } from "./support/model.js";

const one = (more: object, rest = {}) => plan([assign("a", more)], rest);
const verdict = (accept: boolean, reason = "Because.") => call("verdict", { accept, reason });

test("the third refusal on evidence fails the task, and every attempt is kept", async () => {
  const w = await setUp({ a: [complete("1", ["../outside"]), complete("2", ["absent"]), complete("3")] });
  const status = await w.run(one({ roots: ["src"] }));
  expect(taskOf(status, "a").deliveries.map(({ findings }) => findings[0])).toEqual(
    [/outside the workspace/, /do not exist/, /no_changes/].map((cause) => expect.stringMatching(cause)),
  );
  expect([verdictsOf(status, "a"), taskOf(status, "a").failure?.code]).toEqual([
    ["revise", "revise", "rejected"],
    "rejected",
  ]);
});

test("the project's checks judge changes that have none, and an author's own check proves nothing", async () => {
  const w = await setUp(
    {
      writer: [write("w/x"), complete("Done.")],
      looker: [complete("Done.", [], { checks: ["false"] }), complete("Done.", [], { checks: ["true"] })],
    },
    { config: { checks: ["test -f w/x"] } },
  );
  const status = await w.run(plan([assign("writer", { roots: ["w"] }), assign("looker", { depends_on: ["writer"] })]));
  expect(taskOf(status, "writer").deliveries).toMatchObject([
    { risk: "D2", checked: true, checks: [{ command: "test -f w/x" }] },
  ]);
  expect(taskOf(status, "looker").deliveries).toMatchObject([
    { verdict: "revise" },
    { risk: "D1", checked: false, checks: [{ setBy: "author" }] },
  ]);
});

test("a check that cannot start or never ends has failed", async () => {
  const w = await setUp(
    { a: [complete("Done."), call("fail", { reason: "No." })] },
    { config: { limits: { commandSeconds: 1 } } },
  );
  const status = await w.run(one({ checks: ["no-such-program", "sleep 300"] }));
  expect(taskOf(status, "a").deliveries[0]?.checks.map(({ passed }) => passed)).toEqual([false, false]);
  expect(w.request("a", 1).results).toContain("Timed out");
});

test("a check that fails while others write is not held against its author", async () => {
  const w: World = await setUp({
    a: ({ step }) =>
      step < 4
        ? w.asked("noisy").then(() => complete("Done.", [], { no_changes: true }))
        : [write("a/ok"), complete("Done.")],
    noisy: [() => w.rested("a").then(() => complete("Done.", [], { no_changes: true }))],
  });
  const status = await w.run(
    plan([assign("a", { roots: ["a"], checks: ["test -f a/ok"] }), assign("noisy", { roots: ["n"] })]),
  );
  expect(verdictsOf(status, "a")).toEqual(["revise", "revise", "revise", "revise", "accepted"]);
  expect(w.request("a", 1).results).toContain("same directory: noisy");
});

test("an output must match its schema, and passes downstream", async () => {
  const w = await setUp({
    a: [complete("Done.", [], { output: { port: "x" } }), complete("Done.", [], { output: { port: 81 } })],
    b: [complete("Done.")],
  });
  const output_schema = { type: "object", properties: { port: { type: "number" } }, required: ["port"] };
  await w.run(plan([assign("a", { output_schema }), assign("b", { depends_on: ["a"] })]));
  expect(w.request("a", 1).results).toContain("port");
  expect(w.request("b", 0).news).toContain('{"port":81}');
});

test("each round has a fresh reviewer, and silence is a refusal", async () => {
  const w = await setUp(
    {
      a: [write("auth/login.js", "PLAIN\n"), complete("CLAIM-ONE"), complete("CLAIM-TWO"), complete("CLAIM-THREE")],
      "a.review": ({ text }) =>
        text.includes("CLAIM-ONE") ? "Looks fine!" : verdict(text.includes("CLAIM-THREE"), "HASH-IT"),
    },
    { profiles: { reviewer: "model: local/strict" } },
  );
  const status = await w.run(one({ roots: ["auth"] }));
  expect(verdictsOf(status, "a")).toEqual(["revise", "revise", "accepted"]);
  expect(w.request("a", 2).results).toContain("gave no verdict");
  expect(w.request("a", 3).results).toContain("HASH-IT");
  const last = w.request("a.review", -1);
  expect([last.step, last.body.model, last.tools.includes("write"), last.text.includes("+PLAIN")]).toEqual([
    0,
    "strict",
    false,
    true,
  ]);
  expect(status.runs.filter(({ member }) => member === "a")).toHaveLength(1);
});

test("weakening what judges the work costs a review, also where the check is the job's", async () => {
  const edits = { shrinks: "t/a.test.js", named: "c/check.js", script: "p/package.json", plain: "d/doc.md" };
  const files = {
    "t/a.test.js": "one(); two();",
    "c/check.js": "throw 1",
    "p/package.json": '{"scripts":{"test":"x"}}',
    "d/doc.md": "Long text.",
  };
  const w = await setUp(
    Object.fromEntries(Object.entries(edits).map(([name, path]) => [name, [write(path, "{}"), complete("Done.")]])),
    { files },
  );
  const members = Object.entries(edits).map(([name, path]) => assign(name, { roots: [path[0]] }));
  const status = await w.run(plan(members, { checks: ["node c/check.js"] }));
  expect(Object.keys(edits).map((name) => taskOf(status, name).deliveries[0]?.risk)).toEqual(["D3", "D3", "D3", "D2"]);
});

test("a parent is graded on its own changes, and a refused write raises its risk", async () => {
  const w = await setUp({
    a: [subagent("child", { roots: ["auth"] }), write("elsewhere"), complete("Done.")],
    child: [write("auth/x"), complete("Done.")],
  });
  const status = await w.run(one({ roots: ["auth"] }));
  expect(["child", "a"].map((name) => taskOf(status, name).deliveries.map(({ risk }) => risk))).toEqual([
    ["D3"],
    ["D2"],
  ]);
});

test("a review that the assignment asks for sees what its subagents wrote", async () => {
  const w = await setUp({
    a: [subagent("child", { roots: ["src"] }), complete("Done.")],
    child: [write("src/x", "BY-CHILD\n"), complete("Done.")],
  });
  await w.run(one({ roots: ["src"], risk: "D3" }));
  expect(w.request("a.review", 0).text).toContain("+BY-CHILD");
});

test("settings that a person creates while the job runs are not held against it", async () => {
  const byHand = () => {
    putFiles(w.dir, { "muster.yaml": "sandbox: auto\n" });
    return complete("Done.");
  };
  const w = await setUp({ lead: [bash("true"), () => sleep(50).then(byHand)] });
  expect(verdictsOf(await w.run({}), "root")).toEqual(["accepted"]);
});

test("settings that a shell command created are refused", async () => {
  const w = await setUp(
    { a: [bash("touch muster.yaml"), complete("Done."), bash("mv muster.yaml notes"), complete("Done.")] },
    { config: { sandbox: "off" } },
  );
  expect(verdictsOf(await w.run(one({ roots: ["."] })), "a")).toEqual(["revise", "accepted"]);
  expect(w.request("a", 2).results).toContain("muster.yaml");
});
