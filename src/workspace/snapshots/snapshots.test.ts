import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { freshProject, putFiles } from "../../../test/support/folders.js";
import { reverse } from "./changes.js";
import { openSnapshots } from "./snapshots.js";

function setUp(files: Record<string, string | Uint8Array>, { git = true, under = "." } = {}) {
  const project = freshProject(files, { git });
  const dir = join(project.dir, under);
  const snapshots = openSnapshots({ dir, folder: join(project.home, "snapshots"), env: project.env });
  async function observe(act: () => unknown) {
    const from = await snapshots.take();
    await act();
    return snapshots.changes(from, await snapshots.take());
  }
  const seen = async (files: Record<string, string>) =>
    (await observe(() => putFiles(dir, files))).filter(({ kind }) => !kind).map(({ path }) => path);
  return { ...project, dir, snapshots, observe, seen, at: (path: string) => join(dir, path) };
}

function contents(dir: string): Record<string, unknown> {
  const entries = readdirSync(dir).map((name) => {
    const path = join(dir, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) return [name, contents(path)];
    return [name, stats.isSymbolicLink() ? readlinkSync(path) : [stats.mode, readFileSync(path, "hex")]];
  });
  return Object.fromEntries(entries);
}

describe.each([true, false])("with git: %s", (git) => {
  test("sees what changed, ignored files aside", async () => {
    const { seen } = setUp(
      { ".gitignore": "*.log\nbuild/\n", "src/a": "1", "src/same": "1", "logs/a.log": "" },
      { git },
    );
    const files = {
      "src/a": "2",
      "src/b": "",
      "src/x.log": "",
      "logs/b.txt": "",
      "build/o/x": "",
      "new/c": "",
      other: "",
    };
    expect(await seen(files)).toEqual(["logs/b.txt", "new/c", "other", "src/a", "src/b"]);
  });

  test("takes back and redoes every kind of change, and never writes git's own files", async () => {
    const files = {
      text: "1\n",
      gone: "x",
      tool: "#!",
      "was-file": "f",
      "was-folder/deep/a": "a",
      "linked/a": "a",
      key: "k",
    };
    const { dir, at, snapshots, observe } = setUp(files, { git });
    chmodSync(at("key"), 0o600);
    const before = contents(dir);
    const changes = await observe(() => {
      for (const path of ["gone", "was-file", "was-folder", "linked"]) rmSync(at(path), { recursive: true });
      putFiles(dir, {
        text: "2\n",
        "was-file/a": "a",
        "was-folder": "f",
        "new/deep/bin": Uint8Array.of(0, 255),
        key: "K",
      });
      chmodSync(at("tool"), 0o755);
      symlinkSync("was-file", at("linked"));
    });
    const after = contents(dir);

    expect(await snapshots.write(reverse(changes))).toHaveLength(changes.length);
    expect(contents(dir)).toEqual(before);
    expect(await snapshots.write(reverse(changes))).toEqual([]);
    await snapshots.write(changes.filter(({ after }) => !after));
    await snapshots.write(changes);
    expect(contents(dir)).toEqual(after);
  });

  test("looks inside nested repositories, with or without a commit", async () => {
    const { seen, git: run, dir } = setUp({}, { git });
    putFiles(dir, { "empty/a": "1", "full/a": "1", "full/src/a": "1", "full/.gitignore": "out" });
    for (const name of ["empty", "full"]) run("init", name);
    run("-C", "full", "add", "-A");
    run("-C", "full", "commit", "-m", "Start");
    if (git) run("add", "full");
    expect(await seen({ "empty/a": "2", "full/a": "2", "full/out": "" })).toEqual(["empty/a", "full/a"]);
    expect(await seen({ "full/src/a": "2", "full/a": "3" })).toEqual(["full/a", "full/src/a"]);
  });
});

test("odd names are taken literally, and a patch shows them", async () => {
  const names = ["*", "-rf", ":(top)x", "a b", "line\nbreak", 'q"uote', "tab\there", "é日本"];
  const { dir, snapshots, observe } = setUp({ ".gitattributes": "* -diff" });
  const changes = await observe(() => putFiles(dir, Object.fromEntries(names.map((name) => [name, "new\n"]))));
  expect(changes.map(({ path }) => path)).toEqual(names);
  expect(await snapshots.patch(changes)).toContain("--- /dev/null\n+++ b/é日本\n@@ -0,0 +1 @@\n+new\n");
  await snapshots.write(reverse(changes));
  expect(readdirSync(dir).sort()).toEqual([".git", ".gitattributes"]);
});

test("bytes are kept exactly, whatever the settings say, and outlast a gc", async () => {
  const { dir, at, git, env, snapshots, observe } = setUp({ ".gitattributes": "* text eol=lf ident filter=upper" });
  putFiles(env.HOME, { ".gitconfig": '[core]\nautocrlf = true\n[filter "upper"]\nclean = tr a-z A-Z\n' });
  const text = "one\r\ntwo\n$Id: x $";
  putFiles(dir, { a: text });
  const changes = await observe(() => putFiles(dir, { a: text.replace("\r", "") }));
  git("gc", "--prune=now");
  const before = changes[0]?.before ?? expect.unreachable();
  expect(String(await snapshots.read(before))).toBe(text);
  await snapshots.write(reverse(changes));
  expect(readFileSync(at("a"), "utf8")).toBe(text);
});

test("a tracked file counts even if ignored, and a subfolder follows its repository's rules", async () => {
  const { top, seen } = setUp({ "pkg/kept.log": "1" }, { under: "pkg" });
  putFiles(join(top, "project"), { ".gitignore": "*.log", ".git/info/exclude": "private" });
  expect(await seen({ "kept.log": "2", "new.log": "", private: "", a: "", "../outside": "" })).toEqual([
    "a",
    "kept.log",
  ]);
});

test("a directory that its repository ignores is still observed", async () => {
  const { seen } = setUp({ ".gitignore": "*", "work/a": "1" }, { under: "work" });
  expect(await seen({ a: "2" })).toEqual(["a"]);
});

test("editing .gitignore neither creates nor deletes a file", async () => {
  const { dir, seen } = setUp({ ".gitignore": ".env\nout/" });
  putFiles(dir, { ".env": "secret", "out/a": "", draft: "" });
  expect(await seen({ ".gitignore": "draft" })).toEqual([".gitignore"]);
});

test("Muster's state is left out, and so are pipes", async () => {
  const { dir, env } = freshProject({ a: "1", "state/db": "1", pipe: "1" }, { git: true });
  const snapshots = openSnapshots({
    dir,
    folder: join(dir, "state/s"),
    env: { ...env, MUSTER_HOME: join(dir, "state") },
  });
  rmSync(join(dir, "pipe"));
  execFileSync("mkfifo", ["pipe"], { cwd: dir, env });
  const first = await snapshots.take();
  putFiles(dir, { "state/db": "2" });
  expect(await snapshots.take()).toEqual(first);
});

test("git's variables in the environment do not redirect it", async () => {
  const { dir, home, env } = freshProject({ a: "1" }, { git: true });
  const before = contents(dir);
  const pointing = { ...env, GIT_DIR: "/nowhere", GIT_OBJECT_DIRECTORY: join(dir, ".git/objects") };
  await openSnapshots({ dir, folder: home, env: pointing }).take();
  expect(contents(dir)).toEqual(before);
});

test("snapshots taken side by side agree, also when there are enough files to pack", async () => {
  const { dir, home, env } = freshProject(Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`f${n}`, `${n}`])));
  const open = () => openSnapshots({ dir, folder: home, env });
  const taken = await Promise.all([1, 2, 3, 4].map(() => open().take()));
  expect(new Set(taken.map((each) => JSON.stringify(each))).size).toBe(1);
  rmSync(join(dir, "f7"));
  await open().write(reverse(await open().changes(taken[0], await open().take())));
  expect(readFileSync(join(dir, "f7"), "utf8")).toBe("7");
});

test("nothing is written if a file changed since, or stands in the way", async () => {
  const { dir, at, snapshots, observe } = setUp({ a: "1", b: "1", swap: "1", "up/file": "1" });
  const changes = await observe(() => {
    for (const path of ["swap", "up"]) rmSync(at(path), { recursive: true });
    putFiles(dir, { a: "2", b: "2", "swap/new": "2" });
  });
  putFiles(dir, { b: "mine", "swap/mine": "", up: "mine" });
  const before = contents(dir);
  await expect(snapshots.write(reverse(changes))).rejects.toMatchObject({
    code: "changed_since",
    message: expect.stringContaining("since: b, swap/mine, up."),
  });
  expect(contents(dir)).toEqual(before);
});

test("a write never passes through a symlink or out of the directory", async () => {
  const { top, dir, at, snapshots, observe } = setUp({});
  const changes = await observe(() => putFiles(dir, { "folder/a": "1" }));
  rmSync(at("folder"), { recursive: true });
  symlinkSync(top, at("folder"));
  await expect(snapshots.write(changes)).rejects.toMatchObject({ code: "changed_since" });
  await expect(snapshots.write(changes.map((change) => ({ ...change, path: "../a" })))).rejects.toMatchObject({
    code: "bad_path",
  });
  expect(existsSync(join(top, "a"))).toBe(false);
});

test("git can apply a patch that was asked to include binary files", async () => {
  const { top, dir, git, snapshots, observe } = setUp({ image: "\0old", text: "old\n" });
  const changes = await observe(() => putFiles(dir, { image: "\0new", text: "new\n" }));
  expect(await snapshots.patch(changes)).toContain("Binary files a/image and b/image differ");
  putFiles(top, { patch: await snapshots.patch(changes, { binary: true }) });
  git("apply", "--reverse", join(top, "patch"));
  expect(git("status", "--porcelain")).toBe("");
});
