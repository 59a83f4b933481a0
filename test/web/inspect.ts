import { join } from "node:path";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";

const LOOKS = [
  ["light", "light", 1360],
  ["dark", "dark", 1360],
  ["narrow", "light", 390],
] as const;

/** Checks a view in each look. With SCREENSHOTS set to a folder, it also saves pictures there. */
export async function inspect(page: Page, name: string) {
  await page.getByText("Loading…").first().waitFor({ state: "detached" });
  for (const [look, colorScheme, width] of LOOKS.toReversed()) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 860 });
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${look}.png`) });
    expect.soft(await flawsOf(page), `${name}, ${look}`).toEqual([]);
  }
}

/** What axe finds serious, and whatever makes the page scroll sideways. */
async function flawsOf(page: Page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({
      resultTypes: ["violations"],
      preload: false,
    });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const wide = [...document.querySelectorAll("html, [data-scroller]")].filter(
      (box) => box.scrollWidth > box.clientWidth,
    );
    return [
      ...serious.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      ),
      ...wide.map(({ className }) => `too wide: ${className}`),
    ];
  });
}
