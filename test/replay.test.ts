import { expect, onTestFinished, test } from "vitest";
import { openHost } from "../src/open.js";
import { jobOf } from "../src/runtime/job.js";
import { complete } from "./support/model.js";
import { serverProject } from "./support/server.js";

const EVENTS = 20_000;

test("replaying a long log lets other work in, and loses no event", async () => {
  const { api, dir, env } = await serverProject({ lead: [complete("Done.")] });
  const { id } = await api.post("/jobs", { goal: "Go." });
  await api.settled(id);
  const host = await openHost({ dir, env });
  onTestFinished(() => host.close());
  const last = await host.kernel.command(id, async (tx) => {
    for (let count = 0; count < EVENTS; count++) tx.emit({ type: "job.notice", text: "Noted." });
    return tx.job.seq;
  });

  // The server is in this process, so it answers only if the reader lets go.
  let [seen, seenWhenAnswered] = [0, Infinity];
  for await (const event of jobOf(host, id).events({ follow: false })) {
    seen = event.seq;
    if (seen === 1) void api.get("/jobs").then(() => (seenWhenAnswered = seen));
  }
  expect(seen).toBe(last);
  expect(seenWhenAnswered).toBeLessThan(last);

  expect((await api.get(`/jobs/${id}/export`)).events).toHaveLength(last);
  const stream = await (await api.request("GET", `/jobs/${id}/events?until=now`)).text();
  expect(stream.match(/^id: /gm)).toHaveLength(last);
});
