import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { complete } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { button, hasChromium, link, region, sees, submit, visit } from "./browser.js";
import { inspect } from "./inspect.js";

/** Two projects, an agent, and Ann beside the owner. */
async function setUp() {
  const project = await serverProject({ "*": () => complete("Looked.", [], { no_changes: true }) });
  const site = join(project.top, "site");
  mkdirSync(site);
  const api = await project.serve({ dirs: [project.dir, site] });
  const assignee = { type: "agent", id: (await api.post("/agents", { name: "Reader" })).id };
  const made = await api.post("/users", { name: "Ann" });
  const ann = { ...api.as(made.token), id: made.id };
  const [first] = (await api.get("/projects")).items.filter(({ name }: { name: string }) => name !== "site");
  return { ...project, api, ann, assignee, first };
}

describe.skipIf(!hasChromium)("autopilots", () => {
  test("one is made only in a project that was chosen, shows it and its next run, and can be deleted", async () => {
    const { api, assignee, first } = await setUp();
    await api.post("/autopilots", { name: "Go through yesterday's errors", assignee, project: first.id });
    const page = await visit(await api.server.loginUrl());
    await page.goto("/autopilots");
    await button(page, "New autopilot").click();
    const form = page.getByRole("dialog");
    await form.getByLabel("Name").fill("New year");
    await form.getByLabel("Assignee").selectOption({ label: "Reader (agent)" });
    await form.getByLabel("Schedule").fill("30 9 1 1 *");
    await form.getByLabel("Time zone").fill("Asia/Tokyo");
    await button(page, "Create").click();
    await form.locator("select[name=project]:invalid").waitFor();
    await inspect(page, "autopilot-form");
    await form.getByLabel("Project").selectOption({ label: "site" });
    await button(page, "Create").dblclick();
    await sees(page, /1 Jan \d{4}, 09:30 \(Asia\/Tokyo\)/);
    await inspect(page, "autopilot");
    expect((await api.get("/autopilots")).items).toMatchObject([{}, { name: "New year", projectName: "site" }]);

    await page.goto("/autopilots");
    const rows = page.getByRole("main").getByRole("listitem");
    await sees(rows.filter({ hasText: "New year" }), /^site$/);
    await inspect(page, "autopilots");
    await page.getByRole("combobox", { name: "Project" }).selectOption({ label: "site" });
    await link(page, "Go through yesterday's errors").waitFor({ state: "detached" });
    await link(page, "New year").click();
    await submit(button(page, "Delete"));
    await link(page, "Go through yesterday's errors").waitFor();
    await link(page, "New year").waitFor({ state: "detached" });
  });

  test("Run now fires once for a double click, as whoever clicked, and says why not while it is off", async () => {
    const { api, ann, assignee } = await setUp();
    const { id } = await api.post("/autopilots", { name: "Triage", assignee, project: "site" });
    const page = await visit((await ann.post("/login-links")).url);
    await page.goto(`/autopilots/${id}`);
    await button(page, "Run now").dblclick({ delay: 100 });
    await sees(region(page, "History"), "By a click from Ann");

    await api.patch(`/autopilots/${id}`, { enabled: false });
    await sees(page, "It is off, and cannot run");
    expect(await button(page, "Run now").isDisabled()).toBe(true);
    const { items } = await api.get("/issues");
    expect(items).toHaveLength(1);
    expect((await api.get(`/issues/${items[0].id}`)).originatorId).toBe(ann.id);
    await inspect(page, "autopilot-off");
  });

  test("a disabled person's says that it is stopped, and is taken over", async () => {
    const { api, ann, assignee } = await setUp();
    const { id } = await ann.post("/autopilots", { name: "Triage", assignee, project: "site", cron: "0 9 1 1 *" });
    await ann.request("PUT", `/autopilots/${id}/webhook`);
    const page = await visit(await api.server.loginUrl());
    await page.goto("/people");
    await button(page, "Disable").click();
    await sees(page, "stop until someone takes them over: Triage");
    await inspect(page, "disable");
    await button(page.getByRole("dialog"), "Disable").click();

    await link(page, "Autopilots").click();
    await sees(page, "Stopped");
    await link(page, "Triage").click();
    await sees(page, "because Ann is disabled");
    await button(page, "Run now").and(page.locator(":disabled")).waitFor();
    await inspect(page, "autopilot-stopped");
    await submit(button(page, "Take over"));
    await sees(page, "Next run");
  });

  test("the webhook's dialog gives the public address, the headers, and a button for each value", async () => {
    const { api, serve, assignee } = await setUp();
    const { id } = await api.post("/autopilots", { name: "On push", assignee, project: "site" });
    const proxied = await serve({ publicUrl: new URL("http://muster.test") });
    const page = await visit((await proxied.server.loginUrl()).replace("http://muster.test", proxied.url));
    await page.goto(`/autopilots/${id}`);
    await submit(button(page, "Set up"));

    expect(await page.getByLabel("Address").inputValue()).toBe(`http://muster.test/api/v1/webhooks/autopilots/${id}`);
    for (const header of ["X-Hub-Signature-256", "X-Muster-Delivery"]) await sees(page, header);
    for (const name of ["Copy address", "Copy secret"]) await button(page, name).waitFor();
    await inspect(page, "webhook");
  });
});
