import { describe, expect, test } from "vitest";
import { answers, byModel, RIGHT } from "../support/attempts.js";
import { serverProject } from "../support/server.js";
import { assignment, button, hasChromium, link, sees, visit } from "./browser.js";
import { inspect } from "./inspect.js";

const LOOP =
  "export function sum(numbers) {\n  let total = 0;\n  for (const each of numbers) total += each;\n  return total;\n}\n";
const REDUCE = "export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0); // <b>short</b>\n";

describe.skipIf(!hasChromium)("attempts in the browser", () => {
  test("starts attempts, shows their diffs side by side, and lands the one that is picked", async () => {
    const { api, git } = await serverProject(
      byModel({
        plain: answers("right, plainly", { "sum.js": LOOP }),
        hasty: answers("wrong"),
        terse: answers("right, tersely", { "sum.js": REDUCE }),
      }),
      { git: true, files: { "sum.js": "export const sum = () => 0;\n" } },
    );
    const page = await visit(await api.server.loginUrl());
    await button(page, "New job").click();
    await page.getByLabel("Goal").fill("Make sum add up its numbers");
    await page.getByLabel("Checks").fill(RIGHT);
    await button(page, "Attempts and escalation").click();
    await page.getByLabel("Attempts").fill("local/plain, local/hasty, nobody");
    await page.getByLabel("Keep").selectOption("ask");
    await button(page, "Start").click();
    await sees(page, 'There is no contender "nobody"');
    await inspect(page, "new-attempts");
    await page.getByLabel("Attempts").fill("local/plain, local/hasty, local/terse");
    await button(page, "Start").click();

    await button(page, "Pick attempt-3").waitFor();
    await page.goto("/");
    await link(page, "Compare and pick").waitFor();
    await link(page, "Compare and pick").click();
    const [plain, hasty, terse] = [
      assignment(page, "attempt-1"),
      assignment(page, "attempt-2"),
      assignment(page, "attempt-3"),
    ];
    await sees(plain, "total += each");
    await sees(terse, "<b>short</b>");
    await sees(hasty, "Failed");
    expect(await hasty.getByRole("button", { name: /^Pick/ }).count()).toBe(0);
    await inspect(page, "attempts");
    const [left, right] = [await plain.boundingBox(), await terse.boundingBox()];
    expect([left?.y, (left?.x ?? 0) < (right?.x ?? 0)]).toEqual([right?.y, true]);

    await button(page, "Pick attempt-3").click();
    await sees(terse, "A person picked it.");
    await button(page, "Apply").waitFor();
    const [{ id }] = (await api.get("/jobs")).items;
    expect(git("show", `${(await api.settled(id)).branch}:answer.txt`)).toBe("right, tersely");
  });
});
