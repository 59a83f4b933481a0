import { describe, expect, test } from "vitest";
import { cliProject, until } from "../support/cli.js";
import { assignment, button, hasChromium, link, region, sees, visit } from "./browser.js";
import { inspect } from "./inspect.js";

describe.skipIf(!hasChromium)("muster demo --web", () => {
  test("shows a job, an approval and a squad; every view passes axe in light, dark and at 390 px", {
    timeout: 600_000,
  }, async () => {
    const m = await cliProject();
    const { child, output, ended } = m.start("demo", "--web", "--dir", m.top);
    await until(() => expect(output.stdout).toContain("Ctrl-C"));
    const page = await visit(/http:\S+/.exec(output.stdout)?.[0] ?? "");
    const open = async (name: string, view = name) => {
      await link(page, name).first().click();
      await inspect(page, view);
    };

    await sees(page, "npm pkg set version=1.1.0");
    await sees(region(page, "Issues in review"), "Notes have no creation date");
    await inspect(page, "needs");
    await button(page, "Approve").click();
    await button(page, "New job").click();
    await inspect(page, "form");
    await button(page, "Cancel").click();

    await open("Jobs");
    await link(page, "Add paging to the notes API, and document it.").click();
    await sees(assignment(page, "root"), "Completed");
    await sees(assignment(page, "paging"), "sent back 1×");
    await inspect(page, "job");
    for (const tab of ["Graph", "Timeline", "Diff", "Messages", "Cost"]) await open(tab);
    await link(page, "Assignments").click();
    await open("paging", "task");

    await open("Issues");
    await open("Notes have no creation date", "issue");
    await open("Squads");
    await open("Notes API", "squad");
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill("largest page");
    await page.getByRole("option", { name: "#2" }).waitFor();
    await inspect(page, "go-to");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Decide the largest page size" }).waitFor();
    await open("Agents");
    await open("Autopilots");
    await open("Weekly docs check", "autopilot");
    await open("People");

    await page.goto("/jobs?state=completed");
    await link(page, "Prepare release 1.1.0.").waitFor();
    child.kill("SIGINT");
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  });
});
