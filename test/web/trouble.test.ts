import { describe, expect, test } from "vitest";
import { member, until } from "../support/cli.js";
import { bash, call, complete, httpError, never, write } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { assignment, button, hasChromium, link, region, sees, visit } from "./browser.js";
import { inspect } from "./inspect.js";

const WORD = "unbroken".repeat(7);
const LONG = `Move ${WORD} to the new billing service, keep the old endpoints working, and say what changed for clients.`;

describe.skipIf(!hasChromium)("a job in trouble", () => {
  test("says at the top what is stuck and why, and fits long words in every look", async () => {
    const { api } = await serverProject(
      {
        schema: () => httpError(400, {}, `No such column ${WORD}.`),
        deploy: [bash(`echo ${WORD} ${WORD}`)],
        [WORD]: never,
        notes: ({ step, text }) =>
          text.includes("Shorter")
            ? never()
            : step === 0
              ? write("notes.md", `${LONG}\n`)
              : complete(LONG, ["notes.md"]),
      },
      {
        settings: { permissions: { ask: ["Bash(echo *)"] }, prices: { scripted: { input: 300, output: 1500 } } },
      },
    );
    const members = [
      member("notes", { roots: ["notes.md"], checks: ["cat notes.md"] }),
      member("schema", { goal: LONG }),
      member("api", { depends_on: ["schema"] }),
      member("deploy"),
      member(WORD),
    ];
    const { id } = await api.post("/jobs", { plan: { goal: LONG, lead: false, members }, maxCostUsd: 20 });
    await until(() => api.post(`/jobs/${id}/revise`, { task: "notes", instructions: "Shorter" }));
    const behind = await api.post("/jobs", { goal: "Wait for the folder" });

    const page = await visit(await api.server.loginUrl());
    await page.goto("/jobs");
    await sees(page, "1 task failed");
    await link(page, LONG).click();
    const stuck = region(page, "What is stuck");
    await sees(stuck, "No such column");
    await sees(page, "deploy asks to use bash");
    await sees(page, "1 failed · 1 blocked");
    expect(await stuck.getByRole("link").allTextContents()).toEqual(["schema"]);
    expect(await page.title()).toBe(`${LONG} · Muster`);
    // Its first version was accepted, and its second is not delivered yet.
    await sees(assignment(page, "notes"), "Running");
    expect(await assignment(page, "notes").textContent()).not.toContain("Accepted");
    await inspect(page, "trouble");

    await link(page, "notes").click();
    await sees(page, "Delivery 1, of version 1");
    await inspect(page, "trouble-task");

    await page.goto(`/jobs/${behind.id}`);
    await sees(stuck, `Waits for files that job ${id} is writing`);
  });

  test("a failed worktree job shows its work with each file's kind, keeps long output short, and is dismissed", async () => {
    const change =
      "rm old.txt old.png; printf '\\0\\1' > 'nouveau é.png'; printf '\\0\\2' > logo.png; touch empty; chmod +x run";
    const { api } = await serverProject(
      { lead: ({ step }) => (step === 0 ? bash(change) : complete(`Try ${step}.`, ["logo.png"])) },
      { git: true, files: { "old.txt": "old\n", "old.png": "\0", "logo.png": "\0", run: "true\n" } },
    );
    const { id } = await api.post("/jobs", {
      goal: "Swap the logo",
      isolation: "worktree",
      checks: ["seq 3000; false"],
    });
    expect((await api.settled(id)).status).toBe("failed");
    const page = await visit(await api.server.loginUrl());
    await button(page, "Dismiss").waitFor();
    await inspect(page, "needs-failed");
    await button(page, "Dismiss").click();
    await sees(page, "Nothing needs you");

    await page.goto(`/jobs/${id}/diff`);
    await sees(page, "Not accepted");
    expect(await page.locator("button[aria-expanded]:has(.font-mono)").allTextContents()).toEqual([
      ...["emptynew", "logo.pngbinary", "nouveau é.pngnewbinary"],
      ...["old.pngdeletedbinary", "old.txtdeleted+0−1", "runmode changed"],
    ]);
    expect((await region(page, "What is stuck").boundingBox())?.height).toBeLessThan(200);
    await inspect(page, "failed-diff");
    await button(page, "The whole message").click();
    await sees(region(page, "What is stuck"), "2999");
    await button(page, "Apply").click();
    await button(page.getByRole("dialog"), "Apply").click();
    await sees(page.getByRole("alert"), "nothing to apply");
    expect((await api.get(`/jobs/${id}`)).files).toBeNull();

    await page.goto(`/jobs/${id}/task?task=root`);
    expect((await region(page, "Assignment").boundingBox())?.height).toBeLessThan(500);
    await inspect(page, "failed-task");
  });

  test("says when a raised budget is still spent, and offers nothing that a finished job would refuse", async () => {
    const { api } = await serverProject({
      lead: [call("task", { ...member("scout") }), complete("Done.")],
      scout: [complete("Found nothing.")],
    });
    const { id } = await api.post("/jobs", { goal: "Look around", maxTokens: 10 });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    await button(page, "Raise budget").click();
    await page.getByLabel("Token limit").fill("20");
    await button(page, "Resume").click();
    await sees(page.getByRole("alert"), "The job stays paused. The budget of 20 tokens is spent.");
    await inspect(page, "budget-spent");
    await page.getByLabel("Token limit").fill("100000");
    await button(page, "Resume").click();

    await button(page, "Undo").click();
    await button(page.getByRole("dialog"), "Undo").click();
    await sees(page.getByRole("alert"), "nothing to undo");
    await button(page, "Cancel").click();
    await button(assignment(page, "root"), "Revise").waitFor();
    expect(await assignment(page, "scout").getByRole("button").count()).toBe(0);
  });
});

describe.skipIf(!hasChromium)("a view that cannot be loaded", () => {
  test("says so, and the other pages still open", async () => {
    const { api } = await serverProject({ lead: [complete("Done.")] });
    const { id } = await api.post("/jobs", { goal: "Nothing much" });
    const page = await visit(await api.server.loginUrl());
    await page.route("**/assets/graph-*.js", (route) => route.abort());
    await page.goto(`/jobs/${id}/graph`);
    await sees(page, "This view failed");
    await link(page, "Jobs").click();
    await link(page, "Nothing much").waitFor();
  });
});
