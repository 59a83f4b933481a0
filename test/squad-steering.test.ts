import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openMuster } from "../src/index.js";
import { prune } from "../src/server/prune.js";
import { until } from "./support/cli.js";
import { call, never } from "./support/model.js";
import { serverProject } from "./support/server.js";

test("a job on an issue gets no budget of its own, and no more work once it has ended", async () => {
  const { api, dir, env } = await serverProject({ coder: () => call("fail", { reason: "Stuck." }) });
  const { id: agentId } = await api.post("/agents", { name: "coder" });
  const { triggers } = await api.post("/issues", { title: "Fix login", assignee: { type: "agent", id: agentId } });
  const id = triggers[0].jobId;
  await until(async () => expect((await api.get("/issues/1")).status).toBe("blocked"));

  expect([
    await api.refusal("POST", `/jobs/${id}/continue`, { text: "More." }),
    await api.refusal("POST", `/jobs/${id}/revise`, { task: "root", instructions: "Again." }),
    await api.refusal("POST", `/jobs/${id}/messages`, { to: "coder", text: "More." }),
    await api.refusal("POST", `/jobs/${id}/resume`, { maxTokens: 1e9 }),
  ]).toEqual(["409 job_on_issue", "409 job_on_issue", "409 job_on_issue", "422 shared_budget"]);

  const muster = await openMuster({ dir, env });
  onTestFinished(() => muster.close());
  const job = await muster.job(id);
  await expect(job.continue("More.")).rejects.toThrow("muster issue comment 1");
  await expect(job.revise("root", "Again.")).rejects.toThrow("muster issue comment 1");
  await expect(job.send("coder", "More.")).rejects.toThrow("muster issue comment 1");
  expect((await job.status()).status).toBe("failed");
});

test("a job that has spent its share says how to raise the issue's budget, and then goes on", async () => {
  const { api } = await serverProject({ coder: [call("issue_read", {}), call("fail", { reason: "Stuck." })] });
  const assignee = { type: "agent", id: (await api.post("/agents", { name: "coder" })).id };
  await api.post("/issues", { title: "Fix login", assignee, budget: { maxTokens: 1 } });
  await until(async () =>
    expect((await api.get("/issues/1")).jobs[0].paused.reason).toContain("muster issue edit 1 --max-tokens"),
  );
  await api.patch("/issues/1", { budget: { maxTokens: 1e6 } });
  await until(async () => expect((await api.get("/issues/1")).status).toBe("blocked"));
});

test("a turn that has no job says why, to those who may see it", async () => {
  const { api, env, person, serve } = await serverProject({ coder: never });
  const [member, stranger] = [await person("member"), await serve({ workspace: "other" })];
  const assignee = { type: "agent", id: (await api.post("/agents", { name: "coder" })).id };
  const first = (await member.post("/issues", { title: "Fix login", assignee })).triggers[0].jobId;
  const second = (await api.post("/issues/1/comments", { body: "More." })).triggers[0].jobId;
  const detail = async (id: string) => (await (await api.request("GET", `/jobs/${id}`)).json()).detail;

  expect(await member.refusal("GET", `/jobs/${second}/events`)).toBe("404 job_deferred");
  await api.patch(`/agents/${assignee.id}`, { visibility: "private" });
  for (const each of [member, stranger]) expect(await each.refusal("GET", `/jobs/${second}`)).toBe("404 not_found");
  expect(await detail(second)).toMatch(/is deferred.*muster issue show 1/);

  await api.patch("/issues/1", { status: "cancelled" });
  await api.settled(first);
  await prune({ env, olderThanMs: 0, dryRun: false });
  expect([await detail(first), await detail(second)]).toEqual([
    expect.stringContaining("was pruned"),
    expect.stringContaining("was dropped"),
  ]);
});

test("in a shared directory a leader reads while another job writes, and can write nothing itself", async () => {
  const { api, dir, model } = await serverProject(
    {
      coder: never,
      chief: [
        call("read", { path: "notes.md" }),
        call("write", { path: "a.txt", content: "A" }),
        call("bash", { command: "touch b.txt", writes: ["."] }),
        call("squad_record", { outcome: "no_action", reason: "Assessed." }),
      ],
    },
    { files: { "notes.md": "THE-NOTES" } },
  );
  const agent = async (name: string) => (await api.post("/agents", { name })).id;
  await api.post("/issues", { title: "Hold it", assignee: { type: "agent", id: await agent("coder") } });
  await until(() => expect(model.of("coder")).toHaveLength(1));
  const { id } = await api.post("/squads", { name: "Core", leaderId: await agent("chief") });
  const { triggers } = await api.post("/issues", { title: "Look", assignee: { type: "squad", id } });

  expect(await api.settled(triggers[0].jobId)).toMatchObject({ status: "completed", approvals: [] });
  expect(model.of("chief")[1]?.results).toContain("THE-NOTES");
  expect(readdirSync(dir)).toEqual(["notes.md"]);
  await api.patch("/issues/1", { status: "cancelled" });
});
