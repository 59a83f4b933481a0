import { describe, expect, test } from "vitest";
import { member, until } from "../support/cli.js";
import { bash, call, complete, never, write } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { assignment, button, hasChromium, link, region, sees, submit, visit } from "./browser.js";

describe.skipIf(!hasChromium)("jobs in the browser", () => {
  test("starts a job, watches it finish, and reads its check and its diff", async () => {
    const { api } = await serverProject({
      lead: [write("hello.txt", "Hello there\n"), complete("Greeted.", ["hello.txt"])],
    });
    const page = await visit(await api.server.loginUrl());
    await sees(page, "Nothing needs you");
    await submit(button(page, "New job"), { Goal: "Write a greeting", Checks: "cat hello.txt" });

    const root = assignment(page, "root");
    await sees(root, "Completed");
    await sees(root, /^Checked$/);
    await root.getByRole("button", { name: "cat hello.txt" }).click();
    await sees(root, "Hello there");
    await link(page, "Diff").click();
    expect(await page.locator(".diff-code-insert").textContent()).toBe("Hello there");

    await page.goto("/jobs?state=failed");
    await sees(page, "No job matches");
    await page.getByLabel("Status").selectOption("completed");
    await link(page, "Write a greeting").waitFor();
  });

  test("approves one call, denies another with a reason, and answers a question", async () => {
    const { api, model } = await serverProject(
      { lead: [bash("echo one"), bash("echo two"), call("ask_user", { question: "Which colour?" }), never] },
      { settings: { permissions: { ask: ["Bash(echo *)"] } } },
    );
    await api.post("/jobs", { goal: "Say things" });
    const page = await visit(await api.server.loginUrl());
    await sees(page, "echo one");
    await button(page, "Approve").click();
    await sees(page, "echo two");
    await submit(button(page, "Deny"), { Reason: "Once is enough" });
    await submit(button(page, "Answer"), { Answer: "Teal" });
    await sees(page, "Nothing needs you");

    await until(() => expect(model.of("lead")).toHaveLength(4));
    expect(
      model
        .of("lead")
        .slice(1)
        .map(({ news }) => news),
    ).toEqual(["one", "Once is enough", "Teal"].map((text) => expect.stringContaining(text)));
  });

  test("steers, stops and revises tasks, and compares two versions", async () => {
    const { api } = await serverProject({
      steered: ({ text }) => (text.includes("Use tabs") ? complete("Used tabs.") : never()),
      stopped: never,
      revised: ({ text }) => complete(text.includes("Shorter") ? "Second draft." : "First draft."),
      open: never,
    });
    const members = ["steered", "stopped", "revised", "open"].map((name) => member(name));
    const { id } = await api.post("/jobs", { plan: { goal: "Three ways", lead: false, members } });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);

    await button(assignment(page, "steered"), "Steer").click();
    await page.getByLabel("Message", { exact: true }).fill("Use tabs");
    await page.getByLabel("Interrupt").check();
    await button(page, "Send").click();
    await sees(assignment(page, "steered"), "Completed");

    await submit(button(assignment(page, "stopped"), "Stop"));
    await sees(assignment(page, "stopped"), "Cancelled");

    await submit(button(assignment(page, "revised"), "Revise"), { "What should change?": "Shorter" });
    await link(page, "revised").click();
    await sees(region(page, "Delivery"), "Second draft.");
    await page.getByLabel("Compare with").selectOption("1");
    await page.reload();
    await sees(region(page, "Delivery"), "First draft.");
    await sees(region(page, "Delivery"), "Second draft.");
  });

  test("raises a spent budget, and opens a subagent in place", async () => {
    const { api } = await serverProject({
      lead: [call("task", { ...member("scout") }), complete("Done.")],
      scout: [call("find", { pattern: "*.needle" }), complete("Found nothing.")],
    });
    const { id } = await api.post("/jobs", { goal: "Look around", maxTokens: 500 });
    const page = await visit(await api.server.loginUrl());
    await submit(button(region(page, "Paused"), "Raise budget"), { "Token limit": "100000" });
    await sees(page, "Nothing needs you");

    await page.goto(`/jobs/${id}/member?member=lead`);
    await page.getByRole("button", { name: /Done task scout/ }).click();
    await sees(page.getByRole("list", { name: "Steps of scout" }), "*.needle");
  });

  test("catches up after the server restarts, without a reload", async () => {
    let isBack = false;
    const { api, serve } = await serverProject({
      lead: () => (isBack ? complete("Back again.") : call("ask_user", { question: "Ready?" })),
    });
    const { id } = await api.post("/jobs", { goal: "Outlive the server" });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await sees(page, "lead asks you");

    await api.server.close();
    await sees(page, "Reconnecting");
    await sees(page, "Outlive the server");
    // The job ends through a server on another port, so the page hears nothing of it as it happens.
    isBack = true;
    const other = await serve();
    await other.post(`/jobs/${id}/messages`, { to: "lead", text: "Yes" });
    await until(async () => expect((await other.get(`/jobs/${id}`)).status).toBe("completed"));
    await serve({ port: Number(new URL(api.url).port) });
    await sees(page, "Back again.");
    expect(await page.getByText("Reconnecting").count()).toBe(0);
  });

  test("shows a member no controls for another's job, and says how to sign in", async () => {
    const { api, person } = await serverProject({ lead: never });
    const { id } = await api.post("/jobs", { goal: "Not yours" });
    const { url } = await (await person("member")).post("/login-links", {});
    const page = await visit(url);
    await page.goto(`/jobs/${id}`);
    await assignment(page, "root").waitFor();
    expect(await page.getByRole("button", { name: /Stop|Steer/ }).count()).toBe(0);
    await api.post(`/jobs/${id}/stop`);

    await page.goto("/jobs/missing");
    await sees(page.getByRole("alert"), /job/);
    await button(page, "Sign out").click();
    await sees(page, "muster login");
  });
});
