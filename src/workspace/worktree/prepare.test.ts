import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { freshProject, putFiles } from "../../../test/support/folders.js";
import { freshJob, textOf } from "../../../test/support/job-branches.js";
import { hasProgram } from "../../../test/support/needs.js";
import { openJobBranch } from "./job-branch.js";
import { relocatePackageMap, relocateVariables } from "./relocate.js";

const present = (dir: string, paths: string[]) => paths.filter((path) => existsSync(join(dir, path)));

test("dependencies are copied, and neither build output nor the person's own ignored files", async () => {
  const ignore = "node_modules\ndist\n.env\n*.egg-info\nother\n";
  const { dir, env, start, job } = await freshJob({ ".gitignore": ignore, "pkg/a": "" });
  const wanted = [
    "node_modules/-x/a",
    "node_modules/x/dist/a",
    "pkg/node_modules/y",
    "pkg/a.egg-info/f",
    "my env/bin/x",
  ];
  const unwanted = ["dist/a", ".env", "node_modules/.vite/a", "other/node_modules/a", "uncommitted/node_modules/a"];
  putFiles(dir, Object.fromEntries([...wanted, ...unwanted].map((path) => [path, "theirs"])));
  putFiles(dir, { "my env/pyvenv.cfg": "", "my env/.gitignore": "*\n", "uncommitted/file": "" });
  const worktree = await start("a", { "node_modules/-x/a": "mine" });

  expect(present(worktree.dir, [...wanted, ...unwanted])).toEqual(wanted);
  expect(textOf(dir, "node_modules/-x/a")).toBe("theirs");
  expect(statSync(join(worktree.dir, "pkg/node_modules/y")).nlink).toBe(1);
  expect(await worktree.changes()).toEqual([]);
  expect((await worktree.readiness(env)).problems).toEqual([]);
  expect(await job.cleanUp()).toEqual([]);
});

test("no link leads back to the checkout, and one that leaves it still arrives", async () => {
  const { top, dir, start } = await freshJob({ ".gitignore": "node_modules\n", "pkg/a": "" });
  putFiles(top, { "elsewhere/modules/own/a": "", "sibling/a": "" });
  mkdirSync(join(dir, "node_modules"));
  const links = { near: "../pkg", absolute: join(dir, "pkg"), around: "../../project/pkg", out: "../../sibling" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, "node_modules", name));
  symlinkSync(join(top, "elsewhere/modules"), join(dir, "pkg/node_modules"));
  const own = (await start("a")).dir;

  const paths = [...Object.keys(links).map((name) => `node_modules/${name}`), "pkg/node_modules/own"];
  expect(paths.map((path) => realpathSync(join(own, path)))).toEqual([
    ...Array(3).fill(join(own, "pkg")),
    join(top, "sibling"),
    join(own, "pkg/node_modules/own"),
  ]);
});

test.runIf(hasProgram("python3"))(
  "a virtual environment runs the worktree's code, also under an odd path",
  async () => {
    const { dir, env, options } = await freshJob({
      ".gitignore": ".venv\n__pycache__\n",
      "src/core.py": "print('old')\n",
    });
    const sh = (command: string, cwd = dir) =>
      execFileSync("sh", ["-c", command], { cwd, env, encoding: "utf8" }).trim();
    sh("python3 -m venv --without-pip .venv");
    const site = sh("echo .venv/lib/*/site-packages");
    putFiles(dir, {
      [`${site}/core.pth`]: `${dir}/src\n${dir}-2/src\n`,
      ".venv/bin/tool": `#!${dir}/.venv/bin/python\nimport core\n`,
    });
    chmodSync(join(dir, ".venv/bin/tool"), 0o755);
    const worktree = openJobBranch({ ...options, folder: `${options.folder} $& é` }).worktree("a");
    await worktree.ensure({ copy: [] });
    putFiles(worktree.dir, { "src/core.py": "print('new')\n" });

    expect([sh(".venv/bin/tool", worktree.dir), sh(".venv/bin/tool")]).toEqual(["new", "old"]);
    expect(textOf(worktree.dir, `${site}/core.pth`)).toBe(`${worktree.dir}/src\n${dir}-2/src\n`);
  },
);

test("a path that reaches the checkout through a link is pointed at the worktree too", async () => {
  const { top, dir, start } = await freshJob({ ".gitignore": ".venv\n", "src/a.py": "" });
  const alias = join(top, "alias");
  symlinkSync(dir, alias);
  putFiles(dir, { ".venv/pyvenv.cfg": "", ".venv/a.pth": `${alias}/src\n${alias}-2\n` });
  symlinkSync(join(alias, "src"), join(dir, ".venv/link"));
  const own = (await start("a")).dir;

  expect(textOf(own, ".venv/a.pth")).toBe(`${own}/src\n${alias}-2\n`);
  expect(realpathSync(join(own, ".venv/link"))).toBe(join(own, "src"));
});

test("variables follow the copy, and an editable install elsewhere is outranked", () => {
  const { top, dir } = freshProject({ ".venv/bin/python": "", "flat/a.py": "" });
  const to = join(top, "copy");
  putFiles(to, { ".venv/pyvenv.cfg": "" });
  putFiles(join(top, "conda/lib/python3.12/site-packages"), {
    "a.pth": `import os\r\n${dir}/src\r\n/opt/other\r\n`,
    "__editable___b_finder.py": `MAPPING: dict[str, str] = {'b': '${dir}/b', 'c.d': '${dir}/lib/c/d'}\n`,
  });
  const env = { PATH: `${dir}/.venv/bin:/none`, VIRTUAL_ENV: `${dir}/.venv`, CONDA_PREFIX: join(top, "conda") };
  expect(relocateVariables({ ...env, PYTHONPATH: `${dir}/flat:relative`, NODE_PATH: "/x" }, { from: dir, to })).toEqual(
    {
      PATH: `${to}/.venv/bin:${env.PATH}`,
      VIRTUAL_ENV: `${to}/.venv`,
      PYTHONPATH: `${to}/flat:relative:${to}:${to}/lib:${to}/src`,
    },
  );
});

test("Yarn's map finds its cache from the copy", () => {
  const { top, dir } = freshProject();
  const to = join(top, "deep/copy");
  const map = (...paths: string[]) => paths.map((path) => `"packageLocation": "${path}",\\`).join("\n");
  const inside = [
    "./",
    "./pkg/a/",
    "./.yarn/__virtual__/a-virtual-1/1/pkg/a/",
    "./.yarn/__virtual__/b-1/0/cache/b.zip/",
  ];
  putFiles(to, { ".pnp.cjs": map(...inside, "../cache/c.zip/", "./.yarn/__virtual__/d-1/2/cache/d.zip/") });
  relocatePackageMap(join(dir, ".pnp.cjs"), join(to, ".pnp.cjs"), [{ from: dir, to }]);
  expect(textOf(to, ".pnp.cjs")).toBe(map(...inside, "../../cache/c.zip/", "./.yarn/__virtual__/d-1/3/cache/d.zip/"));
});

test("submodules are there at their commits, and one that was never fetched is named", async () => {
  const [inner, outer] = [freshProject({ deep: "1" }, { git: true }), freshProject({ file: "1" }, { git: true })];
  const add = (to: typeof inner, from: typeof inner, path: string) => {
    to.git("-c", "protocol.file.allow=always", "submodule", "add", from.dir, path);
    to.git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive");
    to.git("commit", "-m", "Add a submodule");
  };
  const project = freshProject({}, { git: true });
  add(outer, inner, "inner");
  for (const path of ["lib", "unfetched"]) add(project, outer, path);
  project.git("submodule", "deinit", "unfetched");
  putFiles(project.dir, { "lib/file": "uncommitted" });
  const job = openJobBranch({ ...project, branch: "muster/j", folder: join(project.home, "w") });
  await job.create(project.git("rev-parse", "HEAD"));
  const worktree = job.worktree("a");
  await worktree.ensure({ copy: [] });

  expect(["lib/file", "lib/inner/deep"].map((path) => textOf(worktree.dir, path))).toEqual(["1", "1"]);
  expect((await worktree.readiness({})).problems).toEqual([expect.stringContaining("submodule unfetched is empty")]);
  expect([await worktree.changes(), project.git("-C", worktree.dir, "status", "--short")]).toEqual([[], ""]);
  expect([await job.cleanUp(), project.git("status", "--short")]).toEqual([[], "m lib"]);
});

test.runIf(hasProgram("git-lfs"))("LFS files are there, and those that were never fetched are named", async () => {
  const project = freshProject({}, { git: true });
  const { dir, git, env } = project;
  git("lfs", "install");
  git("lfs", "track", "*.bin");
  putFiles(dir, { "a.bin": "large", "b.bin": "unfetched" });
  git("add", "-A");
  git("commit", "-m", "Add large files");
  const id = /sha256:(..)/.exec(git("show", "HEAD:b.bin"))?.[1] ?? "";
  rmSync(join(dir, ".git/lfs/objects", id), { recursive: true });
  const job = openJobBranch({ ...project, branch: "muster/j", folder: join(project.home, "w") });
  await job.create(git("rev-parse", "HEAD"));
  const worktree = job.worktree("a");
  await worktree.ensure({ copy: [] });

  expect([textOf(worktree.dir, "a.bin"), await worktree.changes()]).toEqual(["large", []]);
  expect((await worktree.readiness(env)).problems).toEqual([expect.stringMatching(/only pointers.*: b\.bin\.$/)]);
  putFiles(worktree.dir, { "a.bin": "larger" });
  expect(git("show", `${await worktree.save()}:a.bin`)).toContain("size 6");
  expect(git("status", "--short")).toBe("");
});

describe("a lock file that changes", () => {
  const files = { ".gitignore": "node_modules\n", "package-lock.json": "1", "fixtures/yarn.lock": "1" };

  test("is installed in a worktree that takes it in, and in one that starts later", async () => {
    const { job, dir, env, start, merge } = await freshJob(files);
    putFiles(dir, { "node_modules/a": "" });
    const [a, b] = [await start("a", { "package-lock.json": "2", "fixtures/yarn.lock": "2" }), await start("b")];
    const asked: string[] = [];
    const preparation = {
      copy: [],
      async install(command: string, folder: string) {
        asked.push(`${folder}: ${command.split(" --")[0]}`);
        return "It failed.";
      },
    };
    await merge(a);
    expect(await a.update(preparation)).toEqual([]);
    await b.sync();
    const problem = expect.stringMatching(/^package-lock.json has changed.* It failed\.$/);
    expect([await b.update(preparation), await b.update(preparation)]).toEqual([[problem], []]);
    const c = job.worktree("c");
    await c.ensure(preparation);
    expect((await c.readiness(env)).problems).toEqual([problem]);
    expect(asked).toEqual([`${b.dir}: npm install`, `${c.dir}: npm install`]);
  });

  test("runs the setup again, whose output is still nobody's work", async () => {
    const { job, dir, start, merge } = await freshJob(files);
    putFiles(dir, { "node_modules/a": "" });
    const run = async (at: string) => putFiles(at, { made: textOf(at, "package-lock.json") ?? "" });
    const [preparation, b] = [{ copy: [], setup: { command: "", run } }, job.worktree("b")];
    await b.ensure(preparation);
    await merge(await start("a", { "package-lock.json": "2" }));
    await b.sync();
    await b.update(preparation);
    expect([textOf(b.dir, "made"), textOf(b.dir, "node_modules/a"), await b.changes()]).toEqual(["2", null, []]);
  });
});
