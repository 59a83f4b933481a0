import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { freshProject } from "../support/folders.js";
import { call, complete, write } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { button, hasChromium, link, region, sees, submit, visit } from "./browser.js";
import { inspect } from "./inspect.js";

type Api = Awaited<ReturnType<typeof serverProject>>["api"];

async function open(api: Api, path: string) {
  const page = await visit(await api.server.loginUrl());
  await link(page, "Issues").waitFor();
  await page.goto(path);
  return page;
}

const agent = async (api: Api, name: string) => ({ type: "agent", id: (await api.post("/agents", { name })).id });

describe.skipIf(!hasChromium)("issues in the browser", () => {
  test("a board of 300 issues in two projects shows trouble, is searched and filtered, and picks no project", async () => {
    const { serve, dir, person } = await serverProject(
      {
        Asker: [call("ask_user", { question: "Which port?" })],
        Spender: () => call("find", { pattern: "*" }),
        Failer: [call("fail", { reason: "The API is gone." })],
      },
      { git: true },
    );
    const api = await serve({ dirs: [dir, freshProject().dir] });
    const ann = await person("member");
    const statuses = ["backlog", "todo", "in_progress", "in_review", "done", "done", "cancelled"];
    for (let n = 1; n <= 297; n++) {
      const project = n % 2 ? "project" : "project-2";
      const assignee = n % 3 ? null : { type: "user", id: ann.id };
      await (n % 5 ? api : ann).post("/issues", {
        title: `Tidy the settings page, part ${n}`,
        status: statuses[n % 7],
        project,
        assignee,
      });
    }
    await ann.post("/issues/8/comments", { body: "Die ÜBERWEISUNG hängt." });
    for (const [name, budget] of [["Asker"], ["Spender", { maxTokens: 500 }], ["Failer"]] as const) {
      await api.post("/issues", { title: `For ${name}`, project: "project", assignee: await agent(api, name), budget });
    }
    const page = await open(api, "/issues");
    for (const trouble of ["Needs an answer", "Paused", "Failed"]) await link(page, trouble).waitFor();
    await inspect(page, "board-300");

    await button(page, "New issue").click();
    await page.getByLabel("Title", { exact: true }).fill("Somewhere");
    await button(page, "Create").click();
    const project = page.getByRole("dialog").getByLabel("Project");
    await project.and(page.locator(":invalid:focus")).waitFor();
    await inspect(page, "new-issue");
    await page.keyboard.press("Escape");

    const cards = page.getByRole("link", { name: /^Tidy|^For / });
    await page.getByRole("searchbox", { name: "Search issues" }).fill("überweisung");
    await expect.poll(() => cards.allTextContents(), { timeout: 60_000 }).toEqual(["Tidy the settings page, part 8"]);
    await sees(region(page, "To do"), "project-2");
    await page.getByRole("combobox", { name: "Project" }).selectOption({ label: "project" });
    await cards.waitFor({ state: "detached" });
    await submit(button(page, "New issue"));
    await page.getByRole("heading", { name: "Somewhere" }).waitFor();
    expect((await api.get("/issues/301")).projectName).toBe("project");
  });

  test("says why a comment starts nobody, and has the work reviewed and applied", async () => {
    const { api, dir } = await serverProject(
      { Coder: [write("login.js", "export const timeout = 30;\n"), complete("Raised the **timeout**.")] },
      { git: true, settings: { checks: ["echo ALL GREEN"] } },
    );
    await api.post("/issues", {
      title: "Login hangs",
      body: "Only on Safari.",
      status: "backlog",
      assignee: await agent(api, "Coder"),
    });
    const page = await open(api, "/issues/1");
    await page.getByRole("textbox", { name: "Comment" }).fill("Try the timeout.");
    await sees(page, "Will not wake Coder: the issue is in the backlog");
    await button(page, "Comment").click();
    await sees(page, "Did not wake");
    await button(page, "Status: Backlog").click();
    await page.getByRole("menuitem", { name: "To do" }).click();

    const work = region(page, "Work");
    await sees(work, "export const timeout = 30;");
    await work.getByRole("button", { name: "echo ALL GREEN" }).click();
    await work.getByText("ALL GREEN", { exact: true }).waitFor();
    await button(work, "Apply").waitFor();
    await inspect(page, "issue-review");
    await submit(button(work, "Apply"));
    await sees(work, "It has been applied");
    expect(readFileSync(join(dir, "login.js"), "utf8")).toContain("30");
    await button(work, "Mark done").click();
    await button(page, "Status: Done").waitFor();

    await submit(button(page, "20M tokens"), { "Token limit": "" });
    await button(page, "Set a budget").waitFor();
  });

  test("keeps typed text through Escape, a reload and a lost answer, and creates one issue", async () => {
    const { api } = await serverProject();
    const page = await open(api, "/issues");
    await button(page, "New issue").click();
    await page.getByLabel("Title", { exact: true }).fill("Kept");
    await page.keyboard.press("Escape");
    await page.reload();
    await button(page, "New issue").click();
    await page.route("**/api/v1/issues?", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "Create").click();
    await sees(page, "The server cannot be reached.");
    await button(page, "Create").dblclick();
    await page.getByRole("heading", { name: "Kept" }).waitFor();
    expect((await api.get("/issues")).items).toHaveLength(1);

    await page.getByRole("textbox", { name: "Comment" }).fill("Half a thought");
    await page.reload();
    await button(page, "Comment").dblclick();
    await page.getByRole("article").waitFor();
    expect((await api.get("/issues/1")).timeline.slice(1)).toMatchObject([{ body: "Half a thought" }]);
  });

  test("catches an edit that would overwrite another person's, and completes mentions in an edited comment", async () => {
    const { api, person } = await serverProject({ Reader: () => complete("Read it.", [], { no_changes: true }) });
    const ann = await person("admin");
    await agent(api, "Reader");
    await api.post("/issues", { title: "Guide", body: "Old." });
    await api.post("/issues/1/comments", { body: "Have a look" });
    const page = await open(api, "/issues/1");
    await button(page, "Edit").first().click();
    await page.getByLabel("Description").fill("Mine.");
    await ann.patch("/issues/1", { title: "The guide", body: "Hers." });
    await sees(page.getByRole("alert"), "Hers.");
    await button(page, "Save").click();
    await sees(page, "Nothing was saved.");
    await inspect(page, "issue-conflict");
    await button(page, "Keep mine").click();
    await button(page, "Save").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await api.get("/issues/1")).toMatchObject({ title: "The guide", body: "Mine." });

    await button(page.getByRole("article"), "Edit").click();
    await page.getByRole("textbox", { name: "Edit comment" }).press("End");
    await page.keyboard.type(" @rea");
    await page.getByRole("option", { name: "Reader" }).waitFor();
    await inspect(page, "comment-edit");
    await page.keyboard.press("Enter");
    await page.keyboard.press("Escape");
    await button(page, "Save").click();
    await sees(region(page, "Timeline"), "Read it.");
  });

  test("keeps a replaced leader and its members' roles, and catches a second edit of a squad", async () => {
    const { api } = await serverProject();
    const [chief, coder] = [await agent(api, "Chief"), await agent(api, "Coder")];
    const { id } = await api.post("/squads", {
      name: "Core",
      leaderId: chief.id,
      members: [{ ...coder, role: "codes" }],
    });
    const page = await open(api, `/squads/${id}`);
    await submit(button(page, "Edit"), { Leader: { label: "Coder (agent)" } });
    await submit(button(page, "Change the role of Chief"), { Role: "advises" });
    await sees(region(page, "Members"), "advises");
    await inspect(page, "squad-roles");

    await button(page, "Edit").click();
    await page.getByLabel("Instructions").fill("Mine.");
    await api.patch(`/squads/${id}`, { instructions: "Theirs." });
    await button(page, "Use theirs").click();
    expect(await page.getByRole("textbox", { name: "Instructions" }).inputValue()).toBe("Theirs.");
  });
});
