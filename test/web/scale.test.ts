import type { Locator } from "playwright-core";
import { describe, expect, test } from "vitest";
import { member } from "../support/cli.js";
import { call, complete } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { assignment, hasChromium, link, sees, visit } from "./browser.js";

/** A screenful and a margin. Scrolling stays smooth because the number drawn does not grow with the list. */
const MOST_DRAWN = 80;

const scrollTo = (list: Locator, share: number) =>
  list.evaluate((element, to) => element.closest("[data-scroller]")?.scrollTo(0, element.scrollHeight * to), share);

/** With MEASURE set, prints what a frame of scrolling costs the page's main thread, in CPU time. */
async function measure(list: Locator) {
  if (!process.env.MEASURE) return;
  const frames = 300;
  const session = await list.page().context().newCDPSession(list.page());
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  await list.evaluate(async (element, left) => {
    while (left-- > 0) {
      element.closest("[data-scroller]")?.scrollBy(0, 60);
      await new Promise(requestAnimationFrame);
    }
  }, frames);
  const { metrics } = await session.send("Performance.getMetrics");
  const seconds = metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN;
  console.info(`${await list.getAttribute("aria-label")}: ${((seconds * 1000) / frames).toFixed(1)} ms a frame`);
}

describe.skipIf(!hasChromium)("long lists", () => {
  test("a job of 2,000 tasks draws only what is in view", async () => {
    const { api } = await serverProject({ "*": () => call("read", { path: "none" }) });
    const tasks = Array.from({ length: 2000 }, (_, n) =>
      member(`t${n}`, { depends_on: n > 0 ? [`t${(n - 1) >> 1}`] : [] }),
    );
    const { id } = await api.post("/jobs", {
      plan: { goal: "Many", lead: false, members: [{ name: "pool" }], tasks },
      maxTokens: 1,
    });
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}`);
    const list = page.getByRole("list", { name: "Assignments" });
    await assignment(page, "t0").waitFor();
    await measure(list);
    await scrollTo(list, 2);
    await assignment(page, "t1999").waitFor();
    expect(await list.getByRole("article").count()).toBeLessThan(MOST_DRAWN);

    await page.getByRole("searchbox").fill("t1234");
    await sees(assignment(page, "t1234"), "Waits for t616");
    await link(page, "Graph").click();
    await page.getByLabel("nearest to").fill("t1234");
    await page.getByRole("link", { name: "t616" }).waitFor();
  });

  test("a transcript of 5,000 calls opens at its end, and scrolls back to its start", async () => {
    const batch = (step: number) =>
      Array.from({ length: 250 }, (_, n) => call("read", { path: "a.txt", limit: step * 250 + n + 1 }));
    const { api } = await serverProject(
      { lead: ({ index }) => (index < 20 ? batch(index) : complete("The last word.")) },
      { files: { "a.txt": "a\n" } },
    );
    const { id } = await api.post("/jobs", { goal: "The first word." });
    await api.settled(id);
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}/member?member=lead`);
    const list = page.getByRole("list", { name: "Steps of lead" });
    await sees(list, "The last word.");
    expect(Number(await list.getByRole("listitem").first().getAttribute("aria-setsize"))).toBeGreaterThan(5000);
    expect(await list.getByRole("listitem").count()).toBeLessThan(MOST_DRAWN);
    await scrollTo(list, 0);
    await sees(list, "The first word.");
    await measure(list);
  });
});
