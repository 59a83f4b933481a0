import { expect, test, vi } from "vitest";
import { describeStores, testStore } from "../../test/support/stores.js";
import type { Fragment } from "../types/event.js";
import { Fragments } from "./fragments.js";

const source = { jobId: "job", member: "lead", after: 3 };

describeStores((fresh) => {
  test("a watcher on another connection gets a job's fragments whole and in order, and a local one gets them once", async () => {
    const options = await fresh();
    const [here, there] = [
      new Fragments((await testStore(options)).channel),
      new Fragments((await testStore(options)).channel),
    ];
    const [near, far] = [[] as Fragment[], [] as Fragment[]];
    here.listen("job", (fragment) => near.push(fragment));
    there.listen("job", (fragment) => far.push(fragment));
    // Nothing says when a listener is ready, since nothing depends on it.
    await vi.waitUntil(() => here.stream({ ...source, kind: "reasoning" })(".") ?? far.length > 0, { timeout: 60_000 });

    const pieces = ["a\0\n", "\u0001".repeat(5000), `x${"🙂".repeat(3000)}`, "end"];
    here.stream({ ...source, jobId: "job2", kind: "text" })("Another job's.");
    pieces.forEach(here.stream({ ...source, kind: "text" }));
    const textOf = (all: Fragment[]) => all.flatMap(({ kind, text }) => (kind === "text" ? text : [])).join("");
    await vi.waitUntil(() => textOf(far).endsWith("end"), { timeout: 60_000 });
    expect([textOf(near), textOf(far)]).toEqual([pieces.join(""), pieces.join("")]);
    expect(far.at(-1)).toEqual({ ...source, kind: "text", text: "end", offset: pieces.join("").length - 3 });
  });
});

test("a secret in a command's output is masked even if it comes in two pieces", async () => {
  const fragments = new Fragments(undefined);
  let seen = "";
  fragments.listen("job", ({ text }) => {
    seen += text;
  });
  const output = fragments.output(source, (text) => text.replaceAll("hunter2", "[redacted]"));
  for (const piece of ["key: hun", "ter2 \x1b[31mred\n"]) output(piece);
  await vi.waitFor(() => expect(seen).toBe("key: [redacted] red\n"), { timeout: 60_000 });
});
