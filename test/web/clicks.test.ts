import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { describe, expect, test } from "vitest";
import { until } from "../support/cli.js";
import { bash, call, complete, never } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { button, hasChromium, link, messageBox, sees, signIn, visit } from "./browser.js";
import { inspect } from "./inspect.js";

const ASKS = { settings: { permissions: { ask: ["Bash(echo *)"] } } };

/** Clicks the first Approve in the instant after `text` appears, as a hand that is already on its way does. */
const clickOnSight = (main: Locator, text: string) =>
  main.evaluate((box, awaited) => {
    new MutationObserver((_, observer) => {
      if (!box.textContent?.includes(awaited)) return;
      observer.disconnect();
      const approves = [...box.querySelectorAll("button")].filter(({ textContent }) => textContent === "Approve");
      setTimeout(() => approves.forEach((each) => void each.click()));
    }).observe(box, { childList: true, subtree: true });
  }, text);

describe.skipIf(!hasChromium)("a click acts on what the person read", () => {
  test("a double click approves one request, and a card that has just come or moved takes no click", async () => {
    const { api } = await serverProject(
      { lead: ({ text, step }) => bash(`echo ${text.includes("Newer") ? "newer" : `call-${step}`}`) },
      ASKS,
    );
    const { id } = await api.post("/jobs", { goal: "Older" });
    const statuses = async (job: string) => (await api.settled(job)).approvals.map(({ status }) => status);
    const page = await visit(await api.server.loginUrl());
    await button(page, "Approve").click();
    await sees(page, "echo call-1");
    // The second half of a double click, however late it comes.
    await button(page, "Approve").click({ trial: true });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    await clickOnSight(page.getByRole("main"), "echo newer");
    const newer = await api.post("/jobs", { goal: "Newer" });
    await expect.poll(() => page.getByText("only just moved here").count(), { timeout: 60_000 }).toBe(2);
    expect([await statuses(id), await statuses(newer.id)]).toEqual([["approved", "pending"], ["pending"]]);
  });

  test("a new job keeps its text, needs a project, and is made once though its answer is lost", async () => {
    const { top, dir, serve, person } = await serverProject({ lead: [bash("echo hello"), never] }, ASKS);
    mkdirSync(join(top, "website"));
    const api = await serve({ dirs: [dir, join(top, "website")] });
    const page = await visit(await api.server.loginUrl());
    const [goal, project] = [page.getByLabel("Goal"), page.getByRole("dialog").getByLabel("Project")];
    await page.getByLabel("Project").waitFor();
    await button(page, "New job").click();
    await goal.fill("Refresh the landing page before the launch");
    await button(page, "Start").click();
    expect(await project.evaluate((select: HTMLSelectElement) => select.validity.valueMissing)).toBe(true);
    await project.selectOption({ label: "website" });
    await page.keyboard.press("Escape");
    await page.reload();

    await page.route("**/api/v1/jobs?", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "New job").click();
    await sees(page, "Runs on");
    await inspect(page, "new-job");
    await button(page, "Start").dblclick();
    await sees(page.getByRole("alert"), "cannot be reached");
    await page.reload();
    await button(page, "New job").click();
    await sees(page, "Runs on");
    await button(page, "Start").click();
    await page.waitForURL("**/jobs/*");
    await page.getByTitle("Project").getByText("website").waitFor();
    expect((await api.get("/jobs")).items).toMatchObject([{ goal: expect.stringContaining("Refresh") }]);

    await page.goto("/jobs");
    await button(page, "New job").click();
    expect(await goal.inputValue()).toBe("");
    await goal.fill("Never mind");
    await button(page, "Cancel").click();
    await button(page, "New job").click();
    expect(await goal.inputValue()).toBe("");

    await signIn(
      page,
      new URL((await (await person("member")).post("/login-links", {})).url).href.replace(/^http:\/\/[^/]+/, api.url),
    );
    await page.goto("/jobs/new");
    await page.getByLabel("Project").waitFor();
    await page.getByLabel("Checks").fill("true");
    await messageBox(page).fill("Why is the build slow?");
    await messageBox(page).press("Enter");
    await sees(page.getByRole("alert"), "Nothing was sent");
    await inspect(page, "new-conversation-projects");
    await page.reload();
    expect(await page.getByLabel("Checks").inputValue()).toBe("true");
    await page.getByLabel("Project").selectOption({ label: "project" });
    await messageBox(page).press("Enter");
    await sees(page, "lead asks to use bash");

    await signIn(page, await api.server.loginUrl());
    for (const path of ["/", "/jobs"]) {
      await page.goto(path);
      const tags = page.getByTitle("Project");
      await expect.poll(() => tags.allTextContents(), { timeout: 60_000 }).toEqual(["project", "website"]);
      await inspect(page, path === "/" ? "needs-projects" : "jobs-projects");
      await page.getByLabel("Project").selectOption({ label: "website" });
      await expect.poll(() => tags.allTextContents(), { timeout: 60_000 }).toEqual(["website"]);
    }
  });

  test("steering leaves a question open, and Messages shows the question and its answer", async () => {
    const { api, model } = await serverProject({
      lead: [call("ask_user", { question: "Which colour?" }), complete("Painted.")],
    });
    const { id } = await api.post("/jobs", { goal: "Paint" });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await sees(page, "lead asks you");
    expect(await button(page, "Resume").count()).toBe(0);
    await button(page, "Steer").click();
    await sees(page, "This does not answer lead's question");
    await page.getByLabel("Message", { exact: true }).fill("Mind the rug");
    await inspect(page, "steer-question");
    await button(page, "Send").click();
    await link(page, "Messages").click();
    await button(page, "Answer").click();
    await page.getByRole("textbox", { name: "Answer" }).fill("Teal");
    await button(page, "Send").click();
    await sees(page, "Painted.");
    const lines = page.getByRole("list", { name: "Messages" }).locator(".prose");
    await expect
      .poll(() => lines.allTextContents(), { timeout: 60_000 })
      .toEqual(["Which colour?", "Mind the rug", "Teal"]);
    await inspect(page, "messages");
    expect(model.of("lead")[1]?.text).toContain("The person answers: Teal");
  });

  test("a message that was begun before a question is not taken for its answer unasked", async () => {
    let open = () => {};
    const opened = new Promise<void>((resolve) => (open = resolve));
    const { api } = await serverProject({
      lead: [opened.then(() => call("ask_user", { question: "Drop the table?" })), "Kept."],
    });
    const { id } = await api.post("/conversations", { goal: "Tidy up" });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await messageBox(page).fill("Yes, and the docs");
    open();
    await button(page, "Send answer").click();
    await sees(page.getByRole("alert"), "asked a question since you began");
    await inspect(page, "conversation-question");
    await messageBox(page).fill("No");
    await messageBox(page).press("Enter");
    await until(async () => expect((await api.get(`/jobs/${id}`)).approvals).toMatchObject([{ answer: "No" }]));
  });
});
