import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { until } from "../support/cli.js";
import { call } from "../support/model.js";
import { serverProject } from "../support/server.js";
import { button, hasChromium, history, messageBox, say, sees, turnEnd, visit } from "./browser.js";
import { inspect } from "./inspect.js";
import { png } from "./png.js";

const image = (name: string, buffer: Buffer) => ({ name, mimeType: "image/png", buffer });
const attachments = (page: Page) => page.getByRole("list", { name: "Attachments" }).getByRole("listitem");
const hasWidth = (shown: Locator, width: number) =>
  until(async () => expect(await shown.evaluate((img: HTMLImageElement) => img.naturalWidth)).toBe(width));

async function pick(page: Page, ...files: ReturnType<typeof image>[]) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Attach").click()]);
  await chooser.setFiles(files);
}

function handOver(target: Locator, how: "paste" | "drop", { name, mimeType, buffer }: ReturnType<typeof image>) {
  return target.evaluate(
    (element, { how, name, type, bytes }) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], name, { type }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(how === "paste" ? new ClipboardEvent(how, init) : new DragEvent(how, init));
    },
    { how, name, type: mimeType, bytes: [...buffer] },
  );
}

describe.skipIf(!hasChromium)("images in a conversation", () => {
  test("sends what is picked, pasted and dropped to the model, and shows it with what the lead reads", async () => {
    const { api, model, dir } = await serverProject({
      lead: ["I see it.", call("read", { path: "chart.png" }), "They differ."],
    });
    const [picked, pasted] = [png(320, 200), png(90, 300)];
    writeFileSync(join(dir, "chart.png"), png(1400, 500));
    const page = await visit(await api.server.loginUrl());
    await page.goto("/jobs/new");
    await pick(page, image("mockup.png", picked), image("spare.png", png(5, 5)));
    await button(page, "Remove spare.png").click();
    await say(page, "Build this");
    await turnEnd(page, 1).waitFor();
    await hasWidth(history(page).getByRole("img", { name: "mockup.png" }), 320);
    expect(JSON.stringify(model.of("lead")[0]?.body).match(/(?<=image\/png;base64,)[^"]+/g)).toEqual([
      picked.toString("base64"),
    ]);

    await handOver(messageBox(page), "paste", image("image.png", pasted));
    await sees(attachments(page), "image.png");
    await handOver(history(page), "drop", {
      name: "notes.txt",
      mimeType: "text/plain",
      buffer: Buffer.from("Größe: 12"),
    });
    await sees(attachments(page), "notes.txt");
    await page.reload();
    await sees(attachments(page), "notes.txt");
    await inspect(page, "conversation-attaching");
    await say(page, "Compare them");
    await turnEnd(page, 2).waitFor();
    expect(JSON.stringify(model.of("lead")[1]?.body)).toContain(pasted.toString("base64"));
    expect(model.of("lead")[1]?.news).toContain("Größe: 12");
    expect(await attachments(page).count()).toBe(0);
    await hasWidth(history(page).getByRole("img", { name: "chart.png" }), 1400);
    await inspect(page, "conversation-images");
    await history(page).getByRole("img", { name: "chart.png" }).click();
    await hasWidth(page.getByRole("dialog").getByRole("img"), 1400);
  });

  test("says which file cannot be attached and why, and keeps the rest", async () => {
    const { api, model } = await serverProject({ lead: () => "Yes." });
    const page = await visit(await api.server.loginUrl());
    await page.goto("/jobs/new");
    await pick(
      page,
      image("broken.png", Buffer.from("not an image")),
      image("heavy.png", Buffer.concat([png(8, 8), Buffer.alloc(4 * 2 ** 20)])),
      image("wide.png", png(8001, 1)),
      { name: "tool.bin", mimeType: "application/octet-stream", buffer: Buffer.from([1, 0, 2]) },
      image("fine.png", png(8, 8)),
    );
    expect((await page.getByRole("alert").textContent())?.split("\n")).toEqual([
      "broken.png is not a whole PNG, JPEG, GIF or WebP image. It may be corrupt.",
      "heavy.png has 4 MiB, and an image may have 3.75 MiB. Scale it down.",
      "wide.png has 8001×1 pixels, and an image may have 8000 a side. Scale it down.",
      "tool.bin is neither text nor a PNG, JPEG, GIF or WebP image.",
    ]);
    expect(await attachments(page).allTextContents()).toEqual(["fine.png"]);

    // The page takes this one for text, so it is left for the server to refuse.
    await pick(page, { name: "words.png", mimeType: "text/plain", buffer: Buffer.from("Only words") });
    await sees(attachments(page), "words.png");
    await messageBox(page).fill("Look");
    await messageBox(page).press("Enter");
    await sees(page.getByRole("alert"), "words.png is not a whole");
    expect(model.requests).toEqual([]);
    await button(page, "Remove words.png").click();
    await messageBox(page).press("Enter");
    await hasWidth(history(page).getByRole("img", { name: "fine.png" }), 8);
  });
});
