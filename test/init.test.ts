import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliProject } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { complete, write } from "./support/model.js";

const MAKEFILE = "test:\n\ttrue\nlint:\n\t@echo LINT-SAYS-NO; false\ntypecheck:\n\ttidy --write .\n";
const WRITTEN = "# These must pass before a change is accepted.\nchecks:\n  - make test\n";
const lead = ({ step }: { step: number }) => [write("a"), complete("Done.")][step];

test("init writes what passes, says why not the rest, and the next job is checked with no more ado", async () => {
  const { exits, read, status } = await cliProject({ lead }, { files: { Makefile: MAKEFILE }, git: true });
  const { stdout } = await exits(0, "init");
  expect(stdout).toMatch(/make lint: it failed with exit code 2\n +LINT-SAYS-NO/);
  expect(stdout).toContain("make typecheck: it rewrites files");
  expect(read("muster.yaml")).toBe(WRITTEN);

  expect((await exits(0, "run", "Add a.")).stdout).not.toContain("will not be checked");
  expect((await status()).checked).toBe(true);
  expect((await exits(0, "init")).stdout).toContain("has checks already");
  expect(read("muster.yaml")).toBe(WRITTEN);
});

test("init falls back to the unit tests", async () => {
  const manifest = JSON.stringify({ scripts: { test: "node -e 'throw 1'", "test-unit": "node -e 0" } });
  const { exits, read } = await cliProject({}, { files: { "package.json": manifest } });
  await exits(0, "init");
  expect(read("muster.yaml")).toBe(WRITTEN.replace("make test", "npm run test-unit"));
});

test("init adds to a person's file, keeps the trust that was given, and gives no more", async () => {
  const trusted = '\uFEFF# Mine\r\npermissions: { allow: ["Bash(ls)"] } # too\r\n';
  const { exits, read, dir } = await cliProject({}, { files: { Makefile: MAKEFILE, "muster.yaml": trusted } });
  await exits(0, "trust");
  const own = `${trusted}hooks: { TaskCompleted: [./unseen.sh] }`;
  putFiles(dir, { "muster.yaml": own });

  const { stdout } = await exits(0, "init");
  expect(read("muster.yaml")).toBe(`${own}\r\n\r\n${WRITTEN.replaceAll("\n", "\r\n")}`);
  expect(stdout.split("still need `muster trust`:\n")[1]).toBe('  muster.yaml: hooks.TaskCompleted: "./unseen.sh"\n');
});

test.each([
  ['{"concurrency": 2}', 1, "checks:\n  - make test"],
  ["chekcs: []", 2, "chekcs"],
])("init leaves %s as it is", async (text, code, said) => {
  const { exits, read } = await cliProject({}, { files: { Makefile: MAKEFILE, "muster.yaml": text } });
  const { stdout, stderr } = await exits(code, "init");
  expect(stdout + stderr).toContain(said);
  expect(read("muster.yaml")).toBe(text);
});

test.each<[Record<string, string>, string]>([
  [{}, "No test, lint or type command was found"],
  [{ Makefile: "lint:\n\tsh tidy.sh\n", "tidy.sh": "echo tidy > a", a: "" }, "make lint: it changed a"],
])("with %j, init writes nothing", async (files, said) => {
  const { exits, dir } = await cliProject({}, { files });
  expect((await exits(1, "init")).stdout).toContain(said);
  expect(existsSync(join(dir, "muster.yaml"))).toBe(false);
});

test("a CMake project's build folder is hidden from git", async () => {
  const files = { "CMakeLists.txt": "project(a NONE)\nenable_testing()\nadd_test(NAME a COMMAND true)\n" };
  const { exits, git, dir, env } = await cliProject({}, { files, git: true });
  const tools = join(dir, "..", "home", "bin");
  for (const name of ["cmake", "ctest"]) putFiles(tools, { [name]: "#!/bin/sh\ntouch build/check/made\n" });
  for (const name of ["cmake", "ctest"]) chmodSync(join(tools, name), 0o755);
  env.PATH = `${tools}:${env.PATH}`;
  await exits(0, "init");
  expect(git("status", "--porcelain")).toBe("?? muster.yaml");
});

test("a job with no check says so and names init's choice, unless it only reads", async () => {
  const { exits } = await cliProject({ lead: () => complete("Done.") }, { files: { Makefile: MAKEFILE } });
  const notice = "will not be checked. `muster init` would try `make test`, `make lint`.";
  expect((await exits(0, "run", "Look.")).stdout).toContain(notice);
  expect((await exits(0, "run", "Look.", "--read-only")).stdout).not.toContain("will not be checked");
  expect((await exits(0, "run", "Look.", "--check", "true")).stdout).not.toContain("will not be checked");
});
