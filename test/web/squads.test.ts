import { describe, expect, test } from "vitest";
import { call, complete } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { button, hasChromium, link, region, sees, submit, visit } from "./browser.js";

describe.skipIf(!hasChromium)("squads in the browser", () => {
  test("makes a squad, gives it an issue, mentions an agent, and drags the issue to done", async () => {
    const { api } = await serverProject({
      Chief: () => call("squad_record", { outcome: "no_action", reason: "It needs a second opinion." }),
      Reader: () => complete("It reads well.", [], { no_changes: true }),
    });
    const page = await visit(await api.server.loginUrl());
    await link(page, "Agents").click();
    for (const Name of ["Chief", "Reader"]) await submit(button(page, "New agent"), { Name });
    await link(page, "Squads").click();
    await submit(button(page, "New squad"), { Name: "Docs", Leader: { label: "Chief (agent)" } });
    await submit(button(page, "Add member"), { Member: { label: "Reader (agent)" }, Role: "proofreads" });
    await sees(region(page, "Members"), "proofreads");

    await link(page, "Issues").click();
    await submit(button(page, "New issue"), { Title: "Check the guide" });
    await submit(button(page, "Assign"), { Assignee: { label: "Docs (squad)" } });
    const timeline = region(page, "Timeline");
    await sees(timeline, "decided that nothing is needed");
    await sees(timeline, "It needs a second opinion.");

    await page.getByRole("textbox", { name: "Comment" }).pressSequentially("@rea");
    await page.getByRole("option", { name: "Reader" }).waitFor();
    await page.keyboard.press("Enter");
    await page.keyboard.type("have a look");
    await sees(page, "Will wake Reader.");
    await button(page, "Comment").click();
    await sees(timeline, "It reads well.");
    await sees(timeline, "on the authority of");

    await page.goto("/issues");
    await link(page, "Check the guide").hover();
    await page.mouse.down();
    const done = await region(page, "Done").boundingBox();
    await page.mouse.move((done?.x ?? 0) + 40, (done?.y ?? 0) + 120, { steps: 6 });
    await page.mouse.up();
    await link(region(page, "Done"), "Check the guide").waitFor();
    expect((await api.get("/issues/1")).status).toBe("done");
  });

  test("drops a card where it was let go, although the page had no time to draw the drag", async () => {
    const { api } = await serverProject();
    await api.post("/issues", { title: "Fling" });
    const page = await visit(await api.server.loginUrl());
    await page.goto("/issues");
    await link(page, "Fling").evaluate((card) => {
      const done = document.querySelector("section[aria-label=Done]") as Element;
      const point = (type: string, at: Element, offset: number) => {
        const { x, y } = at.getBoundingClientRect();
        at.dispatchEvent(new MouseEvent(type, { bubbles: true, clientX: x + offset, clientY: y + offset }));
      };
      point("mousedown", card, 0);
      point("mousemove", card, 10);
      point("mousemove", done, 40);
      point("mouseup", done, 40);
    });
    await link(region(page, "Done"), "Fling").waitFor();
    expect((await api.get("/issues/1")).status).toBe("done");
  });

  test("sends a job that has spent its issue's budget to the issue, where it is raised", async () => {
    const { api } = await serverProject({
      Reader: [call("find", { pattern: "*" }), complete("Read it all.", [], { no_changes: true })],
    });
    const agent = await api.post("/agents", { name: "Reader" });
    await api.post("/issues", { title: "Read", assignee: { type: "agent", id: agent.id }, budget: { maxTokens: 500 } });
    const page = await visit(await api.server.loginUrl());
    await link(page, "Raise the budget of #1").click();
    await submit(button(page, "500 tokens"), { "Token limit": "100000" });
    await sees(region(page, "Timeline"), "Read it all.");

    await link(region(page, "Jobs"), "Reader").click();
    await link(page, "Comment on #1").waitFor();
    expect(await button(page, "Revise").count()).toBe(0);
  });

  test("moves a card by keyboard in one step, and keeps the focus on it", async () => {
    const { api } = await serverProject();
    await api.post("/issues", { title: "Walk" });
    const page = await visit(await api.server.loginUrl());
    await page.goto("/issues");
    await link(page, "Walk").focus();
    for (const key of ["Shift+ArrowLeft", "Escape", "Shift+ArrowRight", "Shift+ArrowRight"])
      await page.keyboard.press(key);
    await sees(page, "Enter moves it to In review.");
    await page.keyboard.press("Enter");
    await region(page, "In review").locator("a:focus").waitFor();
    expect((await api.get("/issues/1")).timeline.slice(1)).toMatchObject([{ from: "todo", to: "in_review" }]);
    // Each column loads by itself, so the last one may still show the card too.
    await button(region(page, "In review"), "Move #1").press("Enter");
    await page.getByRole("menuitem", { name: "Backlog" }).press("Enter");
    await region(page, "Backlog").locator("a:focus").waitFor();
    expect((await api.get("/issues/1")).status).toBe("backlog");
  });

  test("quick-creates an issue, runs an autopilot, and makes and revokes a token", async () => {
    const { api } = await serverProject({
      Chief: ({ tools, step }) =>
        step === 0 && !tools.includes("issue_read")
          ? call("issue_create", { title: "Written by the leader", body: "More." })
          : call("squad_record", { outcome: "no_action", reason: "Nothing to do." }),
    });
    const leader = await api.post("/agents", { name: "Chief" });
    await api.post("/squads", { name: "Docs", leaderId: leader.id });
    const page = await visit(await api.server.loginUrl());
    await page.goto("/issues");
    await submit(button(page, "Quick create"), { "What is needed?": "Tidy the guide" });
    await link(page, "Open it").click();
    await page.getByRole("heading", { name: "Written by the leader" }).waitFor();

    await link(page, "Autopilots").click();
    await submit(button(page, "New autopilot"), { Name: "Nightly", Assignee: { label: "Docs (squad)" } });
    await button(page, "Run now").click();
    await sees(region(page, "History"), "By a click");

    await link(page, "People").click();
    await submit(button(page, "New token"), { "What is it for?": "deploys" });
    const script = api.as(await page.getByRole("textbox", { name: "Token" }).inputValue());
    await script.get("/me");
    await button(page, "Done").click();
    await submit(button(page.getByRole("listitem").filter({ hasText: "deploys" }), "Revoke"));
    expect(await script.refusal("GET", "/me")).toBe("401 unauthorized");
  });
});
