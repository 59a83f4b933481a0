import { describe, expect, test } from "vitest";
import { member, until } from "../support/cli.js";
import { bash, complete, httpError, never, write } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { assignment, hasChromium, link, region, sees, visit } from "./browser.js";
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
