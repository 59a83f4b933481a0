import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openMuster } from "../src/index.js";
import { member } from "./support/cli.js";
import { freshProject } from "./support/folders.js";

test("a job that ends is sent to the collector as one trace, with a span for each task", async () => {
  const posts = [];
  const collector = createServer(async (request, response) => {
    posts.push({ path: request.url, body: await json(request) });
    response.end("{}");
  }).listen(0, "127.0.0.1");
  await once(collector, "listening");
  onTestFinished(() => void collector.close());
  const { dir, home, env } = freshProject({});
  const endpoint = `http://127.0.0.1:${(collector.address() as AddressInfo).port}`;
  const runners = {
    good: () => ({ summary: "PRIVATE" }),
    bad: () => Promise.reject(new Error("PRIVATE")),
  };

  const muster = await openMuster({ dir, home, runners, env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint } });
  const members = [member("one", { profile: "good" }), member("two", { profile: "bad", depends_on: ["one"] })];
  await (await muster.start({ plan: { goal: "PRIVATE", lead: false, members } })).result();
  await muster.close();

  expect(posts.map(({ path }) => path)).toEqual(["/v1/traces"]);
  const [job, one, two] = posts[0].body.resourceSpans[0].scopeSpans[0].spans;
  expect([job.name, one.name, two.name]).toEqual(["job", "task one", "task two"]);
  expect([one.parentSpanId, two.parentSpanId]).toEqual([job.spanId, job.spanId]);
  expect(one.attributes).toContainEqual({ key: "muster.task.verdict", value: { stringValue: "accepted" } });
  expect(one.attributes).toContainEqual({ key: "muster.task.steps", value: { intValue: 1 } });
  expect(two.status).toEqual({ code: 2, message: "gave_up" });
  expect(JSON.stringify(posts)).not.toContain("PRIVATE");
});
