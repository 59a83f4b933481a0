import { expect, onTestFinished, test } from "vitest";
import { openMuster } from "../src/index.js";
import { until } from "./support/cli.js";
import { call } from "./support/model.js";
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
