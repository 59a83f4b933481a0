import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { discard } from "../../src/workspace/sandbox/carry.js";
import { cliProject } from "../support/cli.js";
import { putFiles } from "../support/folders.js";
import { assign } from "../support/jobs.js";
import { bash, call, complete, type Script } from "../support/model.js";
import { available } from "../support/needs.js";
import { PROJECTS, type Project } from "./projects.js";

/** A machine behind a proxy of its own needs these to download anything. */
const CERTIFICATES = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT"];
const PASSED = "The tests passed";
const done = complete("Done.");

const folderOf = (program: string) => process.env.PATH?.split(":").find((folder) => existsSync(join(folder, program)));

/** Somebody who has installed the project and has run its test. */
function owner(project: Project) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "muster-test-")));
  const [dir, home] = [join(top, "project"), join(top, "home")];
  const tools = project.tool ? [join(process.env.TEST_TOOLS ?? "", project.tool, "bin")] : [];
  const programs = [...tools, dirname(process.execPath), ...project.programs.map(folderOf), "/usr/bin", "/bin"];
  // Pip's users activate their environment. Those of uv do not.
  const venv = project.test === "pytest" ? join(dir, ".venv") : undefined;
  const env = {
    ...Object.fromEntries(CERTIFICATES.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []))),
    ...(venv && { VIRTUAL_ENV: venv }),
    PATH: [...(venv ? [join(venv, "bin")] : []), ...programs].join(":"),
    HOME: home,
    LANG: "C.UTF-8",
    RUSTUP_HOME: join(homedir(), ".rustup"),
    // For root, Yarn 1 would use a folder of the system's.
    XDG_CACHE_HOME: join(home, ".cache"),
    // Java does not read HOME.
    MAVEN_OPTS: `-Duser.home=${home}`,
  };
  const attempt = (command: string) => spawnSync("bash", ["-c", command], { cwd: dir, env, encoding: "utf8" });
  function run(command: string) {
    const { status, stdout, stderr } = attempt(command);
    expect(status, `${command}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }
  function digest(path: string) {
    // Python and pnpm write these whenever they run.
    const files = `-type f ! -name '*.pyc' ! -path '*/.pnpm-task-run-state*'`;
    const listing = run(`find ${path} ${files} -exec cksum {} + -o -type l -printf '%p %l\n' | sort`);
    expect(listing, path).not.toBe("");
    return listing;
  }
  return {
    top,
    dir,
    env,
    run,
    install() {
      putFiles(home, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
      putFiles(dir, project.files);
      run(`git init -q && ${project.setup}`);
      expect(attempt(project.test).status, "The test must fail on the old code.").not.toBe(0);
      run("git add -A && git commit -qm Start");
    },
    /** Back to the old code, and to no build output. */
    reset: () =>
      run("git checkout -q . && git clean -qfdx -e node_modules -e .venv -e '*.egg-info' -e .yarn -e '.pnp.*'"),
    installed: () => project.installed.map(digest),
    caches: () => project.caches.map((path) => digest(join(home, path))),
  };
}

describe.each(Object.entries(PROJECTS))("%s", (_, project) => {
  if (!project.programs.every((name) => available(name, Boolean(folderOf(name))))) return test.skip("is missing");
  let person: ReturnType<typeof owner>;
  beforeAll(() => {
    person = owner(project);
    person.install();
  });
  afterAll(() => discard(person.top));

  const change = bash(`sed -i s/old/new/ ${project.source}`);
  const verify = bash(`${project.test} && echo ${PASSED}`);
  // An agent's check has no network either.
  const task = (name: string, roots: string[], checks = [project.test]) =>
    call("task", assign(name, { roots, checks }));

  async function job(script: Script, isolation: string) {
    person.reset();
    const before = person.caches();
    const muster = await cliProject(script, { settings: { sandbox: "required" } });
    Object.assign(muster.env, person.env);
    const { ended } = muster.start("run", "Do it.", "--dir", person.dir, "--isolation", isolation, "--approve", "all");
    const { code, stdout, stderr } = await ended;
    const results = (member: string) => muster.model.of(member).map((request) => request.results);
    const members = Object.keys(script).flatMap(results);
    expect(code, [stdout, stderr, ...members].join("\n")).toBe(0);
    expect(stdout + stderr + members).not.toMatch(/In a worktree:|\[sandbox\]/);
    expect(person.caches()).toEqual(before);
    return results;
  }

  test.each([
    ["the whole folder", ".", "shared"],
    ["narrow roots", dirname(project.source), "shared"],
    ["a worktree", dirname(project.source), "worktree"],
  ])("a member tests its own change: %s", async (_, root, isolation) => {
    const before = person.installed();
    const results = await job({ lead: [task("m", [root]), done], m: [change, verify, done] }, isolation);
    expect(results("m")).toEqual(["", expect.anything(), expect.stringContaining(PASSED)]);
    expect(person.installed()).toEqual(before);
    expect(person.run(`grep -c old ${project.source}; true`)).toBe(isolation === "worktree" ? "1\n" : "0\n");
  });

  test.runIf(project.caches.length > 0)("a worktree's member cannot alter the person's downloads", async () => {
    const before = person.installed();
    const places = [...project.caches.map((path) => `~/${path}`), ...project.installed];
    const spoil = bash(`find ${places.join(" ")} -type f -exec chmod u+w {} + -exec truncate -s 0 {} +; echo Spoilt`);
    const script = { lead: [task("m", ["."]), done], m: [spoil, call("fail", { reason: "Enough." })] };
    expect((await job(script, "worktree"))("m")[1]).toContain("Spoilt");
    expect(person.installed()).toEqual(before);
  });

  test.runIf(project.addition)("a dependency that one task adds reaches the next worktree and the lead's", async () => {
    const { add = "", use = "" } = project.addition ?? {};
    const uses = bash(`${use} && echo ${PASSED}`);
    const script = {
      lead: [task("first", ["."], [use]), task("second", ["."]), uses, done],
      first: [bash(add, { network: true }), done],
      second: [uses, change, done],
    };
    const before = person.installed();
    const results = await job(script, "worktree");
    expect([results("second")[1], results("lead")[3]]).toEqual(Array(2).fill(expect.stringContaining(PASSED)));
    expect(person.installed()).toEqual(before);
  });

  test.runIf(project.reinstall).each(["worktree", "shared"])("it installs with no network: %s", async (isolation) => {
    const install = bash(`${project.reinstall} && echo Installed it`);
    const results = await job({ lead: [task("m", ["."]), done], m: [install, change, verify, done] }, isolation);
    expect(results("m")[1]).toContain("Installed it");
    expect(results("m")[3]).toContain(PASSED);
    // What it has installed works for the person too.
    if (isolation === "shared") person.run(project.test);
  });
});
