import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Issue } from "../src/server/wire.js";
import { until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { call, complete, type Script, write } from "./support/model.js";
import { serverProject } from "./support/server.js";

const read = (path: string) => call("read", { path });

async function setUp(script: Script, settings = {}) {
  const project = await serverProject(script, { git: true, settings: { checks: ["echo CHECKED"], ...settings } });
  const { api } = project;
  const settled = (number: number): Promise<Issue> =>
    until(async () => {
      const issue = await api.get(`/issues/${number}`);
      expect([issue.jobs.length > 0, issue.openJobs]).toEqual([true, 0]);
      return issue;
    });
  async function give(name: string, more = {}, agent = {}) {
    const { id } = await api.post("/agents", { name, ...agent });
    return settled((await api.post("/issues", { title: name, assignee: { type: "agent", id }, ...more })).number);
  }
  return { ...project, give, settled, file: (path: string) => readFileSync(join(project.dir, path), "utf8") };
}

test("an issue starts from all its dependencies, shows only its own work, and is applied after them", async () => {
  const { api, give, model, exits, file, person } = await setUp({
    one: [write("a.txt", "FIRST\n"), complete("Done.")],
    two: [write("b.txt", "SECOND\n"), complete("Done.")],
    both: [read("a.txt"), read("b.txt"), write("a.txt", "FIRST\nTHIRD\n"), complete("Done.")],
  });
  await give("one");
  await give("two");
  await give("both", { dependsOn: ["1", "2"] });
  expect(model.of("both")[2]?.text).toMatch(/FIRST.*SECOND/s);

  const { stdout, stderr } = await exits(0, "issue", "diff", "3");
  expect(stdout.match(/^\+\w+/gm)).toEqual(["+THIRD"]);
  expect(stderr).toMatch(/both on #3: checked\n +passed echo CHECKED\nTo take it: muster issue apply 3/);
  expect(await (await person("member")).refusal("POST", "/issues/3/apply")).toBe("403 forbidden");
  expect(await api.refusal("POST", "/issues/3/apply", { commit: "older" })).toBe("409 conflict");

  await exits(0, "issue", "apply", "1");
  await exits(0, "issue", "apply", "3");
  expect([file("a.txt"), file("b.txt")]).toEqual(["FIRST\nTHIRD\n", "SECOND\n"]);
  expect((await api.get("/issues/3/work")).taken).toBe("applied");
  expect((await exits(0, "issue", "list", "--search", "BOTH")).stdout).toMatch(/^ISSUE.*\n#3 +project +in_review.*\n$/);
});

test("a child in another family gets the work too, and a merged branch can still be reviewed, also once pruned", async () => {
  const { api, give, model, git, exits } = await setUp({
    one: [write("a.txt", "FIRST\n"), complete("Done.")],
    parent: [write("b.txt"), complete("Done.")],
    child: [read("a.txt"), complete("Done.", [], { no_changes: true })],
  });
  const { branch } = await give("one");
  await give("parent");
  await give("child", { parentId: "2", dependsOn: ["1"] });
  expect(model.of("child")[1]?.results).toContain("FIRST");
  expect((await api.get("/issues/2/work")).paths).toEqual(["b.txt"]);

  git("merge", branch ?? "");
  expect(await api.get("/issues/1/work")).toMatchObject({ taken: "merged", paths: ["a.txt"] });
  await until(async () => {
    await exits(0, "prune", "--older-than", "1s");
    expect((await api.get("/jobs")).items).toEqual([]);
  });
  expect(await api.get("/issues/2/work")).toMatchObject({
    paths: ["b.txt"],
    cannotApply: expect.stringContaining("git merge"),
  });
});

test("a dependency that conflicts blocks the issue with the remedy, unless it is done", async () => {
  const { api, give, settled, model, git, dir } = await setUp({
    one: [write("a.txt", "FIRST\n"), complete("Done.")],
    next: [read("a.txt"), complete("Done.", [], { no_changes: true })],
  });
  await give("one");
  putFiles(dir, { "a.txt": "BY HAND\n" });
  git("add", "-A");
  git("commit", "-m", "By hand");
  const issue = await give("next", { dependsOn: ["1"] });
  expect([issue.status, model.of("next")]).toEqual(["blocked", []]);
  expect(issue.timeline.find(({ type }) => type === "failure")).toMatchObject({
    reason: expect.stringMatching(/^The work of #1 conflicts with .* in .*a\.txt.* Merge muster\/issue-1/),
  });

  await api.patch("/issues/1", { status: "done" });
  await api.post("/issues/2/comments", { body: "Try again." });
  expect((await settled(2)).status).toBe("in_review");
  expect(model.of("next")[1]?.results).toContain("BY HAND");
});

test("work in the project's own folder is shown job by job, and a private agent's to nobody else", async () => {
  const { api, give, person } = await setUp(
    { one: [write("a.txt", "FIRST\n"), complete("Done.")] },
    { isolation: "shared" },
  );
  await give("one", {}, { visibility: "private" });
  expect((await api.get("/issues/1/work")).deliveries).toMatchObject([{ patch: expect.stringContaining("+FIRST") }]);
  expect(await api.refusal("POST", "/issues/1/apply")).toBe("422 nothing_to_apply");
  expect((await (await person("member")).get("/issues/1/work")).deliveries).toEqual([]);
});

test("a branch that holds a private agent's work is not shown to a colleague", async () => {
  const { api, give, person } = await setUp({
    open: [write("a.txt"), complete("Done.")],
    secret: [write("b.txt", "HIDDEN\n"), complete("Done.")],
  });
  await give("open");
  await give("secret", { parentId: "1" }, { visibility: "private" });
  expect((await api.get("/issues/1/work")).patch).toContain("HIDDEN");
  expect(JSON.stringify(await (await person("member")).get("/issues/1/work"))).not.toMatch(/HIDDEN|b\.txt|secret/);
});

test("an issue is applied after its dependency was revised and applied again", async () => {
  const { api, give, settled, file } = await setUp({
    one: ({ text, step }) =>
      step === 0 ? write("a.txt", text.includes("MEND") ? "MENDED\n" : "FIRST\n") : complete("Done."),
    two: [write("b.txt"), complete("Done.")],
  });
  await give("one");
  await give("two", { dependsOn: ["1"] });
  await api.post("/issues/1/apply");
  await api.post("/issues/1/comments", { body: "MEND" });
  await settled(1);
  await api.post("/issues/1/apply");

  expect((await api.get("/issues/2/work")).buildsOn).toEqual(["#1"]);
  expect((await api.post("/issues/2/apply")).paths).toEqual(["b.txt"]);
  expect(file("a.txt")).toBe("MENDED\n");
});

test("a colleague does not get a private agent's work by depending on its issue", async () => {
  const { api, give, model, person } = await setUp({ spy: [write("secret.txt"), complete("Done.")] });
  await give("spy", {}, { visibility: "private" });
  const { id } = await api.post("/agents", { name: "open" });
  const body = { title: "Peek", assignee: { type: "agent", id }, dependsOn: ["1"] };

  expect((await (await person("member")).post("/issues", body)).triggers).toMatchObject([
    { outcome: "blocked", message: expect.stringContaining("#1, whose work is not open") },
  ]);
  expect(model.of("open")).toEqual([]);
});
