import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshProject, putFiles } from "../../../test/support/folders.js";
import { BRANCH, freshJob, textOf } from "../../../test/support/job-branches.js";
import { findRepository } from "../git/repository.js";
import { openJobBranch } from "./job-branch.js";

test("apply writes files and leaves the index, HEAD and other local changes alone", async () => {
  const { job, base, dir, git, start, merge } = await freshJob({ "p/a": "1", "p/old": "1", "p/mine": "1" }, "p");
  const a = await start("a", { a: "2", new: "2" });
  rmSync(join(a.dir, "old"));
  await merge(a);
  putFiles(dir, { "p/mine": "edited", "p/new": "untracked" });
  await expect(job.apply(base)).rejects.toMatchObject({
    code: "changed_since",
    message: expect.stringContaining(": new."),
  });
  expect(textOf(dir, "p/a")).toBe("1");

  rmSync(join(dir, "p/new"));
  expect([await job.apply(base), await job.apply(base)]).toEqual([["a", "new", "old"], []]);
  expect(git("status", "--porcelain", "--branch")).toBe("## main\n M p/a\n M p/mine\n D p/old\n?? p/new");
});

test("apply merges with newer commits, and refuses a conflict with them", async () => {
  const { job, base, dir, git, start, merge } = await freshJob({ list: "1\n2\n3\n4\n5\n" });
  await merge(await start("a", { list: "A\n2\n3\n4\n5\n" }));
  putFiles(dir, { list: "X\n2\n3\n4\n5\n" });
  git("commit", "-am", "Conflict");
  await expect(job.apply(base)).rejects.toMatchObject({ code: "apply_conflict" });
  putFiles(dir, { list: "1\n2\n3\n4\nX\n" });
  git("commit", "-am", "Elsewhere");
  expect([await job.apply(base), await job.apply(base)]).toEqual([["list"], []]);
  expect(textOf(dir, "list")).toBe("A\n2\n3\n4\nX\n");
});

test("a second apply brings what is new, or all of it if the first was discarded", async () => {
  const { job, base, dir, git, start, merge } = await freshJob({ a: "0", b: "0" });
  await merge(await start("one", { a: "1", b: "1", scrap: "" }));
  await job.apply(base);
  const two = await start("two", { a: "2" });
  rmSync(join(two.dir, "scrap"));
  await merge(two);
  expect(await job.apply(base)).toEqual(["a", "scrap"]);
  git("restore", ".");
  expect(await job.apply(base)).toEqual(["a", "b"]);
  expect(textOf(dir, "a")).toBe("2");
});

test("apply keeps the checkout's line endings", async () => {
  const { job, base, dir, start, merge } = await freshJob({ ".gitattributes": "a eol=crlf", a: "1\r\n" });
  await merge(await start("a", { a: "1\n2\n" }));
  await job.apply(base);
  expect(textOf(dir, "a")).toBe("1\r\n2\r\n");
});

test("one isolated task starts from the directory as it is, follows it, and lands in it", async () => {
  const { dir, env, git } = freshProject({ list: "1\n2\n3\n4\n5\n" }, { git: true });
  putFiles(dir, { list: "U\n2\n3\n4\n5\n", draft: "d", "state/db": "" });
  const job = openJobBranch({ dir, env, branch: BRANCH, folder: join(dir, "state/w"), home: join(dir, "state") });
  expect(await job.capture()).toBe(await job.capture());
  const task = job.worktree("t1");
  await task.ensure({ copy: [] });
  expect(["draft", "state/db"].map((path) => textOf(task.dir, path))).toEqual(["d", null]);
  putFiles(task.dir, { list: "U\n2\n3\n4\nT\n" });
  putFiles(dir, { list: "V\n2\n3\n4\n5\n" });

  const land = async () => {
    const synced = await task.sync();
    return "commit" in synced ? job.apply(synced.tip, synced.commit) : synced;
  };
  await expect(land()).rejects.toMatchObject({ code: "changed_since" });
  await job.capture();
  expect(await land()).toEqual(["list"]);
  await job.capture();
  expect(await land()).toEqual([]);
  expect(textOf(dir, "list")).toBe("V\n2\n3\n4\nT\n");
  expect(git("status", "--porcelain", "--branch")).toBe("## main\n M list\n?? draft\n?? state/");
});

test("a repository with no commit yet works, and a folder outside git is refused", async () => {
  const { dir: top, home, env, git } = freshProject({ "p/draft": "" });
  const dir = join(top, "p");
  const job = openJobBranch({ dir, env, branch: BRANCH, folder: home });
  expect(await findRepository(dir, env)).toBeNull();
  await expect(job.create(null)).rejects.toMatchObject({ code: "not_a_repository" });

  git("init");
  expect(await findRepository(dir, env)).toEqual({ top, prefix: "p/", head: null, dirty: true });
  const task = job.worktree("t1");
  expect(task.dir).toBe(join(home, "t1/p"));
  const base = await job.create(null);
  expect(await job.create(null)).toBe(base);
  await task.ensure({ copy: [] });
  putFiles(task.dir, { a: "1" });
  const synced = await task.sync();
  expect("commit" in synced && (await job.advance(synced))).toBe(true);
  expect(await job.apply(base)).toEqual(["a"]);
  expect(git("ls-tree", "-r", "--name-only", await job.capture())).toBe("p/a\np/draft");
});
