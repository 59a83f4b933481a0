import { describe, expect, test } from "vitest";
import { member, until } from "../support/cli.js";
import { bash, call, complete, never, write } from "../support/model.js";
import { serverProject } from "../support/server.js";
import {
  button,
  hasChromium,
  history,
  link,
  messageBox,
  region,
  say,
  sees,
  submit,
  turnEnd,
  visit,
} from "./browser.js";
import { inspect } from "./inspect.js";

const GREET = 'export function greet(name) {\n  return "Hello " + name;\n}\n';

function signal() {
  let give = (): void => {};
  const promise = new Promise<void>((resolve) => {
    give = resolve;
  });
  return { promise, give };
}

async function converse(goal: string, ...project: Parameters<typeof serverProject>) {
  const served = await serverProject(...project);
  const { id } = await served.api.post("/conversations", { goal });
  const page = await visit(await served.api.server.loginUrl());
  await page.goto(`/jobs/${id}`);
  return { ...served, id, page };
}

describe.skipIf(!hasChromium)("a conversation in the browser", () => {
  test("starts from the list, closes each turn with its files and checks, and undoes one", async () => {
    const { api, read } = await serverProject(
      {
        lead: [
          call("read", { path: "greet.js" }),
          "It exports **one** function:\n\n- `greet(name)` joins two strings\n- <img src=x onerror=alert(1)>",
          call("edit", {
            path: "greet.js",
            old_text: '  return "Hello " + name;',
            new_text: '  return "Welcome " + name;',
          }),
          "It now says *Welcome*.",
          write("NOTES.md", "# Notes\n\nGreetings are warm.\n"),
          complete("I wrote the notes.", ["NOTES.md"]),
        ],
      },
      { files: { "greet.js": GREET } },
    );
    const page = await visit(await api.server.loginUrl());
    await link(page, "Jobs").click();
    await link(page, "New conversation").click();
    await page.getByLabel("Checks").fill("grep Welcome greet.js");
    await inspect(page, "conversation-new");
    await say(page, "What is in <b>greet.js</b>?");

    await sees(turnEnd(page, 1), "Turn 1 · 2K tokens");
    expect(await history(page).locator("strong").allTextContents()).toEqual(["one"]);
    expect(await history(page).locator("b, img").count()).toBe(0);
    expect(await turnEnd(page, 1).getByRole("button").count()).toBe(0);

    await say(page, "Say Welcome instead");
    await sees(turnEnd(page, 2), /^Checked$/);
    expect(await history(page).locator(".diff-code").allTextContents()).toEqual([
      '  return "Hello " + name;',
      '  return "Welcome " + name;',
    ]);
    expect(await page.getByText("It now says").count()).toBe(1);
    await say(page, "Write notes");
    await sees(history(page), "I wrote the notes.");
    await sees(region(page, "Changes of turn 3"), "Greetings are warm.");
    await button(turnEnd(page, 2), "1 file").click();
    await sees(region(page, "Changes of turn 2"), "Welcome");
    await inspect(page, "conversation");

    await submit(button(turnEnd(page, 2), "Undo"));
    await sees(turnEnd(page, 2), "undone");
    expect([read("greet.js"), read("NOTES.md")]).toEqual([GREET, expect.stringContaining("warm")]);
    await button(page, "Run checks").click();
    await sees(region(page, "Checks"), "Failed");
    await button(turnEnd(page, 2), "Redo").click();
    await button(turnEnd(page, 2), "Undo").waitFor();
    await button(page, "Run checks").click();
    await sees(region(page, "Checks"), "Passed");

    await link(page, "Assignments").click();
    await inspect(page, "conversation-assignments");
    await page.goto("/jobs");
    await page.getByRole("searchbox").fill("no such words");
    await sees(page, "No job matches");
    await page.getByRole("searchbox").fill("notes welcome");
    await link(page, "What is in <b>greet.js</b>?").waitFor();
    await inspect(page, "jobs-search");
  });

  test("keeps the draft through Escape, a reload and a lost answer, and sends it once", async () => {
    const { page, model, api, id } = await converse("Hello", { lead: () => "Yes." });
    await turnEnd(page, 1).waitFor();
    const box = messageBox(page);
    await box.pressSequentially("One");
    await box.press("Shift+Enter");
    await box.pressSequentially("two");
    await box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await box.press("Escape");
    await page.reload();
    expect(await box.inputValue()).toBe("One\ntwo");

    // The server takes the message, but its answer never arrives.
    await page.route("**/say?", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await box.press("Enter");
    await sees(page.getByRole("alert"), "cannot be reached");
    await turnEnd(page, 2).waitFor();
    expect(await box.inputValue()).toBe("One\ntwo");
    await box.press("Enter");
    await until(async () => expect(await box.inputValue()).toBe(""));

    await box.fill("Three");
    await button(page, "Send").dblclick();
    await turnEnd(page, 3).waitFor();
    await button(page, "Compact").click();
    await sees(page, "will be summarised");
    await say(page, "Four");
    await turnEnd(page, 4).waitFor();
    await sees(history(page), "Summary of earlier steps");
    const { items } = await api.get(`/jobs/${id}/log?limit=500`);
    const said = items.filter(({ type }: { type: string }) => ["turn.started", "message.sent"].includes(type));
    expect(said.map(({ text }: { text: string }) => text)).toEqual(["One\ntwo", "Three", "Four"]);
    expect(model.of("lead")).toHaveLength(4);
  });

  test("answers a plan, a call and a question in place", async () => {
    const plan = (steps: string) => call("propose_plan", { plan: `## Plan\n\n1. Write **${steps}**\n2. Say so` });
    const { page, model, read } = await converse(
      "Hello",
      {
        lead: [
          "Hi.",
          plan("a.txt"),
          plan("b.txt"),
          bash("echo b > b.txt"),
          call("ask_user", { question: "Is *that* all?" }),
          "Good.",
        ],
      },
      { settings: { permissions: { ask: ["Bash(echo *)"] } } },
    );
    await turnEnd(page, 1).waitFor();
    await page.getByRole("switch", { name: "Plan first" }).check();
    await say(page, "Write a file");
    await sees(page.getByRole("article").locator("strong"), "a.txt");
    await inspect(page, "conversation-plan");
    await submit(button(page, "Deny"), { Reason: "Use b" });
    await sees(page.getByRole("article").locator("strong"), "b.txt");

    await page.getByRole("link", { name: /^Needs you/ }).click();
    await sees(region(page, "Approvals and questions").locator("strong"), "b.txt");
    await page.goBack();
    await button(page, "Approve").click();
    await sees(page, "lead asks to use bash");
    expect(await page.getByRole("switch").isChecked()).toBe(false);
    await button(page, "Approve").click();
    await sees(page, "lead asks you");
    await say(page, "That is all");
    await turnEnd(page, 2).waitFor();
    await sees(history(page), /^You: That is all$/);
    expect(read("b.txt")).toBe("b\n");
    expect(model.of("lead")[2]?.news).toContain("Use b");
  });

  test("shows a team only while it works, and addresses a teammate", async () => {
    const hasSpoken = signal();
    const { page, model } = await converse("Get help", {
      lead: [call("team_create", { members: [member("scout"), member("scribe")], wait: true }), "Both are done."],
      scout: [() => hasSpoken.promise.then(() => call("team_status")), complete("Looked.")],
      scribe: [complete("Wrote.")],
    });
    await sees(region(page, "Team"), "1 of 2 tasks done");
    await messageBox(page).fill("@sco");
    await inspect(page, "conversation-team");
    await messageBox(page).press("Tab");
    await messageBox(page).pressSequentially("Look north");
    await messageBox(page).press("Enter");
    await sees(history(page), "You: @scout Look north");
    hasSpoken.give();
    await turnEnd(page, 1).waitFor();
    await region(page, "Team").waitFor({ state: "detached" });
    expect(model.of("scout").at(-1)?.news).toContain("Look north");
    expect(model.of("lead").at(-1)?.news).toContain('The person has written to "scout": Look north');
  });

  test("takes a message during a turn, says why a turn failed, and lets an onlooker only read", async () => {
    const hasSpoken = signal();
    const { page, model, person, id } = await converse("Try it", {
      lead: [
        () => hasSpoken.promise.then(() => call("find", { pattern: "*" })),
        call("fail", { reason: "There is no way." }),
        never,
      ],
    });
    await until(() => expect(model.requests).toHaveLength(1));
    await say(page, "Mind the gap");
    await sees(history(page), "Mind the gap");
    hasSpoken.give();
    await sees(turnEnd(page, 1), "There is no way.");
    expect(model.of("lead")[1]?.news).toContain("Mind the gap");

    const onlooker = await visit((await (await person("member")).post("/login-links", {})).url);
    await onlooker.goto(`/jobs/${id}`);
    await sees(history(onlooker), "Mind the gap");
    await sees(onlooker, "or an admin, can write here");
    expect(await messageBox(onlooker).count()).toBe(0);
  });

  test("lists a background command after its turn, and stops it", async () => {
    const { page, api, id } = await converse("Serve it", {
      lead: [bash("sleep 600", { background: true }), "It runs."],
    });
    await turnEnd(page, 1).waitFor();
    const commands = region(page, "Background commands");
    await sees(commands, "sleep 600");
    await inspect(page, "conversation-background");
    await button(commands, "Stop").click();
    await commands.waitFor({ state: "detached" });
    await until(async () => expect((await api.get(`/jobs/${id}`)).background).toBeUndefined());
  });

  test("takes turns with a terminal that has the same conversation open", async () => {
    const { api, start, model } = await serverProject({ lead: ["First answer.", "Second answer.", "Third answer."] });
    const { child, output, ended } = start("chat");
    child.stdin.write("From the terminal\n");
    await until(() => expect(output.stdout).toContain("First answer."));
    const page = await visit(await api.server.loginUrl());
    await link(page, "Jobs").click();
    await link(page, "From the terminal").click();
    await turnEnd(page, 1).waitFor();
    await say(page, "From the browser");
    await turnEnd(page, 2).waitFor();
    await until(() => expect(output.stdout).toContain("Second answer."));

    child.stdin.end("From the terminal again\n");
    await turnEnd(page, 3).waitFor();
    await sees(history(page), "Third answer.");
    expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining("Third answer.") });
    expect(model.of("lead")).toHaveLength(3);
  });

  test("opens 200 turns at their end, and typing leaves the history alone", async () => {
    const { api } = await serverProject({ lead: ({ index }) => `Answer **${index + 1}** of many.` });
    const { id } = await api.post("/conversations", { goal: "Question 1" });
    for (let turn = 2; turn <= 201; turn++) {
      await (await api.request("GET", `/jobs/${id}/events?after=1000000`)).text();
      if (turn <= 200) await api.post(`/jobs/${id}/say`, { text: `Question ${turn}` });
    }
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await turnEnd(page, 200).waitFor();
    await until(async () => expect((await turnEnd(page, 200).boundingBox())?.y).toBeLessThan(860));
    expect(await turnEnd(page, 1).count()).toBe(0);
    while ((await turnEnd(page, 1).count()) === 0) await button(page, "Show earlier").click();

    // React gives an element a new props object whenever it draws that again.
    const propsOf = (element: Element) => Object.entries(element).find(([key]) => key.startsWith("__reactProps"))?.[1];
    const old = turnEnd(page, 7);
    const before = await old.evaluateHandle(propsOf);
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    const typed = "The quick brown fox jumps over the lazy dog, twice.";
    await messageBox(page).pressSequentially(typed);
    const { metrics } = await session.send("Performance.getMetrics");
    const seconds = metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN;
    if (process.env.MEASURE) console.info(`Typing: ${((seconds * 1000) / typed.length).toFixed(1)} ms a key`);
    await messageBox(page).press("Enter");
    await turnEnd(page, 201).waitFor();
    const after = await old.evaluateHandle(propsOf);
    expect(await page.evaluate(([left, right]) => left !== undefined && left === right, [before, after])).toBe(true);
  });
});
