import { describe, expect, test } from "vitest";
import { giteaForge } from "../../src/forge/api/gitea.js";
import { PEOPLE } from "../support/forges/driver.js";
import { startGitea } from "../support/forges/gitea.js";
import { startRunner } from "../support/forges/gitea-runner.js";
import { hasGitea } from "../support/forges/gitea-server.js";
import { startProxy } from "../support/forges/proxy.js";

const NEW = { title: "Add the file", body: "", head: "work", base: "main", draft: true };

describe.runIf(hasGitea)("on Gitea", () => {
  test("a job of Actions gives its log to the owner, and one that was cancelled has not failed", async () => {
    const site = await startGitea();
    const runner = await startRunner(site);
    const job = { "runs-on": "any", steps: [{ run: "true" }] };
    const workflow = (name: string, jobs: object) => JSON.stringify({ name, on: "push", jobs });
    const head = await site.commit("author", "main", {
      ".gitea/workflows/a.yaml": workflow("A", { one: job }),
      ".gitea/workflows/b.yaml": workflow("B", { two: job, three: job }),
    });
    const order = [
      await runner.finishJob("CANCELLED", ["Stopped"]),
      await runner.finishJob("FAILURE", ["Begun", "FIRST"]),
      await runner.finishJob("FAILURE", ["Begun", "SECOND"]),
    ];

    const forge = giteaForge(site.access());
    const results = await forge.ciResults(head);
    const [cancelled, first, second] = order.map((name) => results.find((it) => it.name.includes(` / ${name} `)));
    expect(cancelled).toMatchObject({ state: "pending", description: "Has been cancelled" });
    expect(first).toMatchObject({ state: "failed", url: expect.stringContaining(`${site.baseUrl}/author/`) });
    expect(await forge.logEnd(first, 1000)).toMatch(/ Begun\n.* FIRST\n$/);
    expect(await forge.logEnd(second, 7)).toBe("SECOND\n");

    expect(await giteaForge(site.access("reviewer")).logEnd(first, 1000)).toBeNull();
    const without = await startProxy(site, { before: () => ({ status: 404 }) });
    expect(await giteaForge(without.access()).logEnd(first, 1000)).toBeNull();
  });

  test("a member of a team that may only read is no writer, although Gitea lists them as an assignee", async () => {
    const site = await startGitea();
    await site.call("author", "POST", "/orgs", { username: "acme" });
    await site.call("author", "POST", "/orgs/acme/repos", { name: site.repo });
    const addTeam = async (permission: string, member: string) => {
      const team = {
        name: permission,
        permission,
        includes_all_repositories: true,
        units: ["repo.code", "repo.pulls"],
      };
      const { id } = await site.call("author", "POST", "/orgs/acme/teams", team);
      await site.call("author", "PUT", `/teams/${id}/members/${member}`);
    };
    const writers = async (token: string) => {
      const forge = giteaForge({ ...site.access(), owner: "acme", token });
      const answers = await Promise.all(PEOPLE.map(forge.mayWrite));
      return PEOPLE.filter((_, index) => answers[index]);
    };
    await addTeam("write", "reviewer");
    expect(await writers(site.tokens.reviewer)).toEqual(["author", "reviewer"]);

    await addTeam("read", "stranger");
    expect(await site.call("reviewer", "GET", `/repos/acme/${site.repo}/assignees`)).toHaveLength(3);
    const scopes = ["write:repository", "read:organization"];
    expect(await writers(await site.newToken("author", scopes))).toEqual(["author", "reviewer"]);
    // A token that sees less vouches for fewer.
    expect(await writers(await site.newToken("reviewer", scopes))).toEqual(["reviewer"]);
    expect(await writers(site.tokens.author)).toEqual(["author"]);
  });

  test("a title that a person changed stays, a token needs its scopes, and a renamed repository is followed", async () => {
    const site = await startGitea();
    await site.commit("author", "main", { "README.md": "" });
    await site.commit("author", "work", { "a.txt": "" });
    const forge = giteaForge(site.access());
    const pull = await forge.openPull(NEW);
    await site.call("reviewer", "PATCH", "pulls/1", { title: "[wip] Theirs" });
    expect(await forge.editPull(pull, { body: "", draft: false })).toMatchObject({ title: "Theirs", draft: false });

    const reading = giteaForge({ ...site.access(), token: await site.newToken("author", ["read:repository"]) });
    await expect(reading.comment(1, "Hello")).rejects.toThrow(/403.*scope.*FORGE_TOKEN needs.*write:issue/);

    await site.call("author", "PATCH", `/repos/author/${site.repo}`, { name: "renamed" });
    await forge.comment(1, "Moved");
    expect(await forge.comments(1, "pull")).toMatchObject([{ body: "Moved" }]);
  });

  test("a comment that was migrated is not by the person who migrated it", async () => {
    const site = await startGitea();
    await site.comment("author", await site.createIssue("author", "Old"), "Theirs");
    const proxy = await startProxy(site, {
      after: (_call, answer) => ({
        ...answer,
        body: `${answer.body}`.replaceAll('"original_author":""', '"original_author":"someone"'),
      }),
    });
    const forge = giteaForge(proxy.access());
    expect([await forge.issue(1), ...(await forge.comments(1, "issue"))]).toMatchObject(
      Array(2).fill({ author: "ghost" }),
    );
  });
});
