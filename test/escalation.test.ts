import { expect, test } from "vitest";
import { answers, byModel, models, RIGHT } from "./support/attempts.js";
import { putFiles } from "./support/folders.js";
import {
  assign,
  eventsOf,
  plan,
  read,
  setUp,
  subagent,
  taskOf,
  team,
  verdictsOf,
  WAIT,
  type World,
} from "./support/jobs.js";
import { bash, call, complete, write } from "./support/model.js";
import { describeStores } from "./support/stores.js";

const checks = [RIGHT];
const modelsOf = (w: World, member: string) => w.model.of(member).map(({ body }) => body.model);

describeStores((fresh) => {
  test("a rejected task passes down the list, each time with a fresh context, the findings and the files", async () => {
    const { database } = await fresh();
    const dear = [read("draft.txt"), write("answer.txt", "right\n"), complete("Mended.")];
    const w = await setUp(
      byModel({
        scripted: answers("wrong", { "draft.txt": "DRAFT\n" }),
        middling: answers("amiss"),
        dear: ({ step }) => dear[step],
      }),
      { config: { database } },
    );
    const job = await w.start({
      checks: [`${RIGHT} || { cat answer.txt; exit 1; }`],
      escalate: models("middling", "dear", "unused"),
    });
    const status = await job.result();

    expect(modelsOf(w, "lead").join(" ")).toMatch(/^(scripted ){4}(middling ){4}dear dear dear$/);
    const first = w.request("lead", 8);
    expect(first.step).toBe(0);
    expect(first.text.slice(first.text.indexOf("The job:"), first.text.indexOf('You are "lead"'))).toMatchSnapshot();
    expect(w.request("lead", 9).results).toContain("DRAFT");
    expect(taskOf(status, "root")).toMatchObject({ status: "completed", version: 3, failure: null });
    expect(status.runs.map(({ finishReason }) => finishReason)).toEqual(["failed", "failed", "completed"]);
    expect((await eventsOf(job)).filter(({ type }) => type === "job.finished")).toHaveLength(1);
    expect((await job.diff({ turn: 1 })).paths).toEqual(["answer.txt", "draft.txt"]);
    expect(await job.undo()).toEqual(["answer.txt", "draft.txt"]);
  });
});

test.each([
  ["loop", () => read(), "the same read call"],
  ["no_delivery", () => "I think so.", "stopped without delivering"],
  ["step_limit", ({ step }: { step: number }) => read(`${step}.txt`), "took 7 steps"],
])("a task that fails as %s escalates", async (code, scripted, why) => {
  const config = { escalate: ["local/dear"], limits: { steps: 7 } };
  const w = await setUp(byModel({ scripted, dear: answers("right") }), { config });
  const job = await w.start({ checks });
  expect((await job.result()).status).toBe("completed");
  expect(await eventsOf(job)).toContainEqual(expect.objectContaining({ failure: expect.objectContaining({ code }) }));
  expect(w.request("lead", -2).text).toContain(why);
});

test("nobody else is paid for a task that passes or is given up, and the last contender's failure stands", async () => {
  const shy = () => call("fail", { reason: "It cannot be done." });
  const contenders = { able: answers("right"), shy, hasty: answers("wrong"), dear: answers("amiss") };
  const w = await setUp(byModel(contenders));
  const failureOf = async (model: string) => {
    const job = await (await w.open({ model })).start({ goal: "Answer.", checks, escalate: ["local/dear"] });
    return taskOf(await job.result(), "root").failure?.code;
  };
  expect([await failureOf("local/able"), await failureOf("local/shy")]).toEqual([undefined, "gave_up"]);
  expect(modelsOf(w, "lead")).not.toContain("dear");
  expect(await failureOf("local/hasty")).toBe("rejected");
  expect(modelsOf(w, "lead").filter((model) => model === "dear")).toHaveLength(4);
});

test("a member is cheap again for its next task, and nothing downstream learns of the failure", async () => {
  const w = await setUp(
    byModel({
      scripted: (request) => (request.text.includes("easy part") ? complete("Easy.") : answers("wrong")(request)),
      dear: answers("right"),
    }),
    { profiles: { cheap: "escalate: strong", strong: "model: local/dear" } },
  );
  const tasks = [
    assign("hard", { profile: "cheap", roots: ["."], checks }),
    assign("easy", { profile: "cheap", depends_on: ["hard"] }),
  ];
  const job = await w.start(plan([{ name: "worker", profile: "cheap" }], { tasks }));
  expect((await job.result()).status).toBe("completed");
  expect(modelsOf(w, "worker").slice(3)).toEqual(["scripted", "dear", "dear", "scripted"]);
  expect(w.request("worker", -1)).toMatchObject({ step: 0, text: expect.stringContaining("Wrote right.") });
  expect(await eventsOf(job)).not.toContainEqual(expect.objectContaining({ status: "blocked" }));
});

test("whoever delegated gets only the result of the contender that took over", async () => {
  const lead = [subagent("helper", { roots: ["."], checks }), complete("Done.")];
  const w = await setUp(byModel({ scripted: answers("wrong"), dear: answers("right") }, { lead }));
  expect((await w.run({ escalate: ["local/dear"] })).status).toBe("completed");
  expect(w.request("lead", 1).results).toMatch(/^Subagent "helper" completed version 2/);
});

test("a team works on while another contender takes over from its lead, and is told what the person wrote", async () => {
  const w: World = await setUp({
    lead: ({ body, step, text }) => {
      if (body.model === "dear") return text.includes('"mate" completed') ? complete("Done.") : WAIT;
      return step === 0 ? team(assign("mate")) : step === 1 ? WAIT : read();
    },
    mate: async () => {
      await w.rested("lead");
      await (await w.muster.job()).send("lead", "Use tabs.");
      await w.rested("lead", 3);
      return complete("Did my part.");
    },
  });
  const status = await w.run({ escalate: ["local/dear"] });
  expect([status.status, verdictsOf(status, "mate"), w.calls("mate")]).toEqual(["completed", ["accepted"], 1]);
  expect(w.model.of("lead").find(({ body }) => body.model === "dear")?.text).toMatch(/Use tabs\.[\s\S]*It has a team/);
});

test("a contender can do no more than the member that it takes over from", async () => {
  const dear = [[write("secret.txt"), bash("echo hi")], write("answer.txt", "right\n"), complete("Done.")];
  const w = await setUp(byModel({ scripted: answers("wrong"), dear: ({ step }) => dear[step] }), {
    profiles: {
      careful: "permissions: { deny: [Edit(secret.txt), Bash] }\nescalate: [bold]",
      bold: "model: local/dear",
    },
  });
  expect((await w.run({ profile: "careful", checks })).status).toBe("completed");
  expect([w.text("secret.txt"), w.request("lead", -1).tools.includes("bash")]).toEqual([null, false]);
});

test("in a conversation, the next contender gets the turn's words, and turns keep their numbers", async () => {
  const mend = [write("answer.txt", "right\n"), "Mended.", "You are welcome."];
  const w = await setUp(
    byModel({
      scripted: (request) => (request.step === 0 ? "Hello." : answers("wrong")({ ...request, step: request.step - 1 })),
      dear: ({ step }) => mend[step],
    }),
  );
  const job = await w.start({ goal: "Say hello.", conversation: true, checks, escalate: ["local/dear"] });
  for (const words of ["Now answer.", "Thanks."]) {
    await job.result();
    await job.continue(words);
  }
  await job.result();
  expect(w.request("lead", -3).text).toMatch(/began with:\nSay hello\.[\s\S]*Now answer\./);
  const turns = (await eventsOf(job)).flatMap((event) => (event.type === "job.finished" && event.turn) || []);
  expect(turns.map(({ number, paths }) => [number, paths])).toEqual([
    [1, []],
    [2, ["answer.txt"]],
    [3, []],
  ]);
});

test("an attempt escalates as any task does", async () => {
  const w = await setUp(byModel({ hasty: answers("wrong"), dear: answers("right") }), { git: true });
  const status = await w.run({ attempts: models("hasty"), checks, escalate: ["local/dear"] });
  expect([taskOf(status, "attempt-1").version, w.git("show", `${status.branch}:answer.txt`)]).toEqual([2, "right"]);
});

test("a project's files name a contender only once they are trusted", async () => {
  const w = await setUp(byModel({ scripted: answers("wrong"), dear: answers("right") }));
  putFiles(w.dir, {
    "muster.yaml": "escalate: [local/dear]\n",
    ".muster/agents/own.md": "---\nescalate: [local/dear]\n---\n",
  });
  expect((await w.run({ checks, profile: "own" })).status).toBe("failed");
  const job = await (await w.open({ trust: true })).start({ goal: "Answer.", checks });
  expect((await job.result()).status).toBe("completed");
});

test("a commit after an escalated turn tells only of the turn that it holds", async () => {
  const dear = [write("answer.txt", "right\n"), complete("The first."), write("more.txt"), complete("The second.")];
  const w = await setUp(byModel({ scripted: answers("wrong"), dear: ({ step }) => dear[step] }), { git: true });
  const job = await w.start({ checks, escalate: ["local/dear"] });
  await job.result();
  await job.commit();
  await job.continue("Add more.");
  await job.result();
  await job.commit();
  expect(w.git("log", "-1", "--format=%B")).toMatch(/^The second(?![\s\S]*The first)/);
});
