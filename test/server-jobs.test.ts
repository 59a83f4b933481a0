import { expect, test } from "vitest";
import { eventSchema } from "../src/server/jobs/event-schema.js";
import { jobListingSchema, jobSchema } from "../src/server/jobs/schema.js";
import type { JobEvent } from "../src/types/event.js";
import { member } from "./support/cli.js";
import { complete, write } from "./support/model.js";
import { listenTo, serverProject } from "./support/server.js";

const planOf = (...members: object[]) => ({ plan: { goal: "Do it all.", lead: false, members } });

test("a bad request gets a problem that names the field, and starts nothing", async () => {
  const { api } = await serverProject({}, { settings: { permissions: { deny: ["Bash(curl *)"] } } });
  const problem = async (body: object) => (await api.request("POST", "/jobs", body)).json();

  expect(await problem({ goal: 7 })).toMatchObject({ status: 400, code: "bad_request", place: ["goal"] });
  expect(await problem({})).toMatchObject({ status: 400, place: ["goal"] });
  expect(await problem(planOf(member("a", { root: [] })))).toMatchObject({ place: ["plan", "members", 0, "root"] });
  expect(await problem(planOf(member("a", { depends_on: ["a"] })))).toMatchObject({ status: 422, code: "cycle" });
  for (const key of ["dir", "trust", "approve", "runner", "permissions"]) {
    expect(await problem({ goal: "x", [key]: "all" })).toMatchObject({ status: 400, place: [key] });
  }
  expect(await problem(planOf(member("a", { checks: ["true && curl x"] })))).toMatchObject({ code: "forbidden" });
  expect(await problem({ goal: "x".repeat(1024 * 1024) })).toMatchObject({ status: 413, code: "body_too_large" });
  expect(await api.refusal("POST", "/jobs", {}, { "content-type": "text/plain" })).toBe("415 bad_media_type");
  expect(await api.refusal("GET", "/jobs?cursor=x")).toBe("400 bad_request");
  expect(await api.refusal("GET", "/nothing")).toBe("404 not_found");
  expect((await api.get("/jobs")).items).toEqual([]);
});

test("a member cannot have a job write in a checkout that the operator keeps jobs out of", async () => {
  const script = { lead: [complete("Nothing to do.", [], { no_changes: true })] };
  const { api, person } = await serverProject(script, { git: true, settings: { isolation: "worktree" } });
  const request = { goal: "Look.", isolation: "shared" };
  expect(await (await person("member")).refusal("POST", "/jobs", request)).toBe("403 forbidden");
  expect((await api.settled((await api.post("/jobs", request)).id)).isolation).toBe("shared");
});

test("a body with no declared length is read, up to the limit", async () => {
  const { api } = await serverProject();
  const headers = { authorization: `Bearer ${api.token}`, "content-type": "application/json" };
  async function statusFor(name: string) {
    const body = new Blob([JSON.stringify({ name })]).stream();
    return (await fetch(`${api.url}/api/v1/users`, { method: "POST", headers, body, duplex: "half" })).status;
  }
  expect([await statusFor("x"), await statusFor("x".repeat(1024 * 1024))]).toEqual([201, 413]);
});

test("a job's record, log, diff and export agree with each other and with their schemas", async () => {
  const { api } = await serverProject({
    a: [write("a.txt", "A\n"), complete("Wrote.", ["a.txt"])],
    b: [complete("Read.")],
  });
  const plan = planOf(member("a", { roots: ["a.txt"], checks: ["test -f a.txt"] }), member("b", { depends_on: ["a"] }));
  const { id } = await api.post("/jobs", plan);
  const live = listenTo<JobEvent>(await api.request("GET", `/jobs/${id}/events`));
  await live.closed;

  const job = await api.get(`/jobs/${id}`);
  const [listing] = (await api.get("/jobs")).items;
  expect(jobSchema.parse(job)).toEqual(job);
  expect(jobListingSchema.parse(listing)).toEqual(listing);
  expect(listing).toMatchObject({ id, status: "completed", progress: { total: 2, completed: 2 } });
  expect(live.items.map((event) => eventSchema.parse(event))).toEqual(live.items);
  expect(live.items.map(({ seq }) => seq)).toEqual(Array.from({ length: job.seq }, (_, index) => index + 1));
  expect((await api.get(`/jobs/${id}/export`)).events).toEqual(live.items);
  expect(await api.get(`/jobs/${id}/diff?task=a`)).toEqual({ paths: ["a.txt"], patch: expect.stringContaining("+A") });

  const rest = listenTo(await api.request("GET", `/jobs/${id}/events`, undefined, { "last-event-id": "4" }));
  await rest.closed;
  expect(rest.items).toEqual(live.items.slice(4));

  const replies = live.items.filter((event) => event.type === "step.reply" && event.member === "a");
  const path = `/jobs/${id}/log?member=A&type=step.reply&limit=1`;
  const first = await api.get(path);
  expect(first.items).toEqual(replies.slice(0, 1));
  expect(await api.get(`${path}&cursor=${first.nextCursor}`)).toEqual({ items: replies.slice(1), nextCursor: null });
});

test("a spent budget is raised, a task revised and a finished job continued", async () => {
  const { api } = await serverProject({ "*": () => complete("Done.") });
  const { id } = await api.post("/jobs", {
    ...planOf(member("a"), member("b", { depends_on: ["a"] })),
    maxTokens: 500,
  });
  await api.settled(id);
  expect((await api.get("/needs-you")).items).toMatchObject([{ job: { paused: { kind: "budget" } }, approvals: [] }]);

  await api.post(`/jobs/${id}/resume`, { maxTokens: 50_000 });
  expect((await api.settled(id)).status).toBe("completed");
  await api.post(`/jobs/${id}/revise`, { task: "b", instructions: "Again." });
  expect((await api.settled(id)).tasks.at(-1)).toMatchObject({ name: "b", status: "completed", version: 2 });
  await api.post(`/jobs/${id}/continue`, { text: "More." });
  expect((await api.settled(id)).members[0]).toMatchObject({ name: "lead", status: "done" });
});
