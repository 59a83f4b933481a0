import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { JobEvent } from "../src/index.js";
import { cliProject, eventsIn, member, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, call, complete, httpError, inOrder, never, type Script, write } from "./support/model.js";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
const edit = (path: string, old_text: string, new_text: string) => call("edit", { path, old_text, new_text });

async function chatProject(script: Script, options?: Parameters<typeof cliProject>[1]) {
  const m = await cliProject(script, options);
  /** Pipes lines into a conversation, and expects its exit code. */
  async function chat(code: number, lines: string[], ...flags: string[]) {
    const { child, ended } = m.start("chat", ...flags);
    child.stdin.end(lines.map((line) => `${line}\n`).join(""));
    const result = await ended;
    expect(result.code, result.stderr + result.stdout).toBe(code);
    return result;
  }
  const events = async <Type extends JobEvent["type"]>(type: Type) =>
    eventsIn((await m.exits(0, "logs", "--json")).stdout).filter(
      (event): event is Extract<JobEvent, { type: Type }> => event.type === type,
    );
  const news = (index: number, name = "lead") => m.model.of(name).at(index)?.news;
  return { ...m, chat, events, news, has: (path: string) => existsSync(join(m.dir, path)) };
}

describe("turns", () => {
  test("each line is a turn of one job, however the lines were saved, and only a turn that changes files is checked", async () => {
    const m = await chatProject({
      lead: inOrder("It is **small**.", write("a.txt"), "Wrote it.", "Yes.", "Yes again."),
    });
    const { stdout } = await m.chat(
      0,
      ["\uFEFFWhat is it?\r", "", "Write a.\r", "Sure?", "Sure?"],
      "--check",
      "test -f a.txt",
    );

    expect(stdout).toContain("It is **small**.\n── Turn 1 · 1.0k tokens");
    expect(stdout).toContain("── Turn 2 · 1 file: a.txt · ✓ test -f a.txt · 2.0k tokens");
    expect(await m.json("list")).toMatchObject([{ goal: "What is it?", conversation: true }]);
    expect(await m.events("check.started")).toHaveLength(1);
    expect([3, 4].map((index) => m.news(index))).toEqual(Array(2).fill("Message from the person you work for:\nSure?"));
    const [first, ...later] = m.model.requests.map(({ body }) =>
      JSON.stringify([body.tools, body.messages]).slice(0, -2),
    );
    expect(later.every((request, index) => request.startsWith(later[index - 1] ?? first ?? "-"))).toBe(true);
  });

  test("a failed turn ends nothing; a question after it is not checked, and the next change answers for both", async () => {
    const lead = inOrder(write("bad.txt"), "Done.", "Done!", "Done!!", "It failed.", write("ok.txt"), "Mended.");
    const m = await chatProject({ lead });
    const { stdout } = await m.chat(0, ["Break it.", "What happened?", "Mend it."], "--check", "test -f ok.txt");

    expect(stdout).toContain("── Turn 1 failed · 1 file: bad.txt · ✗ test -f ok.txt");
    const accepted = (await m.status()).tasks[0]?.deliveries.filter(({ verdict }) => verdict === "accepted");
    expect(accepted).toMatchObject([
      { version: 2, checks: [], changedPaths: [] },
      { version: 3, checked: true, changedPaths: ["bad.txt", "ok.txt"] },
    ]);
  });

  test("after kill -9 in mid-turn it goes on where it was, and pays for no call twice", async () => {
    const m = await chatProject({ lead: inOrder(write("a.txt"), never, "Wrote it.", "Still here.") });
    const { child, ended } = m.start("chat");
    child.stdin.write("Write a.\n");
    await until(() => expect(m.model.requests).toHaveLength(2));
    child.kill("SIGKILL");
    await ended;

    expect((await m.chat(0, ["And now?"], "--continue")).stdout).toMatch(
      /Wrote it\.\n── Turn 1 · 1 file[\s\S]*Still here\.\n── Turn 2/,
    );
    expect(m.model.requests[2]?.body.messages).toEqual(m.model.requests[1]?.body.messages);
  });

  test("a job that was run as a batch can be talked with, and --continue prefers a conversation to it", async () => {
    const m = await chatProject({ lead: inOrder("Hello.", complete("Ran."), "Hello again.", "I ran it.") });
    await m.chat(0, ["Hi."]);
    await m.exits(0, "run", "Run it.");
    const { id } = await m.status();
    await m.chat(0, ["Again."], "-c");
    expect(m.model.requests[2]?.text).toContain("Hi.");
    expect((await m.chat(0, ["What did you do?"], id.slice(0, 6))).stdout).toContain("I ran it.\n── Turn 2");
    expect((await m.chat(2, [], id, "--read-only")).stderr).toContain(
      "--read-only is settled when a conversation starts",
    );
  });

  test("a question is answered by the next line, and an approval that nobody can give pauses it", async () => {
    const m = await chatProject({
      lead: inOrder(call("ask_user", { question: "Which?" }), bash("true", { network: true })),
    });
    const { stdout } = await m.chat(3, ["Go.", "The blue one.", "Never read."]);

    expect(m.news(1)).toBe("The person answers: The blue one.");
    expect(stdout).toMatch(/lead asks to use bash[\s\S]*muster approve/);
    expect(m.model.requests).toHaveLength(2);
  });

  test("a refused key pauses the turn, and reopening the conversation tries again", async () => {
    const m = await chatProject({ lead: inOrder(httpError(401), "Here I am.") });
    await m.chat(3, ["Hello?"]);
    expect((await m.chat(0, [], "--continue")).stdout).toContain("Here I am.");
  });

  test("@member reaches a teammate between turns, and its answer is shown", async () => {
    const lead = inOrder(call("team_create", { members: [member("api")], wait: true }), "Built.", "Noted.");
    const m = await chatProject({ lead, api: inOrder(complete("Done."), "Because it is fast.") });
    const { stdout } = await m.chat(0, ["Use a team.", "@API why so?", "/team"]);

    expect(m.news(1, "api")).toContain("Message from the person you work for:\nwhy so?");
    expect(stdout).toMatch(/api:\n {2}Because it is fast\.[\s\S]*── Turn 2[\s\S]*api +✓ completed/);
  });

  test("with no model nothing starts, and the exit code says so", async () => {
    const m = await chatProject({}, { settings: { model: undefined } });
    expect((await m.chat(2, ["Hello."])).stderr).toContain("No model is configured");
  });
});

describe.each(["shared", "worktree"])("a turn's changes (%s)", (isolation) => {
  const lead = () => inOrder(write("a.txt"), "A.", edit("f.txt", "one", "1"), "B.", "Only words.", "I see.");
  const options = { git: true, files: { "f.txt": "one\n" } };

  test("are shown and undone one by one, newest first, and the lead is told", async () => {
    const m = await chatProject({ lead: lead() }, options);
    await m.chat(0, ["A", "B", "C"], "--isolation", isolation);
    const left = async () => (await m.json("diff")).paths;

    expect(await m.json("diff", "--turn", "last")).toMatchObject({ turn: 2, paths: ["f.txt"], patch: /-one\n\+1/ });
    expect(await m.json("diff", "--turn", "3")).toMatchObject({ paths: [] });
    expect((await m.exits(2, "diff", "--turn", "4")).stderr).toContain("There is no turn 4");
    await m.exits(0, "undo", "--turn", "last");
    expect(await left()).toEqual(["a.txt"]);
    expect((await m.json("diff", "--turn", "2")).paths).toEqual(["f.txt"]);
    expect((await m.exits(0, "undo", "--turn", "2")).stdout).toContain("Nothing to undo");
    await m.exits(0, "undo", "--turn", "last");
    expect([await left(), m.has("a.txt"), m.read("f.txt")]).toEqual([[], false, "one\n"]);

    await m.exits(0, "undo", "--redo");
    expect(await left()).toEqual(["a.txt"]);
    await m.chat(0, ["Well?"], "--continue");
    expect(m.news(-1)).toMatch(/undone .*: f\.txt[\s\S]*undone .*: a\.txt[\s\S]*put back .*: a\.txt[\s\S]*Well\?$/);
  });
});

test("undoing an earlier turn keeps later turns' changes to the same file, and the person's", async () => {
  const text = (...edits: number[]) =>
    Array.from({ length: 30 }, (_, n) => `${edits.includes(n) ? "new" : "old"} ${n}\n`).join("");
  const lead = inOrder(edit("f.txt", "old 0\n", "new 0\n"), "A.", edit("f.txt", "old 15\n", "new 15\n"), "B.");
  const m = await chatProject({ lead }, { files: { "f.txt": text() } });
  await m.chat(0, ["A", "B"]);
  putFiles(m.dir, { "f.txt": text(0, 15, 29) });

  await m.exits(0, "undo", "--turn", "1");
  expect(m.read("f.txt")).toBe(text(15, 29));
  expect((await m.json("diff")).patch).toMatch(/-old 15\n\+new 15/);
  await m.exits(0, "undo");
  expect(m.read("f.txt")).toBe(text(29));
});

test("an undone turn, accepted or not, is no part of the next turn's work", async () => {
  const lead = inOrder(write("a.txt"), "A.", write("b.txt"), call("fail", { reason: "No." }), write("c.txt"), "C.");
  const m = await chatProject({ lead });
  await m.chat(0, ["A", "B", "/undo", "/undo", "C"]);
  expect((await m.status()).tasks[0]?.deliveries.at(-1)).toMatchObject({ changedPaths: ["c.txt"] });
});

test("the job counts as checked through turns in words, and no longer after an undo", async () => {
  const m = await chatProject({ lead: inOrder(write("a.txt"), "A.", write("b.txt"), "B.", "Welcome.", "Yes.") });
  await m.chat(0, ["A", "B", "Thanks."], "--check", "test -f a.txt");
  expect((await m.status()).checked).toBe(true);
  await m.chat(0, ["/undo 1", "Gone?"], "-c");
  expect((await m.status()).checked).toBe(false);
});

test("overwriting an ignored file is a change, and making one is not", async () => {
  const lead = inOrder(bash("echo x > new.cfg"), "Made.", bash("echo broken > local.cfg"), "Changed.");
  const m = await chatProject({ lead }, { git: true, files: { ".gitignore": "*.cfg\n", "local.cfg": "mine\n" } });
  const { stdout } = await m.chat(0, ["Make.", "Change.", "/diff"], "--check", "true");
  expect(stdout).toMatch(/Turn 1 · 2\.0k[\s\S]*Turn 2 · 1 file: local\.cfg · ✓ true[\s\S]*but changed: local\.cfg/);
});

test("in a worktree, undoing a turn that failed drops its work, and no other turn's", async () => {
  const lead = inOrder(write("a.txt"), "A.", write("bad.txt"), call("fail", { reason: "No." }), write("c.txt"), "C.");
  const m = await chatProject({ lead }, { git: true });
  expect((await m.chat(0, ["A", "B", "/undo", "C"], "--isolation", "worktree")).stdout).toContain(
    "Turn 2 is undone: bad.txt",
  );
  expect((await m.json("diff")).paths).toEqual(["a.txt", "c.txt"]);
});

describe("with no sandbox", () => {
  const options = { files: { "notes.txt": "mine\n" }, settings: { sandbox: "off", permissions: { allow: ["Bash"] } } };

  test("what a read-only job's command removes can be brought back", async () => {
    const m = await chatProject({ lead: inOrder(bash("rm notes.txt"), "Oops.") }, options);
    await m.chat(0, ["Look.", "/undo"], "--read-only");
    expect(m.read("notes.txt")).toBe("mine\n");
  });

  test("no rule lets a command run before the plan is approved", async () => {
    const m = await chatProject({ lead: inOrder(bash("rm notes.txt")) }, options);
    await m.chat(3, ["Plan."], "--plan-first");
    expect(m.has("notes.txt")).toBe(true);
  });
});

test("a terminal that only looks at a conversation leaves its background commands running", async () => {
  const m = await chatProject({ lead: inOrder(bash("sleep 600", { background: true }), "Started.") });
  const first = m.start("chat");
  first.child.stdin.write("Serve.\n");
  await until(() => expect(first.output.stdout).toContain("── Turn 1"));
  await m.chat(0, ["/cost"], "--continue");
  expect((await m.status()).background).toHaveLength(1);
  first.child.stdin.end();
  await first.ended;
  expect((await m.status()).background ?? []).toEqual([]);
});

describe("a plan first", () => {
  const propose = (plan: string) => call("propose_plan", { plan });

  test("holds back the lead and its delegates; a denial's reason goes back, and no rule approves for the person", async () => {
    const child = call("task", { name: "kid", goal: "Write.", roots: ["."], criteria: ["Done."] });
    const lead = inOrder(
      [write("early.txt"), child],
      propose("FIRST"),
      propose("SECOND"),
      write("late.txt"),
      complete("Done."),
    );
    const m = await chatProject({ lead }, { settings: { permissions: { allow: ["propose_plan"] } } });
    const pending = async () => (await m.status()).approvals.at(-1)?.id ?? "";

    expect((await m.exits(3, "run", "Build.", "--plan-first")).stdout).toMatch(/lead proposes a plan.*\n {4}FIRST/);
    await m.exits(0, "deny", await pending(), "Too big.");
    await m.exits(3, "resume");
    expect(m.news(2)).toContain("The plan was not approved: Too big.");
    await m.exits(0, "approve", await pending());
    await m.exits(0, "resume");

    expect([m.has("early.txt"), m.has("late.txt"), m.model.of("kid")]).toEqual([false, true, []]);
    expect((await m.status()).tasks[0]?.deliveries).toMatchObject([{ risk: "D2" }]);
  });

  test("can be asked for at any turn", async () => {
    const m = await chatProject({ lead: inOrder("Hi.", write("early.txt"), propose("P"), write("late.txt"), "Done.") });
    await m.chat(0, ["Hi.", "/plan Build it."], "--approve", "all");

    expect(m.model.requests.map(({ tools }) => tools.includes("propose_plan"))).toEqual([
      false,
      true,
      true,
      true,
      true,
    ]);
    expect([m.has("early.txt"), m.has("late.txt")]).toEqual([false, true]);
  });
});

describe("commands", () => {
  test("the built-in ones call no model", async () => {
    const m = await chatProject({ lead: inOrder(write("a.txt", "ONE\n"), "Wrote.", "Other.", "Fresh.") });
    const lines = [
      "/help",
      "/diff",
      "Write a.",
      "/DIFF last",
      "/cost",
      "/check test -f a.txt",
      "/undo",
      "/check",
      "/model local/other",
      "/compact",
      "Go on.",
      "/new",
      "Hello.",
      "/resume",
      "/exit",
      "Never read.",
    ];
    const { stdout, stderr } = await m.chat(0, lines);

    expect(stderr).toBe("error: Nothing has been said yet in this conversation.\n");
    expect(stdout).toMatch(
      /\/undo [\s\S]*\+ONE[\s\S]*Spent +2\.0k tokens[\s\S]*✓ check passed[\s\S]*Turn 1 is undone: a\.txt[\s\S]*✗ check failed[\s\S]*Hello\.\n.*Write a\./,
    );
    const requests = m.model.requests.map(({ body, purpose }) => `${body.model} ${purpose ?? ""}`.trim());
    expect(requests).toEqual(["scripted", "scripted", "other compaction", "other", "other"]);
    expect(m.model.of("lead")[2]?.text).toMatch(/Some of the work is done[\s\S]*`test -f a\.txt` failed[\s\S]*Go on\./);
    expect(m.model.of("lead")[3]?.text).not.toContain("Write a.");
  });

  test("a project's own is expanded, an unknown one is refused, and a path is just words", async () => {
    const m = await chatProject(
      { lead: () => "Fine." },
      { files: { ".claude/commands/review.md": "Review $ARGUMENTS closely." } },
    );
    const { stderr } = await m.chat(0, [
      "Hi.",
      "/reveiw x",
      "/review the parser",
      "/etc/hosts is odd",
      " /health fails",
    ]);

    expect(stderr).toContain("There is no command or skill /reveiw (did you mean /review?)");
    expect([1, 2, 3].map((index) => m.news(index)?.split("\n").at(-1))).toEqual([
      "Review the parser closely.",
      "/etc/hosts is odd",
      "/health fails",
    ]);
  });

  test("!command runs in the person's shell, and its output waits for their next message", async () => {
    const m = await chatProject({ lead: () => "Seen." });
    m.env.MY_TOKEN = "sk-0123456789abcdef0123";
    await m.chat(0, ["!echo FIRST$((1 + 1)) > mine.txt; cat mine.txt", "Look.", "!echo $MY_TOKEN; exit 7", "And?"]);

    expect(m.model.requests).toHaveLength(2);
    expect(m.news(0)).toMatch(/FIRST2[\s\S]*Look\.$/);
    expect(m.news(1)).toMatch(/exit code 7[\s\S]*\[redacted\][\s\S]*And\?$/);
    expect((await m.json("diff")).paths).toEqual([]);
  });
});

describe("attachments", () => {
  test("@path and an image's own path are attached, and an image is stored once", async () => {
    const m = await chatProject({ lead: () => "Seen." }, { files: { "a b.txt": "\uFEFFINSIDE\r\n", "src/x.js": "" } });
    putFiles(m.top, { "my shot.png": PNG });
    const shot = join(m.top, "my shot.png");
    await m.chat(0, [`See @"a b.txt", @src and @nobody. ${shot.replace(" ", "\\ ")}`, `Again '${shot}'`]);

    expect(m.news(0)).toMatch(/"a b\.txt":\n<attachment>\nINSIDE\n[\s\S]*x\.js[\s\S]*the image/);
    const images = (await m.events("step.input")).flatMap((event) => event.images ?? []);
    expect(images).toEqual([{ id: expect.any(String), mediaType: "image/png" }, images[0]]);
    expect((await m.exits(0, "export")).stdout).not.toContain(PNG.toString("base64"));
    expect(JSON.stringify(m.model.requests[1]?.body).split(PNG.toString("base64"))).toHaveLength(3);
  });

  test("what cannot be sent gets a clear line, and the conversation goes on", async () => {
    const m = await chatProject({ lead: () => "Fine." });
    putFiles(m.dir, {
      "cut.png": PNG.subarray(0, 40),
      "text.png": "no",
      "big.png": Buffer.concat([PNG, Buffer.alloc(4e6)]),
      "a.bin": Buffer.alloc(9),
    });
    const { stderr } = await m.chat(0, [
      "Hi.",
      "@cut.png",
      "@text.png",
      "@big.png",
      "@a.bin",
      "x".repeat(2 ** 20),
      "Bye.",
    ]);

    expect(stderr.trim().split("\n")).toEqual(
      [
        /cut\.png is not a whole/,
        /text\.png is not a whole/,
        /big\.png has .* 3\.75 MiB/,
        /neither text nor/,
        /1048576 bytes/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(m.model.requests).toHaveLength(2);
    expect((await m.exits(2, "run", "Look.", "--attach", "gone.png")).stderr).toContain("is not a file");
    expect(await m.json("list")).toHaveLength(1);
  });
});

test("jobs are found by the words of any turn, and by how they stand", async () => {
  const m = await chatProject({ lead: inOrder("One.", "The Straße is long.", call("fail", { reason: "No." })) });
  await m.chat(0, ["About paging.", "And 100% of ÉTÉ?"]);
  await m.exits(1, "run", "Other paging.");
  const found = async (...flags: string[]) =>
    (await m.json("list", ...flags)).map(({ goal }: { goal: string }) => goal);

  expect(await found("--search", "PAGING")).toEqual(["Other paging.", "About paging."]);
  expect(await found("--search", "été strasse")).toEqual(["About paging."]);
  expect([await found("--search", "1_0"), await found("--search", "summary")]).toEqual([[], []]);
  expect(await found("--status", "completed", "--limit", "1")).toEqual(["About paging."]);
  expect((await m.exits(2, "list", "--status", "odd")).stderr).toContain("running, paused");
});

test("the Notification hook hears of each request and end, once, and of nothing that needs nobody", async () => {
  const lead = inOrder(bash("true", { network: true }), bash("true", { network: true }), complete("All done."));
  const m = await chatProject(
    { lead },
    { settings: { hooks: { Notification: ['(cat; echo) >> "$HOME/heard"', "exit 1"] } } },
  );
  await m.exits(3, "run", "Go.");
  await m.exits(0, "resume", "--approve", "all");

  const heard = m
    .read(join(m.env.HOME ?? "", "heard"))
    .trim()
    .split("\n");
  expect(heard.map((line) => JSON.parse(line))).toMatchObject([
    { hook_event_name: "Notification", notification_type: "approval", cwd: m.dir },
    { notification_type: "finished", message: "The job has completed. All done." },
  ]);
  expect((await m.events("job.notice")).at(-1)?.text).toContain("The Notification hook `exit 1` failed");
});

test("the demo's conversation needs no key", async () => {
  const m = await cliProject();
  const { child, ended } = m.start("demo", "--chat", "--dir", m.top);
  child.stdin.end("What does this API do?\nAdd paging.\n/undo\nDo it again, with a team.\nSomething else.\n");
  const { code, stdout } = await ended;

  expect(code).toBe(0);
  expect(stdout).toMatch(
    /✗ check failed[\s\S]*Turn 2 · 3 files.*✓ node --test[\s\S]*is undone[\s\S]*✓ api[\s\S]*Turn 3 · 3 files.*✓[\s\S]*no answer to that/,
  );
});
