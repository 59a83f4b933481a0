import type { Locator } from "playwright-core";
import { describe, expect, test } from "vitest";
import { member } from "../support/cli.js";
import { call, complete, httpError } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { assignment, hasChromium, link, sees, visit } from "./browser.js";

/** A screenful and a margin. Scrolling stays smooth because the number drawn does not grow with the list. */
const MOST_DRAWN = 80;

/** 5,000 steps take a minute or more to make, so only a measurement gives each call a step of its own. */
const [CALLS_A_STEP, LONG_MS] = process.env.MEASURE ? [1, 900_000] : [250, 240_000];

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
    await sees(page, "Of 2,001 tasks, the 80 nearest to");
    await page.getByLabel("nearest to").fill("t1234");
    // Its chain of dependencies comes before the thousand other tasks of the root, and it is large enough to read.
    await page.getByRole("link", { name: /^t153 / }).waitFor();
    await expect
      .poll(async () => (await page.getByRole("link", { name: "t1234" }).boundingBox())?.width, { timeout: 60_000 })
      .toBeGreaterThan(120);
  });

  test("a long transcript opens at its end, scrolls back to its start, and keeps a row open", {
    timeout: LONG_MS,
  }, async () => {
    let made = 0;
    const read = () => call("read", { path: "a.txt", limit: ++made });
    const { api } = await serverProject(
      {
        lead({ step }) {
          // Having it compact keeps each of so many requests short.
          if (step > 30) return httpError(400, {}, "The prompt is too long.");
          return made < 5000 ? Array.from({ length: CALLS_A_STEP }, read) : complete("The last word.");
        },
      },
      { files: { "a.txt": "a\n" }, settings: { limits: { steps: 6000 } } },
    );
    const { id } = await api.post("/jobs", { goal: "The first word." });
    await expect
      .poll(async () => (await api.get(`/jobs/${id}`)).endedAt, { timeout: LONG_MS, interval: 500 })
      .not.toBeNull();
    expect((await api.get(`/jobs/${id}`)).tasks[0].steps).toBeGreaterThan(5000 / CALLS_A_STEP);
    const page = await visit(await api.server.loginUrl());
    await page.goto(`/jobs/${id}/member?member=lead`);
    const list = page.getByRole("list", { name: "Steps of lead" });
    await sees(list, "The last word.");
    expect(Number(await list.getByRole("listitem").first().getAttribute("aria-setsize"))).toBeGreaterThan(5000);
    expect(await list.getByRole("listitem").count()).toBeLessThan(MOST_DRAWN);
    await scrollTo(list, 0);
    await sees(list, "The first word.");
    await measure(list);

    await scrollTo(list, 0);
    await list.getByRole("button", { name: "The first word." }).click();
    await scrollTo(list, 2);
    await sees(list, "The last word.");
    await scrollTo(list, 0);
    await list.getByRole("button", { name: "The first word.", expanded: true }).waitFor();
  });
});
