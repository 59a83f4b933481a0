import { describe, expect, test } from "vitest";
import { bash, call, complete, write } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { button, hasChromium, region, sees, visit } from "./browser.js";

const HTML = "<script>window.ran=1</script><img src=x onerror=window.ran=1><b id=injected>bold</b>";
const MARKDOWN = `${HTML}\n\n![chart](http://127.0.0.1:1/chart.png) [press](javascript:window.ran=1)`;

describe.skipIf(!hasChromium)("what people and agents write", () => {
  test("stays text in a goal, a summary, tool output, a diff, a name and a comment", async () => {
    const { api } = await serverProject({
      lead: [write("page.html", `${HTML}\n`), call("read", { path: "page.html" }), complete(MARKDOWN, ["page.html"])],
    });
    const { id } = await api.post("/jobs", { goal: HTML, checks: ["cat page.html"] });
    await api.post("/users", { name: "<b id=injected>name</b>" });
    await api.post("/issues", { title: HTML, body: MARKDOWN });
    await api.post("/issues/1/comments", { body: MARKDOWN });
    await api.settled(id);
    const page = await visit(await api.server.loginUrl());

    async function expectOnlyText() {
      expect(await page.locator("main :is(script, img, #injected, a[href^=javascript])").count()).toBe(0);
      expect(await page.evaluate(() => "ran" in window)).toBe(false);
    }
    await page.goto(`/jobs/${id}`);
    await page.getByRole("heading", { name: HTML }).waitFor();
    await sees(page, "[image: chart]");
    await expectOnlyText();

    await page.goto(`/jobs/${id}/task?task=root`);
    await page.getByRole("button", { name: /read page\.html/ }).click();
    await sees(region(page, "Transcript").locator("pre"), HTML);
    await sees(region(page, "Diff"), HTML);
    await sees(region(page, "Delivery"), HTML);
    await expectOnlyText();

    await page.goto("/issues/1");
    await sees(region(page, "Timeline"), HTML);
    await expectOnlyText();

    await page.goto("/people");
    await sees(page, "<b id=injected>name</b>");
    await expectOnlyText();
  });

  test("has its hidden characters spelled out in an approval, a call's line, a check and a diff", async () => {
    const { api } = await serverProject(
      { lead: [write("a.txt", "x\u202ey\n"), bash("echo x\u202ey"), complete("Done.", ["a.txt"])] },
      { settings: { permissions: { ask: ["Bash(echo *)"] } } },
    );
    const { id } = await api.post("/jobs", { goal: "Hide", checks: ["test x\u202ey"] });
    const page = await visit(await api.server.loginUrl());
    await sees(page, "echo x\\u{202e}y");
    expect(await page.getByRole("main").textContent()).not.toContain("\u202e");
    await button(page, "Approve").click();
    await sees(page, "Nothing needs you");

    await page.goto(`/jobs/${id}/task?task=root`);
    for (const name of ["Transcript", "Assignment", "Delivery", "Diff"]) await sees(region(page, name), "x\\u{202e}y");
    expect(await page.getByRole("main").textContent()).not.toContain("\u202e");
  });
});
