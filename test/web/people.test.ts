import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { until } from "../support/cli.js";
import { never } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { button, hasChromium, region, sees, submit, visit } from "./browser.js";
import { inspect } from "./inspect.js";

const row = (page: Page, section: string, text: string) =>
  region(page, section).getByRole("listitem").filter({ hasText: text });

describe.skipIf(!hasChromium)("signing in", () => {
  test("a link is spent only by its button, leads to its job, and afterwards says what to do, which works", async () => {
    const { api, exits } = await serverProject({ lead: never });
    const { id } = await api.post("/jobs", { goal: "Wait here" });
    const link = `${await api.server.loginUrl()}&job=${id}`;
    const page = await visit(link, { signsIn: false });
    await page.reload();
    await inspect(page, "sign-in");
    await button(page, "Sign in as owner").dblclick();
    await page.waitForURL(`/jobs/${id}`);
    await sees(page, "Wait here");
    await page.goto(link);
    await page.waitForURL(`/jobs/${id}`);

    const late = await visit(link, { signsIn: false });
    await sees(late.getByRole("alert"), "This link has been used");
    await inspect(late, "sign-in-used");
    const [, ...advice] = (await late.locator("code").innerText()).split(" ");
    await sees(await visit((await exits(0, ...advice)).stdout.trim()), "Needs you");
    await api.post(`/jobs/${id}/stop`);
  });
});

describe.skipIf(!hasChromium)("the People page", () => {
  test("follows what happens elsewhere, and disabling someone signs their open page out", async () => {
    const { api, exits } = await serverProject();
    const page = await visit(await api.server.loginUrl());
    await page.goto("/people");
    await row(page, "Tokens", "signed-in browser").waitFor();

    await exits(0, "user", "create", "Ann");
    await row(page, "Tokens", "first token").waitFor();
    const link = (await exits(0, "login", "--user", "Ann")).stdout.trim();
    await row(page, "Tokens", "unused link").waitFor();
    const anns = await visit(link);
    await row(page, "Tokens", "signed-in browser").filter({ hasText: "Ann" }).waitFor();
    expect(await row(page, "Tokens", "unused link").count()).toBe(0);
    await anns.goto("/people");
    await inspect(anns, "people-member");

    await submit(button(row(page, "People", "Ann"), "Disable"));
    await sees(anns, "muster login");
    await sees(row(page, "People", "Ann"), "disabled");
    await until(async () => expect(await row(page, "Tokens", "Ann").count()).toBe(0));
    await inspect(page, "people");
    await submit(button(row(page, "People", "Ann"), "Enable"));
    await button(row(page, "People", "Ann"), "Sign-in link").waitFor();
  });

  test("makes one token for a double click, keeps it on show, and copies it, also without the clipboard API", async () => {
    const { api } = await serverProject();
    const page = await visit(await api.server.loginUrl());
    await page.goto("/people");
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    const clipboard = await page.evaluateHandle(() => navigator.clipboard);
    const copied = () => clipboard.evaluate((board) => board.readText());

    await button(page, "New token").click();
    await page.getByLabel("What is it for?").fill("deploys");
    await button(page, "Create").click();
    await button(page, "Copy token").click();
    await button(page, "Copied token").waitFor();
    await inspect(page, "token");
    await api.as(await copied()).get("/me");
    // The second click of a double click comes when Done has taken the place of Create.
    const done = await button(page, "Done").boundingBox();
    await page.mouse.move((done?.x ?? 0) + 5, (done?.y ?? 0) + 5);
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button(page, "Done").click();

    await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
    await button(page, "Sign-in link").click();
    await button(page, "Make a link").dblclick();
    await button(page, "Copy link").click();
    await button(page, "Copied link").waitFor();
    expect(await copied()).toContain("/sign-in?token=");
    expect((await api.get("/tokens")).items.filter(({ kind }: { kind: string }) => kind === "login")).toHaveLength(1);
  });
});

describe.skipIf(!hasChromium)("the forms for people, agents and autopilots", () => {
  async function setUp(kind: string) {
    const { api } = await serverProject();
    const agent = await api.post("/agents", { name: "First" });
    const user = await api.post("/users", { name: "First" });
    const rule = await api.post("/autopilots", { name: "First", assignee: { type: "agent", id: agent.id } });
    const page = await visit(await api.server.loginUrl());
    const { id } = { agents: agent, users: user, autopilots: rule }[kind];
    const list = async () => (await api.get(`/${kind}`)).items as { id: string; name: string }[];
    return { api, page, id, list, name: page.getByRole("dialog").getByLabel("Name", { exact: true }) };
  }

  test.each([
    ["users", "/people", "Add person", "Add"],
    ["agents", "/agents", "New agent", "Create"],
    ["autopilots", "/autopilots", "New autopilot", "Create"],
  ])("%s: text survives Escape, a reload and a lost reply, and one is made", async (kind, path, opener, verb) => {
    const { page, list, name } = await setUp(kind);
    await page.goto(path);
    await button(page, opener).click();
    await name.fill("Second");
    if (kind === "autopilots") await page.getByLabel("Assignee").selectOption({ label: "First (agent)" });
    await page.keyboard.press("Escape");
    await page.reload();
    await button(page, opener).click();
    expect(await name.inputValue()).toBe("Second");

    const isCreation = (url: URL) => url.pathname === `/api/v1/${kind}`;
    await page.route(isCreation, async (route) => {
      if (route.request().method() !== "POST") return route.continue();
      await route.fetch();
      await route.abort();
    });
    await button(page, verb).click();
    await sees(page.getByRole("alert"), "cannot be reached");
    await page.unroute(isCreation);
    await button(page, verb).dblclick();
    await name.waitFor({ state: "detached" });
    expect((await list()).filter((each) => each.name === "Second")).toHaveLength(1);

    await page.goto(path);
    await button(page, opener).click();
    expect(await name.inputValue()).toBe("");
  });

  test.each([
    ["users", "/people", { role: "admin" }],
    ["agents", "/agents", { description: "Theirs." }],
    ["autopilots", "/autopilots/ID", { body: "Theirs." }],
  ])("%s: an edit overwrites someone else's only when told to", async (kind, path, other) => {
    const { api, page, id, list, name } = await setUp(kind);
    await page.goto(path.replace("ID", id));
    await button(page, "Edit").last().click();
    await name.fill("Mine");
    await api.patch(`/${kind}/${id}`, { name: "Theirs", ...other });
    await sees(page, "Someone changed the name while you were editing");
    await button(page, "Save").click();
    await sees(page, "Nothing was saved");
    const stale = { name: "Mine", expected: { name: "First" } };
    expect(await api.refusal("PATCH", `/${kind}/${id}`, stale)).toBe("409 conflict");
    await inspect(page, `conflict-${kind}`);

    await button(page, "Keep mine").click();
    await button(page, "Save").click();
    await name.waitFor({ state: "detached" });
    expect((await list()).find((each) => each.id === id)).toMatchObject({ name: "Mine", ...other });
  });
});
