import { expect, test } from "vitest";
import { githubForge } from "../../src/forge/api/github.js";
import { startGitHub } from "../support/forges/github.js";
import { departures, hasDescription } from "../support/forges/github-description.js";
import { startProxy } from "../support/forges/proxy.js";

const NEW = { title: "Add the file", body: "", head: "work", base: "main", draft: false };

async function setUp() {
  const site = await startGitHub();
  await site.commit("author", "main", { "README.md": "" });
  return { site, forge: githubForge(site.access()), head: await site.commit("author", "work", { "a.txt": "" }) };
}

test("looking again costs nothing, and still finds the comment that follows a full page", async () => {
  const { site, forge, head } = await setUp();
  await forge.openPull(NEW);
  for (let n = 0; n < 100; n++) await site.comment("reviewer", 1, `${n}`);
  const look = async () => [await forge.pull(1), await forge.comments(1, "pull"), await forge.ciResults(head)];
  const first = await look();
  site.requests.length = 0;
  expect(await look()).toEqual(first);
  expect(site.requests.map(({ status }) => status)).toEqual(Array(7).fill(304));

  await site.comment("reviewer", 1, "Next");
  expect((await forge.comments(1, "pull")).at(-1)?.body).toBe("Next");
});

test("where drafts are refused the pull request is an ordinary one, and other refusals give GitHub's reason", async () => {
  const { site, forge } = await setUp();
  const reversed = { ...NEW, head: "main", base: "work" };
  await expect(forge.openPull(reversed)).rejects.toThrow(/422.*No commits between work and main/);
  await expect(forge.openPull({ ...NEW, body: "x".repeat(65_537) })).rejects.toThrow(/body is too long/);
  site.state.allowsDrafts = false;
  expect(await forge.openPull({ ...NEW, draft: true })).toMatchObject({ number: 1, draft: false });
  await expect(forge.comment(1, "x".repeat(65_537))).rejects.toThrow(/comment on #1.*body is too long/);
});

test("a deleted user is the ghost, and a deleted fork's pull request is not ours", async () => {
  const { site, forge } = await setUp();
  await forge.openPull(NEW);
  site.state.comment(null, 1, "Gone");
  expect(await forge.comments(1, "pull")).toMatchObject([{ author: "ghost", body: "Gone" }]);

  const proxy = await startProxy(site, {
    after(_call, { body }) {
      const [pull] = JSON.parse(`${body}`);
      return { status: 200, body: JSON.stringify([{ ...pull, user: null, head: { ...pull.head, repo: null } }]) };
    },
  });
  expect(await githubForge(proxy.access()).findPull("work", "main")).toBeNull();
});

test("each conclusion of a check run has its state", async () => {
  const { site, forge, head } = await setUp();
  const states = {
    ...{ success: "passed", neutral: "passed", skipped: "passed", failure: "failed", timed_out: "failed" },
    ...{ pending: "pending", cancelled: "pending", action_required: "pending" },
  };
  for (const state of Object.keys(states)) site.checkRun(head, { name: state, state });
  expect(Object.fromEntries((await forge.ciResults(head)).map(({ name, state }) => [name, state]))).toEqual(states);
});

test("a log's end comes from the second origin, from an app's report, or not at all", async () => {
  const { site, forge, head } = await setUp();
  site.checkRun(head, { name: "actions", state: "failure", log: "Long ago 😀 ends" });
  site.checkRun(head, { name: "app", state: "failure", app: "other", log: "Its report 😀 ends" });
  site.checkRun(head, { name: "expired", state: "failure" });
  const results = await forge.ciResults(head);
  const ends = (chars: number) => Promise.all(results.map((result) => forge.logEnd(result, chars)));
  expect(await ends(100)).toEqual(["Long ago 😀 ends", "Its report 😀 ends", null]);
  expect(await ends(6)).toEqual([" ends", " ends", null]);
});

test("a log is never held whole, even one that no string could hold", async () => {
  const { site, forge, head } = await setUp();
  function* log() {
    const megabyte = Buffer.alloc(2 ** 20, "A line of the log.\n");
    for (let n = 0; n < 520; n++) yield megabyte;
    yield "THE END";
  }
  await site.ci(head, { name: "build", state: "failure", log });
  const before = process.resourceUsage().maxRSS;
  const end = await forge.logEnd((await forge.ciResults(head))[0], 4000);
  expect([end?.length, end?.slice(-7)]).toEqual([4000, "THE END"]);
  expect((process.resourceUsage().maxRSS - before) / 1024).toBeLessThan(260);
});

test("being down or limited is a reason to wait, with one request each", async () => {
  const { site, forge } = await setUp();
  for (const kind of ["primary", "secondary"] as const) {
    site.rateLimit(1800, kind);
    const error = await forge.repository().catch((error) => error);
    expect(error).toMatchObject({ code: "forge_unavailable", message: expect.stringContaining("limiting") });
    expect(error.afterMs / 1_800_000).toBeCloseTo(1, 0.7);
  }
  expect(site.requests).toHaveLength(2);
  site.rateLimit(0);
  site.setDown(true);
  await expect(forge.repository()).rejects.toMatchObject({ code: "forge_unavailable", afterMs: undefined });
  await expect(site.head("main")).rejects.toThrow(/503/);
  site.setDown(false);
  expect(await forge.repository()).toMatchObject({ mayPush: true });
});

test("the stand-in's git takes the token only as Basic authentication", async () => {
  const site = await startGitHub();
  const status = async (authorization: string) =>
    (await fetch(`${site.cloneUrl}/info/refs?service=git-receive-pack`, { headers: { authorization } })).status;
  const token = site.tokens.author;
  const ways = ["", `Bearer ${token}`, `Basic ${btoa("author:wrong")}`, `Basic ${btoa(`x-access-token:${token}`)}`];
  expect(await Promise.all(ways.map(status))).toEqual([401, 401, 401, 200]);
});

test.runIf(hasDescription)("validation finds what departs from GitHub's description", () => {
  const query = new URLSearchParams({ limit: "1", state: "merged" });
  expect(departures({ route: "GET /pulls", query, status: 200, reply: [{ id: 1 }] })).toEqual([
    "there is no parameter limit",
    expect.stringMatching(/^state must be equal to one of/),
    expect.stringMatching(/^reply\/0 must have required property/),
  ]);
  const sent = { head: "work", labels: [] };
  expect(departures({ route: "POST /pulls", query: new URLSearchParams(), sent, status: 200 })).toEqual([
    "request must have required property 'base'",
    "there is no field labels",
    "there is no status 200",
    "reply must be object",
  ]);
});
