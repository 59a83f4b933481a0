import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { StartOptions } from "../src/index.js";
import { answers, byModel, type Contender, models, RIGHT } from "./support/attempts.js";
import { tempFolder } from "./support/folders.js";
import { eventsOf, setUp, taskOf, until, verdictsOf, type World } from "./support/jobs.js";
import { bash, call, complete, never, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";
import { describeStores } from "./support/stores.js";

const git = true;
const checks = [RIGHT];
const pick = (attempt: string) => call("pick", { attempt, reason: "It is neater." });
const landed = (w: World, branch: string | null, path = "answer.txt") => w.git("show", `${branch}:${path}`);
const hasEnded = (w: World, name: string) => until(async () => taskOf(await w.status(), name).endedAt);

/** It begins only once another attempt has ended. */
const after =
  (wait: () => Promise<unknown>, contender: Contender): Contender =>
  (request) =>
    wait().then(() => contender(request) as ReturnType<typeof complete>);

describeStores((fresh) => {
  test("of attempts that pass at the same moment exactly one lands, whichever process runs the job", async () => {
    const { database } = await fresh();
    const w: World = await setUp(
      {
        "*": async ({ member, step }) => {
          if (step === 0) return [write("answer.txt", "right\n"), write(`${member}.txt`)];
          await until(() => w.model.requests.length === 8);
          return complete(`By ${member}.`);
        },
      },
      { git, config: { database } },
    );
    const job = await w.start({ attempts: 4, checks });
    await (await (await w.open()).job(job.id)).resume();
    const status = await job.result();

    const [delivery, ...others] = taskOf(status, "root").deliveries;
    const winner = delivery?.picked?.task;
    const accepted = (await eventsOf(job)).find((event) => event.type === "delivery.judged");
    expect([others, accepted]).toMatchObject([[], { task: winner, verdict: "accepted" }]);
    expect(status).toMatchObject({ status: "completed", summary: `By ${winner}.`, checked: true });
    expect(w.git("diff", "--name-only", "main", status.branch ?? "")).toBe(`answer.txt\n${winner}.txt`);
  });

  test("a person picks, also where calls are approved for them, and only once", async () => {
    const { database } = await fresh();
    const script = byModel({
      one: answers("right, once"),
      two: answers("right, twice"),
      bad: () => call("fail", { reason: "No." }),
    });
    const w = await setUp(script, { git, config: { database } });
    const job = await w.start({ attempts: models("one", "two", "bad"), pick: "ask", checks });
    const { approvals, paused } = await job.result();
    const id = approvals[0]?.id ?? "";
    expect([paused, approvals]).toMatchObject([{ kind: "approval", id }, [{ choices: ["attempt-1", "attempt-2"] }]]);

    await expect(job.approve(id)).rejects.toThrow("is a choice. Name one of attempt-1, attempt-2");
    await expect(job.pick("attempt-3")).rejects.toThrow('"attempt-3" cannot be picked');
    await expect(job.revise("attempt-1", "Again.")).rejects.toMatchObject({ code: "not_revisable" });
    const other = await (await w.open()).job(job.id);
    const picks = await Promise.allSettled([job.pick("Attempt-1"), other.pick("attempt-2")]);
    expect(picks.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);

    await job.resume();
    const { branch } = await job.result();
    expect(landed(w, branch)).toBe(picks[0].status === "fulfilled" ? "right, once" : "right, twice");
    expect((await job.diff({ task: "attempt-1" })).patch).toContain("+right, once");
    expect((await job.diff({ task: "attempt-2" })).patch).toContain("+right, twice");
  });
});

test("the winner's job is an ordinary one: its diff, its apply and more work, which the winner's model leads", async () => {
  const w: World = await setUp(
    byModel(
      {
        hasty: answers("wrong", { "junk.txt": "junk\n" }),
        sound: after(() => hasEnded(w, "attempt-1"), answers("right")),
        stuck: never,
      },
      { lead: ({ index }) => [write("more.txt"), complete("Added more.")][index] },
    ),
    { git },
  );
  const job = await w.start({ attempts: models("hasty", "sound", "stuck"), checks });
  const first = await job.result();
  expect(first.tasks.map(({ status }) => status)).toEqual(["completed", "failed", "completed", "cancelled"]);
  expect(taskOf(first, "root").deliveries).toMatchObject([
    {
      summary: "Wrote right.",
      checked: true,
      checks: [{ command: RIGHT, passed: true }],
      picked: { task: "attempt-2" },
    },
  ]);
  expect(w.calls("lead")).toBe(0);
  expect(await job.diff()).toEqual({ paths: ["answer.txt"], patch: expect.not.stringContaining("junk") });
  expect((await job.diff({ task: "attempt-1" })).paths).toEqual(["answer.txt", "junk.txt"]);
  // Only the loser that changed something has a branch left, and nobody has a worktree.
  expect(w.git("branch", "--list", "*-task-*")).toMatch(/^\S+-task-2$/);
  expect(w.git("worktree", "list").split("\n")).toHaveLength(1);

  await job.continue("Add more.");
  expect((await job.result()).status).toBe("completed");
  expect(w.request("lead", 0)).toMatchObject({
    step: 0,
    body: { model: "sound" },
    text: expect.stringContaining("Its summary: Wrote right."),
  });
  await expect(job.revise("attempt-2", "Again.")).rejects.toMatchObject({ code: "parent_finished" });
  expect(await job.apply()).toEqual(["answer.txt", "more.txt"]);
});

test("if none passes the job fails with each one's reason, and can be given more work", async () => {
  const w = await setUp(
    byModel(
      { hasty: answers("wrong"), shy: () => call("fail", { reason: "Too hard for me." }) },
      { lead: ({ index }) => [write("answer.txt", "right\n"), complete("Mended.")][index] },
    ),
    { git },
  );
  const job = await w.start({ attempts: models("hasty", "shy"), checks });
  expect(taskOf(await job.result(), "root").failure).toEqual({
    code: "no_winner",
    message: expect.stringMatching(
      /attempt-1 \(local\/hasty\), rejected: The check[\s\S]*attempt-2 \(local\/shy\), gave_up: Too hard/,
    ),
  });
  await job.continue("Try it yourself.");
  expect(landed(w, (await job.result()).branch)).toBe("right");
  expect(w.request("lead", 0).text).toContain("None of their work was kept");
});

test("the reviewer gets the diffs and each one's tests run on the others, and no contender's name", async () => {
  const signed = "right, neatly\nWritten by local/maker2, the Deluxe one.";
  const w = await setUp(
    byModel(
      {
        maker1: answers("right, crudely"),
        maker2: answers(signed, { "test/neat.sh": "grep -q neatly answer.txt || { echo Not neat.; exit 1; }\n" }),
        maker3: answers("wrong"),
      },
      { "root.pick": [pick("attempt-3"), pick("attempt-2")] },
    ),
    { git, files: { "test/old.sh": "true\n" }, profiles: { deluxe: "model: local/maker2" } },
  );
  const all = [RIGHT, "for each in test/*.sh; do sh $each || exit; done"];
  const status = await w.run({ attempts: ["local/maker1", "deluxe", "local/maker3"], pick: "review", checks: all });

  const { body, tools, text } = w.request("root.pick", 0);
  expect(text).toContain("| attempt-2 (test/neat.sh) | failed | passed |");
  expect(JSON.stringify(body)).not.toMatch(/maker\d|deluxe/i);
  expect(tools).not.toContain("write");
  const said = (member: string) =>
    w
      .request(member, 0)
      .text.replaceAll(w.home, "HOME")
      .replaceAll(status.id, "JOB")
      .replace(/System: .*/, "System: SYSTEM.");
  expect([said("root.pick"), said("attempt-1")].join("\n\n=====\n\n")).toMatchSnapshot();
  expect(body.tools?.find((tool) => tool.function.name === "pick")).toMatchSnapshot();

  expect(w.request("root.pick", 1).results).toContain("Name one of attempt-1, attempt-2");
  expect(taskOf(status, "root").deliveries[0]?.picked?.reason).toBe("The reviewer picked it: It is neater.");
  expect(landed(w, status.branch)).toBe(signed);
});

test.each([
  ["one survivor", "review", () => call("fail", { reason: "No." })],
  ["identical diffs", "review", answers("right")],
  ["identical diffs", "ask", answers("right")],
] as const)("with %s, %s needs nobody", async (_, mode, second) => {
  const w = await setUp(byModel({ one: answers("right"), two: second }), { git });
  const status = await w.run({ attempts: models("one", "two"), pick: mode });
  expect([status.status, status.approvals, w.calls("root.pick")]).toEqual(["completed", [], 0]);
  expect(landed(w, status.branch)).toBe("right");
});

test("a reviewer that picks nothing does not cost the job its result", async () => {
  const w: World = await setUp(
    byModel(
      { late: after(() => hasEnded(w, "attempt-2"), answers("right, late")), early: answers("right, early") },
      { "root.pick": () => "Both are fine." },
    ),
    { git },
  );
  const status = await w.run({ attempts: models("late", "early"), pick: "review" });
  expect(landed(w, status.branch)).toBe("right, early");
  expect(taskOf(status, "root").deliveries[0]?.picked?.reason).toContain("the reviewer made no pick");
});

test.each(["stop", "deny"] as const)(
  "after a %s nothing lands, and the attempts' work can still be read",
  async (how) => {
    const w = await setUp(byModel({ one: answers("right, once"), two: answers("right, twice") }), { git });
    const job = await w.start({ attempts: models("one", "two"), pick: "ask" });
    const { approvals } = await job.result();
    await (how === "stop" ? job.stop() : job.deny(approvals[0]?.id ?? "", "Neither."));
    const status = await job.result();
    expect(status.status).toBe(how === "stop" ? "cancelled" : "failed");
    expect(w.git("rev-parse", status.branch ?? "")).toBe(w.git("rev-parse", "main"));
    expect((await job.diff({ task: "attempt-2" })).patch).toContain("+right, twice");
    await expect(job.pick("attempt-1")).rejects.toThrow("is not waiting for a pick");
  },
);

test("a spent budget pauses the attempts, and raising it repeats no step", async () => {
  const w = await setUp(
    byModel({ one: answers("right, once"), two: answers("right, twice") }, { "root.pick": [pick("attempt-2")] }),
    { git },
  );
  const job = await w.start({ attempts: models("one", "two"), pick: "review", maxTokens: 1500, concurrency: 1 });
  expect((await job.result()).paused).toMatchObject({ kind: "budget" });
  await job.resume({ maxTokens: 3500 });
  expect([(await job.result()).paused?.kind, w.calls("root.pick")]).toEqual(["budget", 0]);
  await job.resume({ maxTokens: 100_000 });
  expect(landed(w, (await job.result()).branch)).toBe("right, twice");
  expect(w.model.requests).toHaveLength(5);
});

test("an endless check holds up no other attempt, and a flaky one is not run again on the winner", async () => {
  const log = join(tempFolder(), "log");
  const check = `if grep -q endless answer.txt; then echo endless >> ${log}; sleep 600; fi; ! grep -q once ${log} && echo once >> ${log}`;
  const isHanging = () =>
    until(async () => (await eventsOf(await w.muster.job())).some(({ type }) => type === "check.started"));
  const w: World = await setUp(byModel({ slow: answers("endless"), sound: after(isHanging, answers("right")) }), {
    git,
    config: { sandbox: "off", checks: [check] },
  });
  const status = await w.run({ attempts: models("slow", "sound") });
  expect([status.status, taskOf(status, "attempt-1").status]).toEqual(["completed", "cancelled"]);
  expect(readFileSync(log, "utf8").match(/once/g)).toHaveLength(1);
  expect(verdictsOf(status, "root")).toEqual(["accepted"]);
});

test.skipIf(!hasProgram("bwrap"))("an attempt finds nothing of another, on disk or through git's names", async () => {
  const look =
    "git log --all --reflog -p; git branch -a; git worktree list; cat ../task-2/answer.txt; git status --short";
  const w: World = await setUp(
    {
      "attempt-1": [write("answer.txt", "SECRET\n"), complete("SECRET"), () => w.asked("attempt-2", 3).then(never)],
      "attempt-2": [
        () => w.asked("attempt-1", 3).then(() => write("answer.txt", "right\n")),
        [bash(look), call("read", { path: "../task-2/answer.txt" })],
        complete("Done."),
      ],
    },
    { git },
  );
  const status = await w.run({ attempts: 2, checks });
  expect(w.git("log", "--all", "-p")).toContain("SECRET");
  const { text, results, tools } = w.request("attempt-2", 2);
  expect(results).toMatch(/# Sample[\s\S]*task-3[\s\S]*\?\? answer.txt/);
  expect(text).not.toMatch(/SECRET|attempt-1|-task-2|fatal|warning/);
  expect(tools.filter((name) => /^(memory|team|task)/.test(name))).toEqual([]);
  expect(status.status).toBe("completed");
});

test("a plan may have attempts, a function may be one, and the winner's output is the job's", async () => {
  const outputSchema = { type: "object", properties: { sum: { type: "number" } }, required: ["sum"] };
  const runners = { adder: () => ({ summary: "Added.", output: { sum: 5 }, no_changes: true }) };
  const w = await setUp({ "*": never }, { git, runners });
  const status = await w.run({
    plan: { goal: "Add.", checks: ["true"], attempts: ["local/slow", "adder"] },
    outputSchema,
  });
  expect(status).toMatchObject({ status: "completed", output: { sum: 5 } });
});

test("what cannot work is refused before anything is created", async () => {
  const w = await setUp({}, { git });
  const members = [{ name: "idle" }];
  const cases: [StartOptions, string][] = [
    [{ attempts: ["local/one", "nobody"], checks }, 'There is no contender "nobody". Name a model as provider/id'],
    [{ attempts: ["nowhere/one"], checks }, 'unknown provider, "nowhere"'],
    [{ attempts: ["explorer"], checks }, "is read-only"],
    [{ attempts: 2 }, "would only be the fastest"],
    [{ attempts: 0, checks }, "attempts"],
    [{ attempts: [], checks }, "attempts"],
    [{ attempts: 1e9, checks }, "raise limits.members"],
    [{ pick: "review" }, "nothing to pick from"],
    [{ attempts: 2, checks, isolation: "shared" }, "each needs a worktree"],
    [{ attempts: 2, checks, readOnly: true }, "no changes to compare"],
    [{ attempts: 2, checks, plan: { goal: "Go.", members } }, "there is no team"],
    [{ escalate: ["nobody"] }, 'There is no contender "nobody"'],
    [{ escalate: ["nowhere/one"] }, 'unknown provider, "nowhere"'],
  ];
  for (const [options, message] of cases)
    await expect(w.start(options), JSON.stringify(options)).rejects.toThrow(message);
  expect(await w.muster.jobs()).toEqual([]);

  const plain = await setUp({});
  await expect(plain.start({ attempts: 2, checks })).rejects.toThrow(/need a git repository.*without attempts/);
});

test("a commit has the winner's title", async () => {
  const titled: Contender = ({ step }) =>
    [write("answer.txt", "right\n"), complete("Done.", [], { title: "Give the answer" })][step];
  const w = await setUp(byModel({ titled, stuck: never }), { git });
  const job = await w.start({ attempts: models("stuck", "titled"), checks });
  await job.result();
  expect(await job.commit()).toMatchObject({ subject: "Give the answer", paths: ["answer.txt"] });
});

test("a winner that goes on to lead can do no more than the job's profile allows", async () => {
  const lead = [[write("secret.txt"), write("more.txt")], complete("Added more.")];
  const w = await setUp(byModel({ dear: answers("right") }, { lead: ({ index }) => lead[index] }), {
    git,
    profiles: { careful: "permissions: { deny: [Edit(secret.txt), Bash] }", bold: "model: local/dear" },
  });
  const job = await w.start({ profile: "careful", attempts: ["bold"], checks });
  await job.result();
  await job.continue("Add more.");
  await job.result();
  expect([(await job.diff()).paths, w.request("lead", 0).tools.includes("bash")]).toEqual([
    ["answer.txt", "more.txt"],
    false,
  ]);
});

test("an attempt that passes with the last of the budget lands", async () => {
  const w = await setUp(byModel({ one: answers("right") }), { git });
  const status = await w.run({ attempts: models("one"), checks, maxTokens: 2000 });
  expect([status.status, landed(w, status.branch)]).toEqual(["completed", "right"]);
});

test("a binary file that is named after a contender does not give it away", async () => {
  const w = await setUp(
    byModel(
      { maker1: answers("right"), maker2: answers("right, says maker2", { "maker2.bin": "\0\u0001" }) },
      { "root.pick": [pick("attempt-2")] },
    ),
    { git },
  );
  await w.run({ attempts: models("maker1", "maker2"), pick: "review", checks });
  const { text } = w.request("root.pick", 0);
  expect(text).toContain("+right, says [contender]");
  expect(text).not.toMatch(/maker\d/);
});
