import { expect, test } from "vitest";
import { startGitHub } from "../support/forges/github.js";
import { eventually, forgeProject, turn } from "../support/forges/project.js";
import { complete, inOrder } from "../support/model.js";

test("a watch that is stopped during a look starts no turn", async () => {
  const w = await forgeProject(await startGitHub(), { lead: inOrder(...turn("a.txt", "one\n"), complete("Done.")) });
  const { job } = await w.watched();
  let isStopped = false;
  w.proxy.hooks.before = async ({ path }) => {
    if (isStopped || !path.startsWith("collaborators/")) return;
    await job.stop();
    isStopped = true;
  };
  await w.forge.comment("reviewer", 1, "Change it.");
  await eventually(() => isStopped);

  // The next look waits for that one to end, and a plain push begins no round.
  await job.publish({ watch: false });
  expect(await job.result()).toMatchObject({ status: "completed", pullRequest: { state: "open" } });
  expect(w.calls("lead")).toBe(2);
});

test("a refusal during a round does not keep its result from being pushed", async () => {
  const refused = async () => {
    w.proxy.hooks.before = () => ({ status: 401 });
    await eventually(async () => (await job.status()).publishing?.state === "stopped");
    // Time enough for the watch to see that.
    await new Promise((resolve) => setTimeout(resolve, 600));
    w.proxy.hooks.before = undefined;
    return complete("Mended.");
  };
  const lead = inOrder(...turn("a.txt", "one\n"), turn("a.txt", "two\n")[0], refused);
  const w = await forgeProject(await startGitHub(), { lead });
  const { job, pull } = await w.watched();
  await w.forge.comment("reviewer", 1, "Change it.");
  await w.answers(1);
  expect(await w.forge.file(pull.branch, "a.txt")).toBe("two\n");
});

test("a second watcher finishes the round of one that has gone", async () => {
  let isGone = false;
  const afterwards = () => eventually(() => isGone).then(() => complete("It is fine as it is."));
  const lead = inOrder(...turn("a.txt", "one\n"), afterwards, afterwards);
  const w = await forgeProject(await startGitHub(), { lead });
  const { job } = await w.watched();
  const { reviewer } = w.forge.tokens;
  const second = await w.open({ env: { ...w.env, FORGE_TOKEN: reviewer } });
  await (await second.job(job.id)).publish({ watch: true });
  await w.forge.comment("reviewer", 1, "Why?");
  await w.asked("lead", 3);

  // Only the look that began the round has asked about the comment's author.
  const asked = w.proxy.calls.find(({ path }) => path.startsWith("collaborators/"));
  await (asked?.headers.authorization?.includes(reviewer) ? second : w.muster).close();
  isGone = true;
  await eventually(async () => (await w.forge.comments(1)).length > 1);
  expect((await w.forge.comments(1))[1]?.body).toMatch(/changed nothing.*fine as it is/s);
});

test("a merge that comes too early for a turn's work says so, and that work can have its own pull request", async () => {
  const merged = async () => {
    await w.forge.merge(1);
    return complete("More.");
  };
  const w = await forgeProject(await startGitHub(), {
    lead: inOrder(...turn("a.txt", "one\n"), turn("b.txt", "two\n")[0], merged),
  });
  const { job } = await w.watched();
  await job.continue("Add more.");
  const news: unknown[] = [];
  for await (const event of job.events()) if (event.type === "pull.updated") news.push([event.action, event.detail]);
  expect(news.at(-1)).toEqual(["merged", expect.stringMatching(/newest work is not in it/)]);

  await job.publish();
  expect((await job.result()).pullRequest).toMatchObject({ number: 2, state: "open" });
});

test("a checkout with no commit, or with none in common with the forge, is refused before a model is called", async () => {
  const w = await forgeProject(await startGitHub(), {});
  w.git("update-ref", "-d", "refs/heads/main");
  await expect(w.start({ pullRequest: true })).rejects.toThrow(/no commit in common with main.*a clone/);
  w.git("commit", "-m", "Another beginning");
  await expect(w.start({ pullRequest: true })).rejects.toThrow(/no commit in common with main.*a clone/);
});
