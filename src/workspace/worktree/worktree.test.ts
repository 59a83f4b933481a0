import { chmodSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { putFiles } from "../../../test/support/folders.js";
import { BRANCH, freshJob, textOf } from "../../../test/support/job-branches.js";
import { openJobBranch } from "./job-branch.js";

const paths = (changes: { path: string }[]) => changes.map(({ path }) => path);

test("work made side by side is merged, and the checkout stays as it was", async () => {
  const { job, base, git, start, merge } = await freshJob({ "pkg/list": "1\n2\n3\n4\n5\n", other: "" }, "pkg");
  const odd = ["*", "-x", "line\nbreak", "é"];
  const [a, b] = await Promise.all([start("a", { list: "A\n2\n3\n4\n5\n" }), start("b", { list: "1\n2\n3\n4\nB\n" })]);
  putFiles(b.dir, Object.fromEntries(odd.map((name) => [name, "odd\n"])));
  await merge(a);
  expect(await b.patch(await b.changes())).toContain("+++ b/list\n@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+B\n");
  await merge(b);

  expect(await b.patch(await b.changes())).not.toContain("+A");
  expect(textOf((await start("c")).dir, "list")).toBe("A\n2\n3\n4\nB\n");
  expect(paths(await job.changes(base))).toEqual([...odd, "list"].sort());
  expect(await job.patch(base)).toContain("+++ b/é");
  expect([git("status", "--porcelain", "--branch"), git("-C", b.dir, "status", "--porcelain")]).toEqual([
    "## main",
    "",
  ]);
  expect(git("log", "-1", "--format=%an %cn", BRANCH)).toBe("Muster Muster");
});

test("an advance happens once, and only from the tip that was checked", async () => {
  const { job, start, merge } = await freshJob();
  const [a, b] = [await start("a", { a: "" }), await start("b", { b: "" })];
  const outdated = await b.sync();
  const first = await merge(a);
  expect("commit" in outdated && (await job.advance(outdated))).toBe(false);
  const second = await merge(b);
  expect([await job.advance(first), await job.advance(second), await job.tip()]).toEqual([true, true, second.commit]);
});

test("conflicts of every kind go back to the author, until the markers are gone", async () => {
  const binary = (byte: number) => Uint8Array.of(0, byte);
  const { job, git, start, merge } = await freshJob(
    { "p/text": "0\n", "p/removed": "0\n", "p/binary": binary(0) },
    "p",
  );
  const a = await start("a", { text: "a\n", added: "a\n", removed: "a\n", binary: binary(1), swap: "a" });
  const b = await start("b", { text: "b\n", added: "b\n", binary: binary(2), "swap/file": "b" });
  rmSync(join(b.dir, "removed"));
  const { commit } = await merge(a);

  expect(await b.sync()).toEqual({ conflicts: ["added", "binary", "removed", `swap~${commit}`, "text"] });
  expect(textOf(b.dir, "text")).toBe(`<<<<<<< refs/heads/${BRANCH}-k-b\nb\n=======\na\n>>>>>>> ${commit}\n`);
  putFiles(b.dir, { added: "<<<<<<< an example\n" });
  await job.cleanUp();
  await start("b");
  expect(await b.sync()).toEqual({ conflicts: ["text"] });
  putFiles(b.dir, { text: "a\nb\n" });
  await merge(b);
  expect(git("show", `${BRANCH}:p/text`)).toBe("a\nb");
  expect(git("log", "--oneline", "-S=======", "-m", BRANCH)).toBe("");
});

test("what checks leave behind is merged neither now nor after a tidy", async () => {
  const { job, base, start, merge } = await freshJob({ ".gitignore": "cache" });
  const a = await start("a", { a: "mine" });
  const synced = await a.sync();
  putFiles(a.dir, { "coverage/report": "", a: "formatted", cache: "kept" });
  expect("commit" in synced && (await job.advance(synced))).toBe(true);
  await a.tidy();
  await merge(a);
  expect(paths(await job.changes(base))).toEqual(["a"]);
  expect(["a", "cache", "coverage/report"].map((path) => textOf(a.dir, path))).toEqual(["mine", "kept", null]);
});

test("copied files and the setup's output are there, and are nobody's work", async () => {
  const { job, base, dir, merge } = await freshJob({ ".gitignore": "*.pem", lock: "1" });
  putFiles(dir, { ".env": "SECRET", "certs/a.pem": "PEM", draft: "" });
  const a = job.worktree("a");
  const copy = [".env", "**/*.pem", "missing"];
  const failing = async (at: string) => {
    putFiles(at, { half: "" });
    throw new Error("No network");
  };
  await expect(a.ensure({ copy, setup: { command: "", run: failing } })).rejects.toThrow("No network");
  await a.ensure({ copy, setup: { command: "", run: async (at) => putFiles(at, { lock: "2" }) } });
  await a.ensure({ copy, setup: { command: "", run: failing } });
  expect([".env", "certs/a.pem", "lock", "draft", "half"].map((path) => textOf(a.dir, path))).toEqual([
    "SECRET",
    "PEM",
    "2",
    null,
    null,
  ]);

  putFiles(a.dir, { a: "" });
  await merge(a);
  expect(paths(await job.changes(base))).toEqual(["a"]);
  expect(await job.cleanUp()).toEqual([]);
});

test("hooks, signing and a rewritten .git file have no effect", async () => {
  const { top, dir, git, start, merge } = await freshJob();
  for (const hook of ["post-checkout", "pre-commit", "reference-transaction", "post-index-change"]) {
    putFiles(dir, { [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch "${top}/ran"\n` });
    chmodSync(join(dir, ".git/hooks", hook), 0o755);
  }
  git("config", "commit.gpgSign", "true");
  await merge(await start("a", { a: "a", ".git": `gitdir: ${dir}/.git\n` }));
  expect([textOf(top, "ran"), git("show", `${BRANCH}:a`), git("status", "--porcelain")]).toEqual([null, "a", ""]);
});

test("jobs that share a branch do not share their tasks' work", async () => {
  const { job, options, start } = await freshJob();
  await start("t1", { cancelled: "" });
  await job.cleanUp();
  const next = openJobBranch({ ...options, folder: `${options.folder}2`, key: undefined }).worktree("t1");
  await next.ensure({ copy: [] });
  expect(textOf(next.dir, "cancelled")).toBeNull();
});

test("a ref lock left by a killed process is cleared", async () => {
  const { dir, start, merge } = await freshJob();
  const lock = join(dir, `.git/refs/heads/${BRANCH}.lock`);
  putFiles(dir, { [lock]: "" });
  utimesSync(lock, 1, 1);
  await merge(await start("a", { a: "" }));
  expect(textOf("/", lock)).toBeNull();
});

test("many worktrees start at once", async () => {
  const { job, start } = await freshJob({ a: "1" });
  const all = await Promise.all(Array.from({ length: 8 }, (_, n) => start(`t${n}`)));
  expect(all.map(({ dir }) => textOf(dir, "a")).join("")).toBe("11111111");
  expect(await job.cleanUp()).toEqual([]);
});
