import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseSuite } from "../src/eval/suite.js";
import { cliProject, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { commit, TEST, withHistory } from "./support/history.js";

const files = { "test/old.sh": "true\n" };
const OUT = ["--out", "../mined.yaml"];

test("only a commit whose tests fail before it and pass after it, every time, becomes a case", async () => {
  const m = await cliProject({}, { git: true, files: { ...files, "test/gone.sh": "test ! -f a.sh\n" } });
  const base = m.git("rev-parse", "HEAD");
  m.git("rm", "-q", "test/gone.sh");
  const trailers = "Muster-Job: b2rs3zzy3zd7\nSigned-off-by: Test <test@example.com>";
  const solution = commit(m, `Add a: "it"\n\nWhy.\n\n${trailers}`, {
    "a.sh": "",
    "test/a.sh": "test -f a.sh\n",
  });
  commit(m, "Only code", { "b.sh": "" });
  commit(m, "Only words", { "README.md": "x", "test/words.sh": "test -f README.md\n" });
  commit(m, "Tidy", { "b.sh": "# b", "test/b.sh": "true\n" });
  commit(m, "Flaky", { "c.sh": "", "test/c.sh": "test -f c.sh && mkdir /tmp/once\n" });
  commit(m, "Broken", { "d.sh": "", "test/c.sh": "false\n" });
  commit(m, "Mend the test", { "test/c.sh": "true\n" });

  const { stdout } = await m.exits(0, "eval", "mine", "--test", TEST, ...OUT);
  expect(stdout).toMatch(
    /Broken: the tests fail with.*\n.*Flaky: the tests are flaky\n.*Tidy: the tests pass without.*\n✓.*\n.*has 1 case/,
  );
  expect(parseSuite(m.read("../mined.yaml"), "").cases).toEqual([
    { name: "add-a-it", base, solution, goal: 'Add a: "it"\n\nWhy.', test: TEST, tests: ["test/a.sh", "test/gone.sh"] },
  ]);
  expect([m.git("status", "--porcelain"), readdirSync(join(m.home, "evals/scratch"))]).toEqual(["", []]);
});

test("mining again keeps the goals that a person has improved, and adds to them", async () => {
  const m = await cliProject({}, { git: true, files });
  withHistory(m, ["a", "b"]);
  await m.exits(0, "eval", "mine", "--test", TEST, "--limit", "1", ...OUT);
  const edited = m.read("../mined.yaml").replace("Print b.", "My words. # Mine.");
  putFiles(m.top, { "mined.yaml": edited });

  expect(await m.json("eval", "mine", "--test", TEST, ...OUT)).toMatchObject({ cases: 2, added: 1, tried: 1 });
  expect(m.read("../mined.yaml").startsWith(edited)).toBe(true);
});

test("a fix that was made twice is one case", async () => {
  const m = await cliProject({}, { git: true, files });
  withHistory(m, ["a"]);
  m.git("revert", "--no-edit", "HEAD");
  withHistory(m, ["a"]);
  expect(await m.json("eval", "mine", "--test", TEST, ...OUT)).toMatchObject({ cases: 1, tried: 1 });
});

test("what cannot give a suite is refused with its cause, and writes none", async () => {
  const mine = async (project: typeof m, ...flags: string[]) =>
    (await project.exits(2, "eval", "mine", ...OUT, "--test", ...flags)).stderr;
  const m = await cliProject({}, { git: true, files });
  expect(await mine(await cliProject(), TEST)).toContain("is in no repository");
  expect(await mine(m, TEST)).toContain("No commit among the newest 1000 changes both code and tests");
  withHistory(m, ["a"]);
  expect(await mine(m, "true")).toContain("for 1, the tests pass without the solution");
  expect(await mine(m, "no-such-runner")).toMatch(/cannot be run.*\n.*no-such-runner: command not found/);
  expect(await mine(m, "sleep 600", "--timeout", "300ms")).toContain("did not end at the newest commit");
  expect(existsSync(join(m.top, "mined.yaml"))).toBe(false);

  putFiles(m.top, { "mined.yaml": "My notes." });
  expect(await mine(m, TEST)).toContain("mined.yaml");
  expect(m.read("../mined.yaml")).toBe("My notes.");
});

test("the test command that a kill left running is ended by the next start", async () => {
  const m = await cliProject({}, { git: true, files, settings: { sandbox: "off" } });
  withHistory(m, ["a"]);
  const killed = m.start("eval", "mine", "--test", `echo $$ > ${m.top}/pid; exec sleep 600`, ...OUT);
  const pid = await until(() => (/^\d+(?=\n)/.exec(m.read("../pid")) as RegExpExecArray)[0]);
  killed.child.kill("SIGKILL");
  await killed.ended;
  const isAlive = () => existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  expect(isAlive()).toBe(true);

  await m.exits(0, "eval", "mine", "--test", TEST, ...OUT);
  expect([isAlive(), readdirSync(join(m.home, "evals/scratch"))]).toEqual([false, []]);
});
