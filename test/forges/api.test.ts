import { describe, expect, test } from "vitest";
import { giteaForge } from "../../src/forge/api/gitea.js";
import { githubForge } from "../../src/forge/api/github.js";
import { freshProject } from "../support/folders.js";
import { FORGES } from "../support/forges/both.js";
import { GITEA_PAGE } from "../support/forges/gitea-server.js";
import { startProxy } from "../support/forges/proxy.js";

const BRANCH = "muster/fix/é#1";
const NEW = { title: "Add the file", body: "Why.", head: BRANCH, base: "main", draft: false };
const refused = (message: RegExp) => ({ code: "forge_refused", message: expect.stringMatching(message) });

describe.each(FORGES)("on %s", (_name, start) => {
  async function setUp(options?) {
    const site = await start(options);
    const open = site.api === "github" ? githubForge : giteaForge;
    /** More than two pages. */
    const many = site.api === "github" ? 205 : GITEA_PAGE * 2 + 1;
    return { site, open, many, forge: open(site.access()) };
  }

  async function withBranch() {
    const w = await setUp();
    await w.site.commit("author", "main", { "README.md": "Start\n" });
    return { ...w, head: await w.site.commit("author", BRANCH, { "a.txt": "one\ntwo\n" }) };
  }

  test("a pull request is opened once, edited, follows its branch, and is merged", async () => {
    const { site, forge, head } = await withBranch();
    expect(await forge.findPull(BRANCH, "main")).toBeNull();
    const issue = await site.createIssue("stranger", "It is missing");
    const pull = await forge.openPull(NEW);
    const url = expect.stringMatching(/^http:.*\/pulls?\/2$/);
    expect(pull).toEqual({ ...NEW, number: 2, url, state: "open", head });
    expect(await forge.openPull({ ...NEW, title: "Again" })).toEqual(pull);
    expect(await forge.findPull(BRANCH, "main")).toEqual(pull);
    expect(await forge.findPull(BRANCH, "another-base")).toEqual(pull);

    const body = `Closes #${issue}`;
    expect(await forge.editPull(pull, { body, draft: false })).toEqual({ ...pull, body });
    const pushed = await site.commit("reviewer", BRANCH, { "b.txt": "Theirs\n" });
    expect((await forge.pull(2)).head).toBe(pushed);
    await site.close(2);
    expect((await forge.pull(2)).state).toBe("closed");
    await site.reopen(2);
    await site.merge(2);
    expect(await site.pulls()).toEqual([{ ...NEW, number: 2, state: "merged", body, branch: BRANCH, head: pushed }]);
    expect(await site.file("main", "b.txt")).toBe("Theirs\n");
    await expect.poll(() => site.issueState(issue), { timeout: 60_000 }).toBe("closed");

    await site.deleteBranch(BRANCH);
    expect(await site.head(BRANCH)).toBeNull();
    expect(await forge.findPull(BRANCH, "main")).toMatchObject({ number: 2, state: "merged", head: pushed });
  });

  test("the open pull request is found past older ones and a fork's, and failing that the last that ended", async () => {
    const { site, forge } = await withBranch();
    const base = "release/1.0";
    await site.commit("author", base, { "notes.txt": "" });
    await site.forkPull(BRANCH, base);
    expect(await forge.findPull(BRANCH, base)).toBeNull();
    for (let count = 0; count < 2; count++) await site.close((await forge.openPull({ ...NEW, base })).number);
    expect(await forge.findPull(BRANCH, base)).toMatchObject({ number: 3, state: "closed", base });
    expect(await forge.findPull(BRANCH, "main")).toBeNull();

    await site.reopen(2);
    const others = Array.from({ length: GITEA_PAGE }, (_, n) => `other-${n}`);
    await site.git("push", site.cloneUrl, ...others.map((name) => `${BRANCH}:refs/heads/${name}`));
    for (const head of others) await forge.openPull({ ...NEW, head });
    expect(await forge.findPull(BRANCH, base)).toMatchObject({ number: 2, state: "open" });
  });

  test("a draft keeps its plain title", async () => {
    const { site, forge } = await withBranch();
    const pull = await forge.openPull({ ...NEW, draft: true });
    expect([pull, ...(await site.pulls())]).toMatchObject(Array(2).fill({ title: NEW.title, draft: true }));
    expect(await forge.editPull(pull, { body: "Still.", draft: true })).toEqual({ ...pull, body: "Still." });
    const ready = await forge.editPull(pull, { body: "", draft: false });
    expect(ready).toEqual({ ...pull, body: "", draft: site.api === "github" });
  });

  test("comments of every kind come with their place, and none from a pending or dismissed review", async () => {
    const { site, forge } = await withBranch();
    await forge.openPull(NEW);
    const onLine = (body: string) => [{ path: "a.txt", line: 2, body }];
    await forge.comment(1, "Ours <!-- mark -->");
    await site.comment("stranger", 1, "Theirs");
    await site.dismiss(1, await site.review("stranger", 1, "changes_requested", "DISMISSED", onLine("DISMISSED")));
    await site.review("author", 1, "pending", "PENDING", onLine("PENDING"));
    await site.review("stranger", 1, "pending", "PENDING", onLine("PENDING"));
    await site.review("reviewer", 1, "changes_requested", "Not yet.", onLine("Rename this."));
    await site.commentOnLine("reviewer", 1, "a.txt", 1, "And this.");
    await site.commit("author", BRANCH, { "a.txt": "changed\n" });

    const comments = await forge.comments(1, "pull");
    expect(comments.map(({ id: _id, ...rest }) => rest)).toEqual([
      { author: "author", body: "Ours <!-- mark -->" },
      { author: "stranger", body: "Theirs" },
      { author: "reviewer", body: "Not yet.", review: "changes_requested" },
      { author: "reviewer", body: "Rename this.", path: "a.txt", line: 2 },
      { author: "reviewer", body: "And this.", path: "a.txt", line: 1 },
    ]);
    expect(new Set(comments.map(({ id }) => id)).size).toBe(5);
    expect(await site.comments(1)).toEqual(comments.slice(0, 2).map(({ author, body }) => ({ author, body })));

    await site.review("reviewer", 1, "approved", "");
    expect((await forge.comments(1, "pull")).at(-1)).toMatchObject({ review: "approved", body: "" });
  });

  test("every page of comments, reviews and checks is read, and each check gives its latest result", async () => {
    const { site, forge, head, many } = await withBranch();
    await forge.openPull(NEW);
    const bodies: string[] = [];
    const next = () => bodies[bodies.push(`Text ${bodies.length}`) - 1];
    for (let n = 0; n < (site.api === "github" ? 1000 : many); n++) await site.comment("stranger", 1, next());
    // Gitea counts this one into a page, and then leaves it out.
    await site.review("stranger", 1, "pending", "PENDING");
    for (let n = 0; n < many; n++) {
      await site.review("reviewer", 1, "commented", next(), [{ path: "a.txt", line: 1, body: next() }]);
    }
    expect((await forge.comments(1, "pull")).map(({ body }) => body)).toEqual(bodies);

    expect(await forge.ciResults(head)).toEqual([]);
    await site.ci(head, { name: "status-0", state: "failure" });
    for (let n = 0; n < many; n++) {
      const state = n === many - 1 ? "failure" : "success";
      await site.ci(head, { name: `status-${n}`, state });
      await site.ci(head, { name: `job-${n}`, state, log: "" });
    }
    const results = await forge.ciResults(head);
    expect(results).toHaveLength(many * 2);
    const failed = results.filter(({ state }) => state !== "passed").map(({ name }) => name);
    expect(failed.sort()).toEqual([`job-${many - 1}`, `status-${many - 1}`]);
  });

  test("the same failure has a new id when it is posted again, or on another commit", async () => {
    const { site, open, head } = await withBranch();
    const proxy = await startProxy(site);
    const forge = open(proxy.access());
    const url = `${proxy.access().baseUrl}/elsewhere`;
    const check = { name: "lint", state: "error", description: "No.", url } as const;
    const results = [];
    for (const commit of [head, head, await site.git("rev-parse", "main")]) {
      await site.ci(commit, check);
      results.push(...(await forge.ciResults(commit)));
    }
    expect(results).toEqual(Array(3).fill({ ...check, id: expect.any(String), state: "failed" }));
    expect(new Set(results.map(({ id }) => id)).size).toBe(3);
    expect(await forge.ciResults(head)).toEqual([results[1]]);

    proxy.calls.length = 0;
    expect(await forge.logEnd(results[0], 100)).toBeNull();
    expect(proxy.calls).toEqual([]);
    await site.ci(head, { name: "lint", state: "pending" });
    expect(await forge.ciResults(head)).toMatchObject([{ state: "pending", description: "", url: null }]);
  });

  test.each([false, true])("only writers may write (private: %s)", async (isPrivate) => {
    const { site, open } = await setUp({ isPrivate });
    const project = freshProject({ "a.txt": "A\n" }, { git: true });
    await site.adopt(project.dir);
    expect(await site.head("main")).toBe(project.git("rev-parse", "origin/main"));
    for (const who of ["author", "reviewer"] as const) {
      const forge = open(site.access(who));
      const names = ["author", "Reviewer", "stranger", "ghost", "robot[bot]"];
      expect(await Promise.all(names.map(forge.mayWrite))).toEqual([true, true, false, false, false]);
      expect(await forge.repository()).toEqual({ defaultBranch: "main", mayPush: true });
    }
    expect(await open(site.access("stranger")).repository()).toEqual({ defaultBranch: "main", mayPush: false });
    await expect(site.commit("stranger", "theirs", {})).rejects.toThrow(/permission.* denied/i);
    await site.protect("main");
    await expect(site.commit("reviewer", "main", {})).rejects.toThrow(/protected branch/i);
    const anonymous = await fetch(`${site.cloneUrl}/info/refs?service=git-upload-pack`);
    expect(anonymous.status).toBe(isPrivate ? 401 : 200);
  });

  test("labelled issues come oldest first, with who labelled them last", async () => {
    const { site, forge, many } = await withBranch();
    await site.label("author", (await forge.openPull(NEW)).number, "for muster");
    const plain = await site.createIssue("stranger", "Plain", "Text");
    const numbers = [];
    for (let n = 0; n <= many; n++) {
      numbers.push(await site.createIssue("stranger", `Issue ${n}`));
      await site.label("author", numbers[n], "for muster");
    }
    await site.close(numbers.pop());
    for (const label of ["for muster", "For Muster"]) {
      expect((await forge.labelled(label)).map(({ number }) => number)).toEqual(numbers);
    }
    expect(await forge.labelled("unknown")).toEqual([]);

    const url = expect.stringMatching(/\/issues\/2$/);
    const issue = { number: 2, url, title: "Plain", body: "Text", author: "stranger", isPull: false };
    expect([await forge.issue(plain), (await forge.issue(1)).isPull]).toEqual([issue, true]);
    await site.comment("reviewer", plain, "More.");
    expect(await forge.comments(plain, "issue")).toMatchObject([{ author: "reviewer", body: "More." }]);

    expect(await forge.labeller(plain, "for muster")).toBeNull();
    await site.label("author", plain, "for muster");
    for (let n = 0; n < many; n++) await site.label("author", plain, `other-${n}`);
    await site.unlabel("author", plain, "for muster");
    await site.label("reviewer", plain, "for muster");
    await site.label("author", plain, "last");
    expect(await forge.labeller(plain, "for muster")).toBe("reviewer");
  });

  test("what the forge refuses says why, and names where the token came from", async () => {
    const { site, open, forge } = await withBranch();
    const withAccess = (changes: object) => open({ ...site.access(), ...changes }).repository();
    await expect(withAccess({ token: "wrong" })).rejects.toMatchObject(refused(/401.*FORGE_TOKEN is wrong/));
    await expect(withAccess({ repo: "none" })).rejects.toMatchObject(refused(/404.*author\/none.*FORGE_TOKEN/));
    await expect(withAccess({ token: `${site.tokens.author}\r\n` })).resolves.toMatchObject({ mayPush: true });
    await expect(forge.pull(9)).rejects.toMatchObject(refused(/pull request #9.*404/));
    await expect(forge.openPull({ ...NEW, base: "none" })).rejects.toMatchObject(
      refused(/into none.*(404|base invalid)/),
    );
    const pull = await forge.openPull(NEW);
    const edit = open(site.access("stranger")).editPull(pull, { body: "Mine", draft: false });
    await expect(edit).rejects.toMatchObject(refused(/403.*FORGE_TOKEN needs/));
  });

  test("an answer that is lost is not asked for again, and opening again finds the pull request", async () => {
    const { site, open } = await withBranch();
    const proxy = await startProxy(site, { before: () => ({ status: 503 }) });
    const forge = open(proxy.access());
    await expect(forge.openPull(NEW)).rejects.toMatchObject({ code: "forge_unavailable" });
    expect(await site.pulls()).toEqual([]);
    Object.assign(proxy.hooks, { before: undefined, after: () => "drop" });
    await expect(forge.openPull(NEW)).rejects.toMatchObject({ code: "forge_unavailable" });
    expect(proxy.calls.map(({ method, path }) => `${method} ${path}`)).toEqual(["POST pulls", "POST pulls"]);
    proxy.hooks.after = undefined;
    expect((await forge.openPull(NEW)).number).toBe(1);
    expect(await site.pulls()).toHaveLength(1);

    await site.git("push", proxy.cloneUrl, "main:refs/heads/copy");
    expect(proxy.calls.at(-1)?.path).toBe("git-receive-pack");
    expect(await site.head("copy")).toBe(await site.head("main"));
  });
});
