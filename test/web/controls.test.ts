import { createHmac } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { member } from "../support/cli.js";
import { putFiles } from "../support/folders.js";
import { complete, never, write } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { assignment, button, hasChromium, region, sees, signIn, submit, visit } from "./browser.js";

const GREETS = [write("hello.txt", "Hello\n"), complete("Greeted.", ["hello.txt"])];

describe.skipIf(!hasChromium)("controls", () => {
  test("continues a job, is refused an undo over a later edit, and then undoes it", async () => {
    const { api, dir, model } = await serverProject({
      lead: [...GREETS, write("bye.txt"), complete("Said goodbye too.", ["bye.txt"])],
    });
    const { id } = await api.post("/jobs", { goal: "Greet" });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await submit(button(page, "Continue"), { "What next?": "Now take leave" });
    await sees(page, "Said goodbye too.");
    expect(model.of("lead")[2]?.news).toContain("Now take leave");

    putFiles(dir, { "hello.txt": "Mine\n" });
    await button(page, "Undo").click();
    const confirm = button(page.getByRole("dialog"), "Undo");
    await confirm.click();
    await sees(page.getByRole("alert"), "hello.txt");
    putFiles(dir, { "hello.txt": "Hello\n" });
    await confirm.click();
    await sees(page, "2 files changed.");
    expect(["hello.txt", "bye.txt"].filter((name) => existsSync(join(dir, name)))).toEqual([]);
  });

  test("applies a worktree's changes to the checkout", async () => {
    const { api, dir, read } = await serverProject({ lead: GREETS }, { git: true, files: { "a.txt": "a\n" } });
    const page = await visit(await api.server.loginUrl());
    await submit(button(page, "New job"), { Goal: "Greet", "Works in": { label: "A git worktree" } });
    await sees(page, "Greeted.");
    expect(existsSync(join(dir, "hello.txt"))).toBe(false);
    await submit(button(page, "Apply"));
    await sees(page, "1 file changed.");
    expect(read("hello.txt")).toBe("Hello\n");
  });

  test("keeps a half-written message when its task ends", async () => {
    const { api } = await serverProject({ "*": never });
    const members = [member("short"), member("long")];
    const { id } = await api.post("/jobs", { plan: { goal: "Two", lead: false, members } });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await button(assignment(page, "short"), "Steer").click();
    const message = page.getByLabel("Message", { exact: true });
    await message.fill("As I was saying");
    await api.post(`/jobs/${id}/stop`, { task: "short" });
    await sees(page, "1 cancelled");
    expect(await message.inputValue()).toBe("As I was saying");
  });

  test("sets up a webhook whose address and secret work, and removes it", async () => {
    const { api, person } = await serverProject({ "*": () => complete("Looked.", [], { no_changes: true }) });
    const agent = await api.post("/agents", { name: "Reader", visibility: "private" });
    const { id } = await api.post("/autopilots", { name: "On push", assignee: { type: "agent", id: agent.id } });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/autopilots/${id}`);
    await button(page, "Set up").click();
    await button(page, "Make a secret").click();
    const address = await page.getByLabel("Address").inputValue();
    const secret = await page.getByLabel("Secret").inputValue();
    await button(page, "Done").click();

    const signature = `sha256=${createHmac("sha256", secret).update("{}").digest("hex")}`;
    async function deliver(delivery: string) {
      const headers = { "x-hub-signature-256": signature, "x-muster-delivery": delivery };
      return (await fetch(address, { method: "POST", headers, body: "{}" })).ok;
    }
    expect(await deliver("first")).toBe(true);
    await sees(region(page, "History"), "By webhook");
    await submit(button(page, "Remove"));
    await button(page, "Set up").waitFor();
    expect(await deliver("second")).toBe(false);

    // A member sees nothing of a rule for someone else's private agent.
    await signIn(page, (await (await person("member")).post("/login-links", {})).url);
    await page.goto(`/autopilots/${id}`);
    await sees(page.getByRole("alert"), "There is no such autopilot");
  });
});
