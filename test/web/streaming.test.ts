import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { until } from "../support/cli.js";
import { putFiles } from "../support/folders.js";
import { bash, call, complete } from "../support/model.js";
import { listenTo, serverProject } from "../support/server.js";
import { button, hasChromium, history, link, messageBox, say, sees, turnEnd, visit } from "./browser.js";
import { inspect } from "./inspect.js";
import { pacedModel } from "./paced-model.js";

const live = (page: Page) => page.locator("[data-live]");
const showsLive = (page: Page, text: string) => until(async () => expect(await live(page).textContent()).toBe(text));

/** A fragment that nobody listens for yet is lost, so this speaks until the page has heard. */
const speakUntilSeen = (page: Page, reply: { say(text: string): unknown }, word = "tick") =>
  until(async () => {
    reply.say(`${word} `);
    expect(await live(page).textContent()).toContain(word);
  });

async function pacedProject() {
  const model = await pacedModel();
  return { ...(await serverProject({}, { settings: model.settings })), next: model.next };
}

describe.skipIf(!hasChromium)("replies as they arrive", () => {
  test.each(["the server", "another process"])("shows words, reasoning and output while %s works", async (worker) => {
    const { api, start, dir, next } = await pacedProject();
    if (worker === "the server") await api.post("/jobs", { goal: "Look around" });
    else start("run", "Look around");
    const first = await next();
    const [{ id }] = (await api.get("/jobs")).items;
    const heard = listenTo(await api.request("GET", `/jobs/${id}/fragments`));
    await until(() => {
      first.say("early ");
      expect(heard.items).not.toEqual([]);
    });

    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await link(page, "Conversation").click();
    await speakUntilSeen(page, first);
    expect(await live(page).textContent()).toMatch(/^… /);
    first.end(call("find", { pattern: "*.md" }));
    await sees(history(page), /^early .*tick$/);
    await showsLive(page, "");

    const second = await next();
    second.think("The tests come first.");
    await showsLive(page, "The tests come first.");
    second.say("I will **run");
    second.say(" them** <b>now</b>.");
    await showsLive(page, "The tests come first.I will run them <b>now</b>.");
    expect(await live(page).locator("strong").textContent()).toBe("run them");
    second.end(bash("echo $((6 * 7)) passed; until [ -e go ]; do sleep 0.05; done"));
    await showsLive(page, "42 passed");
    if (worker === "the server") await inspect(page, "conversation-running");

    putFiles(dir, { go: "" });
    await history(page)
      .getByRole("button", { name: /^Done bash .* 42 passed/ })
      .waitFor();
    await showsLive(page, "");
    (await next()).end(complete("All is well.", ["go"]));
    await turnEnd(page, 1).waitFor();
    expect(await page.getByText("All is well.").count()).toBe(1);
    expect(await page.getByText("run them").count()).toBe(1);
  });

  test("starts a retried reply over, and drops one that is interrupted", async () => {
    const { api, next } = await pacedProject();
    const { id } = await api.post("/conversations", { goal: "Tell me" });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    const first = await next();
    await speakUntilSeen(page, first);
    first.drop();
    (await next()).say("A second try");
    await showsLive(page, "A second try");

    await messageBox(page).fill("Be brief");
    await messageBox(page).press("Escape");
    await sees(page, "You interrupted it");
    await showsLive(page, "");
    expect(await messageBox(page).inputValue()).toBe("Be brief");
    await messageBox(page).press("Enter");
    (await next()).say("Still long");
    await showsLive(page, "Still long");
    await button(page, "Interrupt").click();
    await sees(page, "You interrupted it");

    await say(page, "Briefer");
    const last = await next();
    last.say("Brief.");
    last.end();
    await turnEnd(page, 1).waitFor();
    expect(await history(page).textContent()).not.toMatch(/tick|second try|Still long/);
  });

  test("follows the end only while the reader is there", async () => {
    const { api, next } = await pacedProject();
    const { id } = await api.post("/conversations", { goal: "Go on and on" });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    const reply = await next();
    await speakUntilSeen(page, reply);
    const scroller = page.locator("[data-scroller]", { has: live(page) });
    const left = () => scroller.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
    async function goOn(word: string) {
      reply.say(`\n\n${word}`.repeat(60));
      await sees(live(page), word);
    }

    await goOn("one");
    await until(async () => expect(await left()).toBeLessThan(2));
    await scroller.evaluate((box) => box.scrollTo(0, 100));
    await button(page, "Latest").waitFor();
    await goOn("two");
    expect(await scroller.evaluate((box) => box.scrollTop)).toBe(100);
    await button(page, "Latest").click();
    await goOn("three");
    await until(async () => expect(await left()).toBeLessThan(2));
    reply.end();
  });

  test("streams to more windows than a browser has connections", async () => {
    const { api, next } = await pacedProject();
    const { id } = await api.post("/conversations", { goal: "Be seen" });
    const reply = await next();
    const first = await visit(await api.server.loginUrl());
    const pages = [];
    for (let n = 0; n < 7; n++) {
      const page = await first.context().newPage();
      await page.goto(`/jobs/${id}`);
      await live(page).waitFor({ state: "attached" });
      pages.push(page);
    }
    for (const page of pages) await speakUntilSeen(page, reply);
    reply.end();
    for (const page of pages) await turnEnd(page, 1).waitFor();
  });

  test("streams in a browser that has no shared workers", async () => {
    const { api, next } = await pacedProject();
    const { id } = await api.post("/conversations", { goal: "Be seen" });
    const page = await visit(await api.server.loginUrl());
    await page.addInitScript("delete window.SharedWorker");
    await page.goto(`/jobs/${id}`);
    const reply = await next();
    await speakUntilSeen(page, reply);
    reply.end();
    await turnEnd(page, 1).waitFor();
    expect(await page.evaluate("typeof SharedWorker")).toBe("undefined");
  });
});
