import { AsyncLocalStorage } from "node:async_hooks";
import { execFile, spawn } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { userPrincipal } from "../src/issues/access.js";
import { createIssue } from "../src/issues/issues.js";
import { createAgent } from "../src/issues/squads.js";
import { openIssueTransaction } from "../src/issues/transaction.js";
import { listJobs } from "../src/kernel/queries/jobs.js";
import { openHost } from "../src/open.js";
import { registerProject } from "../src/people/projects.js";
import { ensureWorkspace } from "../src/people/users.js";
import { freeBranchName } from "../src/workspace/git/branch-names.js";
import { setUp, subagent, type World } from "./support/jobs.js";
import { complete, write } from "./support/model.js";

vi.mock("node:child_process", { spy: true });

const writer = [write("a"), complete("Done.")];

/** Gives an agent an issue. Resolves to its job, and for each process that was started, whether a transaction was open. */
async function giveIssue({ options, dir, muster }: World) {
  const host = await openHost(options);
  onTestFinished(() => host.close());
  const { store } = host.kernel;
  const [inside, transact, starts] = [new AsyncLocalStorage<true>(), store.write.bind(store), [] as boolean[]];
  vi.spyOn(store, "write").mockImplementation((work) => transact((session) => inside.run(true, work, session)));
  const real = await vi.importActual<Record<string, (...args: unknown[]) => unknown>>("node:child_process");
  for (const [name, start] of Object.entries({ spawn, execFile })) {
    vi.mocked(start).mockImplementation(((...args: unknown[]) => {
      starts.push(inside.getStore() ?? false);
      return real[name]?.(...args);
    }) as never);
    onTestFinished(() => void vi.mocked(start).mockReset());
  }

  await host.kernel.transact(async (command) => {
    const owner = await ensureWorkspace(command.session);
    await registerProject(command.session, owner.workspaceId, dir);
    const tx = await openIssueTransaction(command, owner.workspaceId, host.startJob);
    const { id } = await createAgent(tx, owner, { name: "coder" });
    await createIssue(tx, userPrincipal(owner.userId), { title: "Fix it", assignee: { type: "agent", id } });
  });
  expect(await store.read((session) => listJobs(session, null, { limit: 10 }))).toHaveLength(1);
  return { starts, status: await (await muster.job()).status() };
}

test("an issue's job is created with no process started inside the transaction", async () => {
  const { starts, status } = await giveIssue(await setUp({}, { git: true }));
  expect(new Set(starts)).toEqual(new Set([false]));
  expect(status.branch).toMatch(/^muster\/issue-1-/);
});

test.each([
  [[], "muster/job"],
  [["muster/other", "mustered"], "muster/job"],
  [["muster"], "muster-job"],
  [["Muster"], "muster-job"],
  [["muster/job/mine"], "muster-job"],
  [["muster", "muster-job/mine"], "muster-job-2"],
  [["muster-job"], "muster-job"],
  [["muster", "muster/job"], "muster/job"],
])("beside %j a job's branch is %s", (branches, name) => {
  expect(freeBranchName("muster/job", branches)).toBe(name);
});

test.each(["refs/heads/muster", "refs/remotes/origin/muster"])("a worktree job works beside %s", async (ref) => {
  const world = await setUp({ lead: writer }, { git: true });
  world.git("update-ref", ref, "HEAD");
  const { id, status, branch } = await world.run({ isolation: "worktree" });
  expect([status, branch]).toEqual(["completed", `muster-${id}`]);
  await (await world.muster.job()).apply();
  expect(world.text("a")).not.toBeNull();
});

test("an isolated task of a shared job works beside a branch named muster", async () => {
  const lead = [subagent("part", { roots: ["a"], isolation: "worktree" }), complete("Done.")];
  const world = await setUp({ lead, part: writer }, { git: true });
  world.git("branch", "muster");
  expect((await world.run()).tasks.map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect(world.text("a")).not.toBeNull();
});

test("so does an issue's branch", async () => {
  const world = await setUp({}, { git: true });
  world.git("branch", "muster");
  expect((await giveIssue(world)).status.branch).toMatch(/^muster-issue-1-/);
});
