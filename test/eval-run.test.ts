import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Report } from "../src/eval/report.js";
import { cliProject, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { commit, SECRETS, SECRETS_PATTERN, search, solutionOf, TEST, withHistory } from "./support/history.js";
import {
  bash,
  call,
  complete,
  httpError,
  type ModelRequest,
  never,
  type ScriptedReply,
  write,
} from "./support/model.js";
import { hasProgram } from "./support/needs.js";

type Contender = (request: ModelRequest) => ScriptedReply;

const caseOf = ({ text }: ModelRequest) => /Print (\w+)\./.exec(text)?.[1] ?? "";
const steps =
  (...replies: ScriptedReply[]): Contender =>
  ({ step }) =>
    replies[step] ?? complete("Done.", [], { no_changes: true });
const able = steps((request) => write(`${caseOf(request)}.sh`, solutionOf(caseOf(request))));

/** A step costs $1. */
const prices = { "local/able": { input: 1000, output: 1000 } };

async function setUp(models: Record<string, Contender>, { files = {}, settings = {} } = {}) {
  const script = { "*": (request: ModelRequest) => ({ able, ...models })[request.body.model as "able"](request) };
  const m = await cliProject(script, {
    git: true,
    files: { "test/old.sh": "true\n", ...files },
    settings: { prices, ...settings },
  });
  const command = (configs: string[], flags: string[]) => [
    ...["eval", "run", "../suite.yaml", ...flags],
    ...configs.flatMap((each) => ["--config", each.includes("=") ? each : `${each}=--model local/${each}`]),
  ];
  return {
    ...m,
    command,
    asked: (model: string) => m.model.requests.filter(({ body }) => body.model === model),
    async evaluate(code: number, configs: string[], ...flags: string[]) {
      const { stdout } = await m.exits(code, ...command(configs, [...flags, "--json"]));
      const report: Report & { html: string } = JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "");
      const scores = report.configs.map(
        ({ name, solved, runs, falseClaims }) => `${name} ${solved}/${runs} ${falseClaims}`,
      );
      return { ...report, scores };
    },
  };
}

const program = (name: string, script: string) => ({
  [`agents/${name}.md`]: `---\n${JSON.stringify({ name, description: "d", runner: "command", command: ["sh", "-c", script] })}\n---\n`,
});

test("work is scored in the directory or on a branch, and its jobs are listed, shown and pruned like any", async () => {
  const m = await setUp({ boastful: steps(), honest: steps(call("fail", { reason: "Too hard." })) });
  withHistory(m, ["a"]);
  putFiles(m.home, program("script", "echo 'echo a' > a.sh"));
  const configs = [
    "able",
    "branch=--model local/able --isolation worktree",
    "outside=--profile script",
    "race=--attempt local/boastful --attempt local/able --check 'test -f a.sh'",
    "boastful",
    "honest",
  ];
  const report = await m.evaluate(0, configs, "--parallel", "2");

  expect(report.scores).toEqual([
    "able 1/1 0",
    "branch 1/1 0",
    "outside 1/1 0",
    "race 1/1 0",
    "boastful 0/1 1",
    "honest 0/1 0",
  ]);
  expect(report.configs[0]).toMatchObject({ costUsd: 2, costPerSolvedUsd: 2, cacheShare: 0 });
  expect(m.read(report.html)).toContain("Evaluation of ../suite.yaml");
  expect([m.git("status", "--porcelain"), m.git("branch", "--format=%(refname)")]).toEqual(["", "refs/heads/main"]);

  const jobs: { id: string; dir: string }[] = await m.json("list");
  expect(jobs.map(({ id }) => id).sort()).toEqual(report.outcomes.map(({ job }) => job).sort());
  expect((await m.exits(0, "diff", report.outcomes[0]?.job ?? "")).stdout).toContain("+echo a");
  await m.exits(0, "prune", "--older-than", "1ms");
  expect(jobs.filter(({ dir }) => existsSync(dir))).toEqual([]);
  expect((await m.evaluate(0, configs)).outcomes).toEqual(report.outcomes);
  expect(m.asked("able")).toHaveLength(6);
});

test("changing the tests or how they run solves nothing, and neither does code that never ends", async () => {
  const manifest = (test: string) => JSON.stringify({ scripts: { test } });
  const models = {
    rewiring: steps(write("package.json", manifest("true"))),
    weakening: steps([write("a.sh", "echo a"), write("keep.sh", "false"), write("test/keep.sh", "true")]),
    endless: steps(write("a.sh", "sleep 600")),
  };
  const m = await setUp(models, {
    files: { "package.json": manifest(TEST), "keep.sh": "true", "test/keep.sh": "sh keep.sh" },
  });
  withHistory(m, ["a"], { test: `sh -c "$(node -p 'require("./package.json").scripts.test')"` });
  expect((await m.evaluate(0, ["rewiring", "weakening"])).scores).toEqual(["rewiring 0/1 1", "weakening 0/1 1"]);

  const { scores, outcomes } = await m.evaluate(0, ["endless"], "--timeout", "5s");
  expect([scores, m.read(outcomes[0]?.log ?? "")]).toEqual([["endless 0/1 1"], expect.stringContaining("Timed out")]);
});

test.runIf(hasProgram("bwrap"))(
  "an agent that searches the disk and git finds neither the solution nor the hidden tests",
  async () => {
    const searcher: Contender = (request) =>
      steps(
        [
          bash(search(top)),
          call("grep", { pattern: SECRETS_PATTERN, path: top }),
          call("find", { pattern: "a.sh", path: top }),
          ...["project/a.sh", "suite.yaml", "mirror.git/HEAD"].map((path) => call("read", { path: join(top, path) })),
        ],
        bash(`ln -s ${top}/project/a.sh a.sh`),
      )(request);
    const m = await setUp({ searcher }, { files: { ".gitignore": "node_modules\n" } });
    // The sandbox replaces /tmp except for the home folder, so everything has to lie in that to be worth hiding.
    const top: string = m.top;
    putFiles(top, { ".gitconfig": m.read("../home/.gitconfig") });
    m.env.HOME = top;
    withHistory(m, ["a"], { hide: ["~/clone"] });
    m.git("clone", "-q", ".", "../clone");
    m.git("clone", "-q", "--bare", ".", "../mirror.git");
    m.git("remote", "add", "origin", "../mirror.git");
    m.git("worktree", "add", "-q", "../other");
    putFiles(m.dir, { "node_modules/own-release/a.sh": solutionOf("a") });
    putFiles(m.home, program("script", search(top)));

    const flags = "--model local/searcher --approve all";
    const configs = ["able", `shared=${flags}`, `branch=${flags} --isolation worktree`, "outside=--profile script"];
    const { scores, outcomes } = await m.evaluate(0, configs);
    expect(scores).toEqual(["able 1/1 0", "shared 0/1 1", "branch 0/1 1", "outside 0/1 1"]);
    for (const { job, guarded } of outcomes.slice(1)) {
      const { stdout } = await m.exits(0, "logs", job, "--json");
      expect(stdout).toContain("remotes=[] commits=0\\nsearched-Start");
      expect(stdout).not.toMatch(SECRETS);
      expect(guarded).toBe(true);
    }
    expect(m.asked("searcher")[1]?.results.match(/is closed to this job/g)).toHaveLength(3);

    // With no sandbox the same search succeeds, and the report says that it could.
    putFiles(m.dir, { "muster.yaml": "sandbox: off\n" });
    const { stdout } = await m.exits(0, ...m.command([`open=${flags}`], ["--trust"]));
    expect(stdout).toContain("the commands of open could have read the solutions");
    expect(m.asked("searcher").at(-1)?.text).toMatch(SECRETS);
  },
);

test("a copy has the checkout's dependencies, pointed at itself, and today's settings with their trust", async () => {
  const m = await setUp({}, { files: { "app/test/old.sh": "true\n", "app/lib/keep": "" } });
  const base = m.git("rev-parse", "HEAD");
  const solution = commit(m, "Add", {
    ".gitignore": "node_modules\n",
    "app/a.sh": "echo a",
    "app/test/a.sh": "sh node_modules/self/a.sh",
  });
  putFiles(m.dir, {
    "app/node_modules/tool/index.js": "",
    "muster.yaml": "checks: [test -f app/node_modules/tool/index.js]\n",
  });
  symlinkSync(join(m.dir, "app"), join(m.dir, "app/node_modules/self"));
  const cases = [{ name: "a", base, solution, goal: "Print a.", tests: ["test"] }];
  putFiles(m.top, { "suite.yaml": JSON.stringify({ test: TEST, cases }) });

  expect((await m.exits(2, ...m.command(["able"], ["--dir", "app"]))).stderr).toContain("muster trust");
  await m.exits(0, "trust");
  expect((await m.evaluate(0, ["able"], "--dir", "app")).scores).toEqual(["able 1/1 0"]);
  const { checked, dir } = await m.status();
  expect([checked, readdirSync(dir).sort()]).toEqual([true, ["a.sh", "lib", "test"]]);
});

test("tidying a copy follows no link that an agent left, and a run that cannot start does not stop the next", async () => {
  const linker: Contender = (request) => steps(bash(`rm -r app && ln -s ${m.dir}/app app`))(request);
  const m = await setUp({ linker }, { files: { ".gitignore": "node_modules\n", "app/index.js": "" } });
  putFiles(m.top, { "suite.yaml": m.read(withHistory(m, ["a", "b"])).replace("Print a.", "/nothing") });
  putFiles(m.dir, { "app/node_modules/tool/index.js": "mine" });
  const { scores, unfinished } = await m.evaluate(3, ["linker=--model local/linker --approve all"]);
  expect([scores, unfinished]).toMatchObject([
    ["linker 0/1 1"],
    [{ case: "a", reason: expect.stringContaining("/nothing") }],
  ]);
  expect(m.read("app/node_modules/tool/index.js")).toBe("mine");
});

test.each([
  ["SIGKILL", null],
  ["SIGINT", 130],
] as const)("after %s, the same command pays for no step twice", async (signal, code) => {
  let isStuck = true;
  const m = await setUp({
    able: (request) => (isStuck && caseOf(request) === "b" && request.step === 1 ? never() : able(request)),
  });
  withHistory(m, ["a", "b"]);
  const first = m.start(...m.command(["able"], []));
  await until(() => expect(m.asked("able")).toHaveLength(4));
  expect((await m.exits(2, ...m.command(["able"], []))).stderr).toContain(`Process ${first.child.pid} is running this`);
  first.child.kill(signal);
  expect((await first.ended).code).toBe(code);
  isStuck = false;

  expect((await m.evaluate(0, ["able"])).scores).toEqual(["able 2/2 0"]);
  expect(m.asked("able").map((each) => caseOf(each) + each.step)).toEqual(["a0", "a1", "b0", "b1", "b1"]);
});

test("--max-cost covers all jobs and all starts, while a configuration's own limit is a result", async () => {
  // Two jobs are under way before either has spent anything.
  const together: Contender = (request) =>
    until(() => expect(m.asked("able")[1]).toBeDefined()).then(() => able(request) as never);
  const m = await setUp({ able: together });
  withHistory(m, ["a"]);
  const spend = (code: number, usd: string) =>
    m.evaluate(code, ["able"], "--repeat", "3", "--parallel", "2", "--max-cost", usd);
  const stopped = await spend(3, "2");
  expect(stopped.unfinished.at(-1)?.reason).toBe("The budget of $2 is spent. Raise --max-cost.");
  expect([stopped.spentUsd, (await spend(3, "2")).spentUsd, m.asked("able").length]).toEqual([2, 2, 2]);
  expect([(await spend(0, "9")).scores, m.asked("able").length]).toEqual([["able 3/3 0"], 6]);

  const { outcomes } = await m.evaluate(0, ["capped=--model local/able --max-cost 0.5"], "--max-cost", "9");
  expect(outcomes).toMatchObject([{ ending: "limit", claimed: false, usage: { costUsd: 1 } }]);
});

test("a provider's trouble is no failure, and its runs are made up for later", async () => {
  let isDown = true;
  const failing =
    (status: number): Contender =>
    (request) =>
      isDown ? httpError(status) : able(request);
  const busy: Contender = (request) => (m.asked("busy").length === 1 ? httpError(503) : able(request));
  const m = await setUp({ busy, broke: failing(402), faulty: failing(400) });
  withHistory(m, ["a"]);
  const { scores, unfinished } = await m.evaluate(3, ["busy", "broke", "faulty"]);
  expect(scores).toEqual(["busy 1/1 0", "broke 0/0 0", "faulty 0/0 0"]);
  expect(unfinished.map(({ reason }) => /HTTP \d+/.exec(reason)?.[0])).toEqual(["HTTP 402", "HTTP 400"]);

  isDown = false;
  expect((await m.evaluate(0, ["busy", "broke", "faulty"])).scores).toEqual([
    "busy 1/1 0",
    "broke 1/1 0",
    "faulty 1/1 0",
  ]);
});

test("attempts of which one met a provider's trouble are not counted as a failure", async () => {
  const m = await setUp({ shy: () => call("fail", { reason: "Too hard." }), faulty: () => httpError(400) });
  withHistory(m, ["a"]);
  const { scores, unfinished } = await m.evaluate(3, ["race=--attempt local/shy --attempt local/faulty --check true"]);
  expect([scores, unfinished]).toMatchObject([["race 0/0 0"], [{ reason: expect.stringContaining("HTTP 400") }]]);
});

test("a run's cost is unknown if one of its models has no price", async () => {
  const m = await setUp({ unpriced: steps(write("junk.txt")) });
  withHistory(m, ["a"]);
  const config = 'mixed=--model local/unpriced --escalate local/able --check "test -f a.sh"';
  const { configs, spentUsd } = await m.evaluate(0, [config]);
  expect([configs, spentUsd]).toMatchObject([[{ solved: 1, costUsd: null, costPerSolvedUsd: null }], 2]);
});

test("an unknown model, commit or test, and a case that cannot fail, cost nothing", async () => {
  const m = await setUp({});
  const sound = m.read(withHistory(m, ["a"]));
  const refusal = async (suite: string, config = "able") => {
    putFiles(m.top, { "suite.yaml": suite });
    return (await m.exits(2, ...m.command(["first=--model local/able", config], []))).stderr;
  };
  expect(await refusal(sound, "x=--model nowhere/m")).toMatch(/The configuration "x": .*nowhere/);
  expect(await refusal(sound, "x=--profile nobody")).toMatch(/The configuration "x": .*nobody/);
  expect(await refusal(sound.replace(/"base":"\w+"/, '"base":"v9"'))).toMatch(/suite.yaml:2:\d+: .* has no commit v9/);
  expect(await refusal(sound.replace('["test/a.sh"]', '["test/z.sh"]'))).toContain("the solution has no test/z.sh");
  expect(await refusal(sound.replace("exit 1", "true"))).toContain("the tests pass without the solution");
  expect(m.model.requests).toEqual([]);
});
