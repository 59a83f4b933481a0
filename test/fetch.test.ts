import { expect, test } from "vitest";
import { assign, plan, setUp, subagent } from "./support/jobs.js";
import { call, complete } from "./support/model.js";
import { startSite } from "./support/site.js";

const NAMED = "WebFetch(domain:127.0.0.1)";
const site = () => startSite((_request, response) => response.end("PAGE"));

test("a person is asked about a host once in a job", async () => {
  const { at, hits } = await site();
  const get = (path: string) => call("fetch", { url: at("127.0.0.1", path) });
  const w = await setUp(
    { lead: [get("/1"), get("/2"), subagent("other"), complete("Done.")], other: [get("/3"), complete("Done.")] },
    { approve: "ask", config: { permissions: { allow: [NAMED], ask: ["WebFetch"] } } },
  );
  const job = await w.start();
  const { approvals } = await job.result();
  expect([approvals, hits]).toMatchObject([[{ tool: "fetch", like: [NAMED] }], []]);
  await job.approve(approvals[0]?.id ?? "");

  expect(await job.result()).toMatchObject({ status: "completed", approvals: [{ status: "approved" }] });
  expect(hits).toEqual(["127.0.0.1/1", "127.0.0.1/2", "127.0.0.1/3"]);
});

test("neither approving all nor a bare rule opens this machine", async () => {
  const { at, hits } = await site();
  const script = { lead: [call("fetch", { url: at("127.0.0.1") }), complete("Done.")] };
  const w = await setUp(script, { approve: "all", config: { permissions: { allow: ["WebFetch"] } } });
  await w.run();

  expect(w.request("lead", 1).results).toContain(`Only the rule ${NAMED}`);
  expect(hits).toEqual([]);
});

test("a profile has fetch if it lists WebFetch, and the name and keys of that tool are understood", async () => {
  const { at } = await site();
  const lines = [call("WebFetch", { url: at("127.0.0.1"), prompt: "Sum it up." }), complete("Done.")];
  const profiles = { web: "tools: Read, WebFetch", plain: "tools: Read", barred: "disallowedTools: WebFetch" };
  const w = await setUp(
    { web: lines, plain: lines, barred: lines },
    { profiles, config: { permissions: { allow: [NAMED] } } },
  );
  await w.run(plan(Object.keys(profiles).map((name) => assign(name, { profile: name }))));

  expect(Object.keys(profiles).map((name) => w.request(name, 1).results.includes("PAGE"))).toEqual([
    true,
    false,
    false,
  ]);
});

test("a caller's own tool of that name takes its place", async () => {
  const fetch = { description: "Own.", inputSchema: { type: "object" }, effect: "read" as const, execute: () => "OWN" };
  const w = await setUp({ lead: [call("fetch", {}), complete("Done.")] }, { tools: { fetch } });
  await w.run();
  expect(w.request("lead", 1).results).toContain("OWN");
});
