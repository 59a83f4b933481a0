import { describe, expect, test } from "vitest";
import { startGitHub } from "../support/forges/github.js";
import { forgeServer } from "../support/forges/serving.js";
import { complete, inOrder, write } from "../support/model.js";
import { button, hasChromium, history, link, region, sees, submit, visit } from "./browser.js";
import { inspect } from "./inspect.js";

const twoTurns = () =>
  inOrder(write("b.txt"), complete("Added b.", ["b.txt"]), write("c.txt"), complete("Added c.", ["c.txt"]));

describe.skipIf(!hasChromium)("pull requests", () => {
  test("a job's is followed after the job has ended, and is put before a person when it stops", async () => {
    const forge = await startGitHub();
    const { api, git } = await forgeServer(forge, { lead: twoTurns() });
    const page = await visit(await api.server.loginUrl());
    await button(page, "New job").click();
    await page.getByLabel("Goal").fill("Add b");
    await page.getByLabel("Open a pull request").check();
    await button(page, "Start").click();
    const card = region(page, "Pull request");
    await sees(card, "Watched for failed checks");
    const [pull] = await forge.pulls();
    expect(await link(card, "Pull request #1").getAttribute("href")).toMatch(/\/pull\/1$/);
    await inspect(page, "job-pull-request");

    await forge.protect(pull?.branch ?? "");
    await forge.comment("reviewer", 1, "Add c too.");
    await sees(card, "Needs you");
    await link(page, "Conversation").click();
    await sees(history(page), "Pull request #1 has a comment, so a new turn begins.");
    await inspect(page, "conversation-pull-request");
    await page.goto("/");
    await link(region(page, "Pull requests that have stopped"), "Add b").click();
    await button(card, "Stop watching").click();
    await sees(card, "It is not watched.");
    await button(page, "Push").waitFor();
    await submit(button(page, "Commit"));
    expect(git("show", "--name-only", "--format=")).toBe("b.txt\nc.txt");
  });

  test("an issue's is opened from its page, which shows the feedback and the merge", async () => {
    const forge = await startGitHub();
    const { api, coder } = await forgeServer(forge, { coder: twoTurns() });
    await api.post("/issues", { title: "Add b", assignee: coder });
    const page = await visit(await api.server.loginUrl());
    await page.goto("/issues/1");
    await submit(button(page, "Open pull request"));
    await sees(page, "received pull request #1");
    await forge.comment("reviewer", 1, "Add c too.");
    await sees(region(page, "Timeline"), "Add c too.");
    await expect.poll(() => forge.comments(1), { timeout: 60_000 }).toHaveLength(2);
    await page.getByText("Add c too.").scrollIntoViewIfNeeded();
    await inspect(page, "issue-pull-request");
    await forge.merge(1);
    await sees(region(page, "Pull request"), "is merged");
    await sees(page, "moved it from In review to Done");
  });
});
