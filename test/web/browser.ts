import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { available } from "../support/needs.js";

const PATH = process.env.PATH ?? "";
const executablePath = PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

export const hasChromium = available("chromium", executablePath !== undefined);

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** Opens a page, or signs in by a link. The test fails if it throws, breaks the Content Security Policy, or asks another host for anything. */
export async function visit(url: string, { signsIn = url.includes("/sign-in?") } = {}) {
  browser ??= chromium.launch({
    executablePath,
    env: { PATH, HOME: tmpdir() },
    args: ["--disable-gpu", "--disable-quic"],
  });
  const { origin } = new URL(url);
  const context = await (await browser).newContext({
    baseURL: origin,
    viewport: { width: 1360, height: 860 },
    reducedMotion: "reduce",
  });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await (signsIn ? signIn(page, url) : page.goto(url));
  return page;
}

/** Follows a login link, and presses its button. */
export async function signIn(page: Page, url: string) {
  await page.goto(url);
  await page.getByRole("button", { name: /^Sign in as / }).click();
  await page.waitForURL(({ pathname }) => pathname !== "/sign-in");
}

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const link = (scope: Scope, name: string) => scope.getByRole("link", { name, exact: true });
export const region = (scope: Scope, name: string) => scope.getByRole("region", { name, exact: true });
export const assignment = (page: Page, name: string) => page.getByRole("article", { name, exact: true });
export const sees = (scope: Scope, text: string | RegExp) => scope.getByText(text).first().waitFor();

/** Clicks a button, fills in the form that it opens, and sends it. An object picks from a list. */
export async function submit(opener: Locator, fields: Record<string, string | { label: string }> = {}) {
  await opener.click();
  const form = opener.page().getByRole("dialog").locator("form");
  for (const [label, value] of Object.entries(fields)) {
    const field = form.getByLabel(label, { exact: true });
    await (typeof value === "string" ? field.fill(value) : field.selectOption(value));
  }
  await form.locator("[type=submit]").click();
  await form.waitFor({ state: "detached" });
}

export const messageBox = (page: Page) => page.getByRole("textbox", { name: "Message" });
export const history = (page: Page) => page.getByRole("log", { name: "Conversation" });
export const turnEnd = (page: Page, turn: number) =>
  page.getByRole("group", { name: `End of turn ${turn}`, exact: true });

/** Sends a message from the composer, and waits until the server has taken it. */
export async function say(page: Page, text: string) {
  await messageBox(page).fill(text);
  await messageBox(page).press("Enter");
  await expect.poll(() => messageBox(page).inputValue(), { timeout: 60_000 }).toBe("");
}
