import { spawnSync } from "node:child_process";
import { chownSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { putFiles } from "../../../test/support/folders.js";
import { hasProgram } from "../../../test/support/needs.js";
import { freshScope, sh, succeeding } from "../../../test/support/scope.js";

/** No overlay can cover a folder that holds Muster's state. */
function member(files: Record<string, string>, roots: string[], hasOverlay = true) {
  const made = freshScope(files, { roots }, true);
  if (hasOverlay) return made;
  const home = join(made.dir, ".git/state");
  Object.assign(made.scope, { home, scratch: join(home, "member/scratch"), cache: join(home, "cache") });
  return made;
}

const notKept = (output: string) => /was not kept: (.*)\. If you need .* `writes`/.exec(output)?.[1];

describe.runIf(hasProgram("bwrap")).each([true, false])("narrow roots (overlay: %s)", (hasOverlay) => {
  test("only roots, untracked ignored paths and the private temp folder change", async () => {
    const files = { "mine/a": "", "other/a": "old", "other/dist/a": "", "src/a": "", ".gitignore": "dist/\n" };
    const { scope, dir, has, git } = member(files, ["mine"], hasOverlay);
    putFiles(dir, { ".gitignore": "dist/\nsrc/\n" });
    symlinkSync("../other", join(dir, "mine/link"));
    const script = `touch mine/b other/dist/b /tmp/b b other/b mine/link/c src/b ~/b
      ln other/a mine/hard; echo new > mine/hard; echo new > other/a; rm .gitignore`;
    await sh(scope, script);
    expect(["mine/b", "other/dist/b", join(scope.scratch, "tmp/b")].map(has)).toEqual([true, true, true]);
    expect(["src/b", join(scope.env.HOME, "b")].map(has)).toEqual([false, false]);
    expect(git("status", "--short")).toBe("M .gitignore\n?? mine/b\n?? mine/hard\n?? mine/link");
    expect((await sh(scope, "cat /tmp/b; grep CapEff /proc/self/status")).output).toMatch(/^CapEff:\s+0+\n$/);
  });

  test("a build makes ignored output, and makes it again, while other new files are named and dropped", async () => {
    const files = { "src/parser/a": "", ".gitignore": "dist/\n*.tsbuildinfo\n" };
    const { scope, text, has } = member(files, ["src/parser"], hasOverlay);
    const build = (n: number) =>
      `mkdir -p dist/x src/dist .pytest_cache && for f in dist/x/a src/dist/a a.tsbuildinfo .pytest_cache/a Cargo.lock; do echo ${n} > $f; done`;
    const first = await sh(scope, build(1));
    expect([first.exitCode, notKept(first.output), has("Cargo.lock")]).toEqual([0, "Cargo.lock", false]);
    expect(text(".pytest_cache/a")).toBe("1\n");
    await sh(scope, build(2));
    expect(["dist/x/a", "src/dist/a", "a.tsbuildinfo"].map(text)).toEqual(["2\n", "2\n", "2\n"]);
  });

  test("an ignored folder cannot bring configuration in", async () => {
    const { scope, has } = member({ "src/a": "", ".gitignore": ".claude\n" }, ["src"], hasOverlay);
    const { output } = await sh(scope, "mkdir -p .claude/agents && touch .claude/agents/a.md .claude/note");
    expect([notKept(output), has(".claude/agents"), has(".claude/note")]).toEqual([".claude/agents/a.md", false, true]);
  });

  test("a root that does not exist yet may become a file or a folder, and leaves no placeholder", async () => {
    const roots = ["out", "NOTES.md", "docs/new/page.md", "unused", "never/used"];
    const { scope, dir, text } = member({ keep: "kept" }, roots, hasOverlay);
    const script = "mkdir -p out docs/new && echo 1 > out/log && echo 2 > NOTES.md && cat keep > docs/new/page.md";
    expect(await sh(scope, script)).toMatchObject({ exitCode: 0, output: "" });
    expect(["out/log", "NOTES.md", "docs/new/page.md"].map(text)).toEqual(["1\n", "2\n", "kept"]);
    expect(readdirSync(dir).sort()).toEqual([".git", "NOTES.md", "docs", "keep", "out"]);
    expect(readdirSync(dirname(scope.scratch))).toHaveLength(1);
  });

  test("a link in the place of a folder above a root leads nowhere", async () => {
    const { scope, git } = member({ "other/a": "" }, ["a/b"], hasOverlay);
    expect(notKept((await sh(scope, "touch stray; ln -s other a; touch a/b")).output)).toMatch(/^a, .*stray$/);
    expect(git("status", "--short")).toBe("");
  });

  test("a file root can be replaced by a rename or removed, and is otherwise left untouched", async () => {
    const { scope, dir, has, text } = member({ a: "old", b: "", c: "" }, ["a", "b", "c"], hasOverlay);
    const before = statSync(join(dir, "c"));
    expect((await sh(scope, "sed -i s/old/new/ a && rm b && git status --short")).output).toBe(" M a\n D b\n");
    expect([text("a"), has("b")]).toEqual(["new", false]);
    expect(statSync(join(dir, "c"))).toMatchObject({ ino: before.ino, mtimeMs: before.mtimeMs });
  });

  test("a root that is a link opens nothing, and writes stop at the parent's roots", async () => {
    const { scope, dir, has } = member({ "a/f": "", "b/f": "", "c/f": "" }, ["link"], hasOverlay);
    symlinkSync("a", join(dir, "link"));
    scope.outerRoots = ["b"];
    await sh(scope, "touch link/x b/x c/x", { writes: ["b", "c"] });
    expect(["a/x", "b/x", "c/x"].map(has)).toEqual([false, true, false]);
  });

  test("a job in a subfolder builds at the repository's root, and changes nothing else there", async () => {
    const files = { "crates/a/f": "", ".gitignore": "target\n.env\n.pnp.*\n" };
    const { scope, dir, has } = member(files, ["."], hasOverlay);
    scope.dir = join(dir, "crates/a");
    const { output } = await sh(scope, "mkdir ../../target && touch g ../../{target/a,.env,.pnp.cjs}");
    expect(output).toContain("outside the job's folder was not kept: ../../.env. If you need such a change, say so");
    expect(["g", "../../target/a", "../../.pnp.cjs", "../../.env"].map(has)).toEqual([true, true, true, false]);
    expect([(await sh(scope, "touch ../../target/b")).output, has("../../target/b")]).toEqual(["", true]);
  });

  test("git finds the repository from inside a root", async () => {
    const { scope } = member({ "src/a": "" }, ["src"], hasOverlay);
    expect((await sh(scope, "cd src && git log --format=%s")).output).toBe("Start\n");
  });

  test("a file that is moved out of the roots can be fetched back", async () => {
    const { scope, text } = member({ "src/a": "work" }, ["src"], hasOverlay);
    const folder = /Those files are in (.*) for now/.exec((await sh(scope, "mv src/a a")).output)?.[1];
    await sh(scope, `cp ${folder}/a src/a`);
    expect(text("src/a")).toBe("work");
  });

  test("a read-only task's check can build, and nothing of it stays", async () => {
    const { scope, has } = member({ ".gitignore": "dist\n" }, [], hasOverlay);
    const { exitCode } = await sh(scope, "mkdir dist && touch dist/a", { isCheck: true });
    expect([exitCode, has("dist")]).toEqual([0, false]);
  });
});

describe.runIf(hasProgram("bwrap"))("narrow roots", () => {
  const files = { "src/a": "", "lib/deep/a.c": "", ".gitignore": "out/\n*.o\n", "out/old": "", "out/sub/old": "" };

  test("ignored output can be made in any folder", async () => {
    const { scope, has } = member(files, ["src"]);
    const script =
      "touch lib/deep/a.o; mkdir lib/deep/out; touch lib/deep/out/a lib/temp; rm lib/temp; : >> lib/deep/a.c";
    expect(await sh(scope, script)).toMatchObject({ exitCode: 0, output: "" });
    expect(["lib/deep/a.o", "lib/deep/out/a"].map(has)).toEqual([true, true]);
  });

  test.each([
    ["rm -r out && mkdir -p out/sub && touch out/new", ["new", "sub"]],
    ["rm -r out/sub && mkdir out/sub && touch out/sub/new", ["old", "sub", "sub/new"]],
    ["touch out/sub/new && rm out/old", ["sub", "sub/new", "sub/old"]],
    ["mv out/sub out/moved", ["moved", "moved/old", "old"]],
  ])("after `%s` the output folder is as the command saw it", async (script, left) => {
    const { scope, dir } = member(files, ["src"]);
    expect(await sh(scope, script)).toMatchObject({ exitCode: 0, output: "" });
    expect(readdirSync(join(dir, "out"), { recursive: true }).sort()).toEqual(left);
  });

  test("what the person writes while a command runs stays, and a file that was only opened is not replaced", async () => {
    const { scope, dir, has, text } = member({ "src/a": "", ".gitignore": "*.db\ndata\n" }, ["src"]);
    const changed = ["opened.db", "data/written", "removed.db"];
    putFiles(dir, Object.fromEntries([...changed, "idle.db"].map((path) => [path, "old"])));
    const { ino } = statSync(join(dir, "idle.db"));
    const script = `exec 3<>opened.db 4<>idle.db; echo command > data/written; rm removed.db
      touch src/started; until [ -e src/go ]; do sleep 0.05; done`;
    const running = sh(scope, script);
    await vi.waitUntil(() => has("src/started"), { timeout: 60_000 });
    putFiles(dir, Object.fromEntries([...changed, "src/go"].map((path) => [path, "person"])));
    expect((await running).output).toContain("their version stays: data/written, removed.db.");
    expect([changed.map(text), statSync(join(dir, "idle.db")).ino]).toEqual([changed.map(() => "person"), ino]);
  });

  test("an Edit rule holds in the dependencies above a job's folder", async () => {
    const { scope, dir } = member({ "pkg/a": "", ".gitignore": "node_modules\n" }, ["."]);
    putFiles(dir, { "node_modules/patched/a": "" });
    Object.assign(scope, { dir: join(dir, "pkg"), project: { root: dir, subfolder: "pkg" } });
    scope.policy.deny = ["Edit(/node_modules/patched/**)"];
    const writes = ["echo > ../node_modules/patched/a", "echo > ../node_modules/b"];
    expect(await succeeding(scope, writes)).toEqual(writes.slice(1));
  });

  test.runIf(process.getuid?.() === 0).each([[["out"]], [[".", "lib", "out"]]])(
    "a build writes in folders of another group: %j",
    async (folders) => {
      const { scope, dir, has } = member({ "src/a": "", "lib/a": "", ".gitignore": "out\n" }, ["src", "lib/a"]);
      putFiles(dir, { "out/old": "" });
      for (const folder of folders) chownSync(join(dir, folder), 0, 23_457);
      expect(await sh(scope, "touch out/new && echo > lib/a")).toMatchObject({ exitCode: 0, output: "" });
      expect(has("out/new")).toBe(true);
    },
  );

  test("output with a read-only folder in it can be removed", async () => {
    const { scope, has } = member({ "src/a": "", ".gitignore": "out\n" }, ["src"]);
    await sh(scope, "mkdir -p out/sub && touch out/sub/a && chmod 555 out/sub");
    expect([(await sh(scope, "chmod -R u+w out && rm -r out")).output, has("out")]).toEqual(["", false]);
  });

  test("what a killed process left of a command is removed by the member's next one", async () => {
    const { scope } = member(files, ["src"]);
    const [folder, live] = [dirname(scope.scratch), `command-${process.pid}-a`];
    putFiles(folder, { [`command-${spawnSync("true").pid}-a/upper/a`]: "", [`${live}/upper/a`]: "" });
    await sh(scope, "true");
    expect(readdirSync(folder).filter((name) => name.startsWith("command-"))).toEqual([live]);
  });

  test("git, another task's roots and what Edit denies refuse a write at once", async () => {
    const { scope } = member(files, ["src"]);
    scope.busy = [{ task: "other", roots: ["lib"] }];
    scope.policy.deny = ["Edit(out/old)"];
    expect(await succeeding(scope, ["git add src", "touch lib/a.o", "rm out/old", "rm out/sub/old"])).toEqual([
      "rm out/sub/old",
    ]);
  });

  test("no path shows a denied file through the overlay", async () => {
    const { scope, home } = member({ ...files, "lib/key": "SECRET" }, ["src"]);
    scope.policy.deny = ["Read(key)"];
    expect((await sh(scope, `grep -rs SECRET . ${home} ${scope.scratch}`)).output).toBe("");
  });

  test("without an overlay, a file root in a very large folder is written in place, and a missing one is explained", async () => {
    const many = Object.fromEntries(Array.from({ length: 401 }, (_, index) => [`f${index}`, ""]));
    const { scope, text } = member(many, ["f1", "new"], false);
    expect((await sh(scope, "echo x > f1; touch new")).output).toContain("Use the write tool first");
    expect(text("f1")).toBe("x\n");
  });
});
