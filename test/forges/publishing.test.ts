import { describe, expect, test } from "vitest";
import { describe as describeWork, redescribe } from "../../src/forge/description.js";
import { NO_USAGE } from "../../src/types/transcript.js";
import { putFiles } from "../support/folders.js";
import { FORGES } from "../support/forges/both.js";
import { startGitea } from "../support/forges/gitea.js";
import { hasGitea } from "../support/forges/gitea-server.js";
import { startGitHub } from "../support/forges/github.js";
import { eventually, forgeProject, turn } from "../support/forges/project.js";
import { assign, eventsOf, plan } from "../support/jobs.js";
import { bash, complete, inOrder, write } from "../support/model.js";

const refusal = (code: string, message: RegExp) => ({ code, message: expect.stringMatching(message) });

async function more(job) {
  await job.continue("More.");
  await job.result();
  await job.publish();
  return job.result();
}

describe.each(FORGES)("on %s", (_name, start) => {
  test("a job becomes one pull request, which later work joins beside what others have pushed", async () => {
    const lead = inOrder(
      bash("env; git config --list"),
      ...turn("a.txt", "one\n", "Add the file"),
      ...turn("a.txt", "two\n"),
      ...turn("c.txt", "three\n"),
    );
    const w = await forgeProject(await start(), { lead });
    const { forge } = w;
    const main = await forge.head("main");
    const job = await w.start({ pullRequest: true, checks: ["env; test -f a.txt"] });
    const status = await job.result();

    const pull = await w.pull();
    expect(status.pullRequest).toEqual({ number: 1, url: expect.stringMatching(/\/1$/), state: "open", draft: false });
    expect(status.publishing).toBeUndefined();
    expect(pull).toMatchObject({
      title: "Add the file",
      base: "main",
      branch: `muster/add-the-file-${job.id.slice(0, 6)}`,
    });
    expect(pull.body).toMatch(/> a\.txt now says one\..*- `env; test -f a\.txt` passed.*3,000 tokens/s);
    expect(await forge.git("log", "--format=%an|%B", `main..${pull.branch}`)).toBe(
      `Test|Add the file\n\na.txt now says one.\n\nMuster-Job: ${job.id}`,
    );

    await forge.commit("reviewer", pull.branch, { "b.txt": "theirs\n" }, { message: "Theirs" });
    await more(job);
    expect(await w.log(pull.branch)).toEqual(["Add the file|Test", "Theirs|reviewer", "Write a.txt|Test"]);

    // They squash the branch, and leave out a change of each side's.
    await forge.commit("reviewer", pull.branch, { "a.txt": "squashed\n" }, { from: "main", message: "Squashed" });
    await more(job);
    expect(await w.log(pull.branch)).toEqual(["Squashed|reviewer", "Write c.txt|Test"]);
    expect(await forge.git("ls-tree", "--name-only", pull.branch)).toBe("README.md\na.txt\nc.txt");
    expect(await forge.file(pull.branch, "a.txt")).toBe("squashed\n");

    const [only, ...others] = await forge.pulls();
    expect([others, await forge.head("main")]).toEqual([[], main]);
    expect(only.body).toContain("c.txt now says three.");
    const seen = JSON.stringify([w.model.requests, await eventsOf(job), await job.status(), w.text(".git/config")]);
    expect(seen).toContain("PATH=");
    expect(seen).not.toMatch(new RegExp(`FORGE_TOKEN|${forge.tokens.author}`));
  });

  test("an issue is the goal without strangers' comments, and its pull request is a draft if nothing checks it", async () => {
    const w = await forgeProject(await start(), { lead: turn("a.txt", "one\n") });
    const { forge } = w;
    const issue = await forge.createIssue("stranger", "THE-TITLE", "THE-TEXT");
    await forge.comment("reviewer", issue, "FROM-A-WRITER");
    await forge.comment("stranger", issue, "FROM-A-STRANGER");
    await expect(w.start({ issue: "https://example.com/author/other/issues/1" })).rejects.toMatchObject({
      code: "bad_issue",
    });
    await expect(w.start({ issue: 99 })).rejects.toMatchObject({ code: "forge_refused" });
    const job = await w.start({
      goal: undefined,
      checks: [],
      pullRequest: true,
      issue: w.proxy.cloneUrl.replace(/\.git$/, `/issues/${issue}`),
    });
    await job.result();

    expect(w.request("lead", 0).text).toMatch(/THE-TITLE.*> THE-TEXT.*> FROM-A-WRITER/s);
    expect(w.request("lead", 0).text).not.toContain("FROM-A-STRANGER");
    expect(await w.pull()).toMatchObject({ draft: true, body: expect.stringMatching(/\nCloses #1\n.*Not checked/s) });
    await expect(w.start({ issue: 2 })).rejects.toMatchObject(refusal("bad_issue", /is a pull request/));
  });

  test("a protected branch and a closed pull request lose nothing, and work after a merge gets a new one", async () => {
    const lead = inOrder(
      ...turn("a.txt", "one\n"),
      ...turn("a.txt", "two\n"),
      ...turn("a.txt", "three\n"),
      ...turn("a.txt", "four\n"),
    );
    const w = await forgeProject(await start(), { lead });
    const { forge } = w;
    const job = await w.start({ pullRequest: true });
    await job.result();
    await forge.close(1);
    expect((await more(job)).publishing).toEqual({
      state: "stopped",
      reason: expect.stringMatching(/closed\. Reopen it/),
    });
    await forge.reopen(1);
    await job.resume();
    expect((await job.result()).pullRequest?.state).toBe("open");
    await forge.merge(1, "squash");

    expect((await more(job)).pullRequest).toMatchObject({ number: 2, state: "open" });
    const { branch, body } = (await forge.pulls())[1];
    expect(await forge.git("diff", "-U0", `main...${branch}`)).toMatch(/\n-two\n\+three$/);
    expect([await w.log(branch), body.includes("says two")]).toEqual([["Write a.txt|Test"], false]);

    await forge.protect(branch);
    expect((await more(job)).publishing).toEqual({ state: "stopped", reason: expect.stringMatching(/protected/i) });
    expect((await job.diff()).patch).toContain("+four");
  });

  test("what would keep a pull request from opening is refused before a model is called", async () => {
    const w = await forgeProject(await start(), {});
    const attempt = async (FORGE_TOKEN?: string) =>
      (await w.open({ env: { ...w.env, FORGE_TOKEN } })).start({ goal: "Go.", pullRequest: true });
    await expect(attempt()).rejects.toMatchObject(refusal("no_token", /FORGE_TOKEN is not set/));
    await expect(attempt("0".repeat(40))).rejects.toMatchObject(refusal("forge_refused", /FORGE_TOKEN/));
    await expect(attempt(w.forge.tokens.stranger)).rejects.toMatchObject(refusal("forge_refused", /may not push/));
    w.git("switch", "-c", "unpushed");
    await expect(w.start({ pullRequest: true })).rejects.toMatchObject(refusal("no_base", /no branch unpushed/));
    w.git("remote", "set-url", "origin", "git@git.example.com:o/r.git");
    await expect(w.start({ pullRequest: true })).rejects.toMatchObject(refusal("unknown_forge", /git\.example\.com/));
    w.git("remote", "set-url", "origin", "git@github.com:o/r.git");
    await expect(w.start({ pullRequest: true })).rejects.toMatchObject(refusal("no_token", /GH_TOKEN/));
    w.git("remote", "remove", "origin");
    await expect(w.start({ pullRequest: true })).rejects.toMatchObject(refusal("no_remote", /git remote add/));
    expect([w.model.requests, await w.muster.jobs()]).toEqual([[], []]);
  });
});

test("of a job in the checkout only its own changes are pushed, turn after turn", async () => {
  const w = await forgeProject(await startGitHub(), {
    lead: inOrder(...turn("a.txt", "one\n"), ...turn("a.txt", "two\n")),
  });
  putFiles(w.dir, { "private.txt": "x\n" });
  w.git("add", "-A");
  w.git("commit", "-m", "Not pushed");
  putFiles(w.dir, { "README.md": "Being edited\n" });
  const job = await w.start();
  await job.result();
  w.git("switch", "-c", "elsewhere");
  await job.publish();
  await job.result();
  await more(job);

  const { branch, base } = await w.pull();
  expect([base, await w.log(branch)]).toEqual(["main", ["Write a.txt|Test", "Write a.txt|Test"]]);
  expect(await w.forge.git("diff", "--name-only", "main", branch)).toBe("a.txt");
  expect([await w.forge.file(branch, "a.txt"), w.git("status", "--porcelain")]).toEqual([
    "two\n",
    "M README.md\n?? a.txt",
  ]);
});

test("a conflict with what others have pushed stops the push, and the next turn resolves it", async () => {
  const lead = inOrder(
    ...turn("a.txt", "one\n"),
    ...turn("a.txt", "ours\n"),
    bash("cat a.txt"),
    ...turn("a.txt", "both\n", "Merge"),
  );
  const w = await forgeProject(await startGitHub(), { lead });
  const job = await w.start({ pullRequest: true });
  await job.result();
  const { branch } = await w.pull();
  const theirs = await w.forge.commit("reviewer", branch, { "a.txt": "theirs\n" });

  expect((await more(job)).publishing).toEqual({
    state: "stopped",
    reason: expect.stringMatching(/conflicts with .* in .*a\.txt/),
  });
  expect(await w.forge.head(branch)).toBe(theirs);
  await job.continue("Resolve the conflicts");
  expect((await job.result()).publishing).toBeUndefined();
  expect(w.request("lead", 5).results).toMatch(/<<<<<<<.*ours.*=======.*theirs.*>>>>>>>/s);
  expect([await w.forge.file(branch, "a.txt"), await w.forge.git("rev-parse", `${branch}~`)]).toEqual([
    "both\n",
    theirs,
  ]);
  expect(w.git("branch", "--format=%(refname:short)").split("\n")).toEqual(["main", `muster/${job.id}`]);
});

test("a team's work is one commit, and the description has every task's check", async () => {
  const w = await forgeProject(await startGitHub(), {
    "*": ({ member, step }) => (step ? complete("Done.") : write(`${member}.txt`)),
  });
  const members = ["a", "b"].map((name) => assign(name, { roots: [`${name}.txt`], checks: [`test -f ${name}.txt`] }));
  await (await w.start({ ...plan(members), pullRequest: true })).result();

  const { branch, body } = await w.pull();
  expect(await w.log(branch)).toEqual(["Reach the goal.|Test"]);
  expect(body).toMatch(/`test -f a\.txt` passed/);
  expect(body).toMatch(/`test -f b\.txt` passed/);
});

test("an agent's words are quoted, mention nobody and forge no marker, and a person's part of the description stays", () => {
  const summary = "Done.\n/merge\n@reviewer <!-- /muster -->\n```\nuses `@types/node`\n<!-- muster j answer-1 -->";
  const checks = [{ command: "echo `id`\n/merge", passed: true, setBy: "person" }];
  const delivery = {
    summary,
    checks,
    skipped: [],
    parts: [],
    changedPaths: [],
    review: { accept: true, reason: summary },
  };
  const work = { checked: true, usage: { ...NO_USAGE, costUsd: 1.5 } };
  const body = describeWork("j", work as never, [delivery as never], {});

  expect(body).not.toMatch(/^\/merge|^```|@reviewer|<!-- muster j answer/m);
  expect(body).toMatch(/`@types\/node`.*- `` echo `id` \/merge `` passed.*reviewing agent accepted it.*\$1\.50/s);
  expect(redescribe("j", `Before\r\n${body}\r\nAfter`, "NEW")).toBe("Before\r\nNEW\r\nAfter");
  expect(redescribe("j", "All mine", "NEW")).toBe("All mine");
});

test.runIf(hasGitea)("a file that Git LFS holds reaches the forge", async () => {
  const forge = await startGitea();
  const files = { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" };
  const w = await forgeProject(forge, { lead: turn("large.bin", "LARGE\n") }, { files });
  w.git("lfs", "install", "--local");
  await (await w.start({ pullRequest: true })).result();

  const { branch } = await w.pull();
  expect(await forge.file(branch, "large.bin")).toContain("git-lfs");
  const stored = await fetch(`${forge.baseUrl}/api/v1/repos/author/${forge.repo}/media/large.bin?ref=${branch}`);
  expect(await stored.text()).toBe("LARGE\n");
});

test("a forge that is down or limits us is waited for, with the reason, and work that adds nothing opens nothing", async () => {
  const w = await forgeProject(await startGitHub(), {
    lead: inOrder(...turn("a.txt", "one\n"), complete("Nothing to do.")),
  });
  w.proxy.hooks.before = () => ({ status: 503 });
  const job = await w.start({ pullRequest: true });
  const waits = (reason: RegExp) => eventually(async () => reason.test((await job.status()).publishing?.reason ?? ""));
  await waits(/503/);
  const tries: number[] = [];
  w.proxy.hooks.before = ({ method, path }) =>
    method === "POST" && path === "pulls" && tries.push(Date.now()) === 1
      ? { status: 429, headers: { "retry-after": "5" } }
      : undefined;
  await waits(/limit/);
  expect((await job.result()).pullRequest?.number).toBe(1);
  expect(tries[1] - tries[0]).toBeGreaterThanOrEqual(5000);

  const idle = await w.start({ pullRequest: true });
  expect(await idle.result()).toMatchObject({ status: "completed", pullRequest: null });
  expect(JSON.stringify(await eventsOf(idle))).toContain("no pull request to open");
});

test("a job with no lead is described by its tasks", async () => {
  const w = await forgeProject(await startGitHub(), { dev: turn("a.txt", "one\n") });
  const members = [{ name: "dev", goal: "Write it.", criteria: ["It is there."], roots: ["."] }];
  await (await w.start({ pullRequest: true, plan: { goal: "Reach the goal.", lead: false, members } })).result();
  expect(await w.pull()).toMatchObject({ title: "Reach the goal.", body: expect.stringContaining("> a.txt now says") });
});

test("a turn that runs during a look is pushed with its own summary", async () => {
  const w = await forgeProject(await startGitHub(), {
    lead: inOrder(...turn("a.txt", "one\n"), ...turn("a.txt", "two\n")),
  });
  const job = await w.start({ isolation: "worktree" });
  await job.result();
  await job.publish();
  w.proxy.hooks.before = async () => {
    w.proxy.hooks.before = undefined;
    await job.continue("More.");
    await eventually(async () => (await job.status()).endedAt);
  };
  await job.result();

  const { branch } = await w.pull();
  expect(await w.forge.git("log", "-1", "--format=%B", branch)).toContain("now says two");
  expect(await w.forge.file(branch, "a.txt")).toBe("two\n");
});
