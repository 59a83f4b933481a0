import { describe, expect, test } from "vitest";
import { cliProject } from "../support/cli.js";
import { FORGES } from "../support/forges/both.js";
import type { TestForge } from "../support/forges/driver.js";
import { startGitHub } from "../support/forges/github.js";
import { eventually, proxied, turn } from "../support/forges/project.js";
import { forgeServer } from "../support/forges/serving.js";
import { times } from "../support/jobs.js";
import type { Script } from "../support/model.js";

/** Replies by the history's length, so that a request which is made again gets the same reply. */
const lead = [...turn("a.txt", "one\n"), ...turn("a.txt", "two\n"), ...turn("a.txt", "three\n")];
const RUN = ["run", "Reach the goal.", "--check", "true", "--approve", "all"];

async function setUp(forge: TestForge, script: Script = { lead }) {
  const seen = await proxied(forge);
  const p = await cliProject(script, { git: true, settings: { forges: seen.forges } });
  await forge.adopt(p.dir, seen.proxy.cloneUrl);
  Object.assign(p.env, forge.env);
  return { ...p, ...seen };
}

describe.each(FORGES)("on %s", (_name, start) => {
  test("killed before and after each push, opening, edit and answer, and in a round, it does each once", async () => {
    const forge = await start();
    let running: ReturnType<typeof p.start>;
    const kills: string[] = [];
    async function killOnce(step: string) {
      if (kills.includes(step)) return undefined;
      kills.push(step);
      const { child, ended } = running;
      child.kill("SIGKILL");
      await ended;
      // Someone pushes while Muster is down.
      const [pull] = await forge.pulls();
      if (pull) await forge.commit("reviewer", pull.branch, { [`${kills.length}.txt`]: "x\n" }, { message: "Theirs" });
      theirs += pull ? 1 : 0;
      running = p.start("resume");
      return "drop" as const;
    }
    let theirs = 0;
    const p = await setUp(forge, {
      lead: async ({ step }) => (step === 2 && (await killOnce("in a turn")) ? "" : lead[step]),
    });
    let round = 0;
    const isEffect = ({ method, path }) => method !== "GET" && path !== "git-upload-pack";
    p.proxy.hooks.before = (call) => (isEffect(call) ? killOnce(`${round}: before ${call.path}`) : undefined);
    p.proxy.hooks.after = (call) => (isEffect(call) ? killOnce(`${round}: after ${call.path}`) : undefined);
    running = p.start(...RUN, "--watch");

    await eventually(async () => kills.length === 4 && (await p.status()).publishing?.state === "watching");
    round = 1;
    await forge.comment("reviewer", 1, "FIRST-NOTE");
    await eventually(() => kills.includes("1: after issues/1/comments"));
    await forge.comment("reviewer", 1, "SECOND-NOTE");
    await p.answers(2);
    await p.looked();
    const { branch } = await p.pull();
    const log = (await forge.git("log", "--format=%an", `main..${branch}`)).split("\n");
    await forge.merge(1);

    expect((await running.ended).code).toBe(0);
    const around = (round: number, path: string) => [`${round}: before ${path}`, `${round}: after ${path}`];
    expect(kills).toEqual([
      ...["git-receive-pack", "pulls"].flatMap((path) => around(0, path)),
      "in a turn",
      ...["git-receive-pack", "pulls/1", "issues/1/comments"].flatMap((path) => around(1, path)),
    ]);
    expect(await forge.pulls()).toHaveLength(1);
    expect(await p.answers(2)).toEqual([/says two/, /says three/].map((text) => expect.stringMatching(text)));
    expect(["Test", "reviewer"].map((name) => log.filter((each) => each === name).length)).toEqual([3, theirs]);
    expect(await forge.file("main", "a.txt")).toBe("three\n");
    const last = p.model.requests.at(-1)?.text;
    expect([times(last, "FIRST-NOTE"), times(last, "SECOND-NOTE"), p.model.requests.length]).toEqual([1, 1, 7]);
  });
});

test("two processes that watch one pull request answer once, Ctrl-C leaves it to the other, and closing ends with 1", async () => {
  const forge = await startGitHub();
  const p = await setUp(forge);
  const opened = await p.exits(0, ...RUN, "--pr");
  expect(opened.stdout).toMatch(/Pull request #1 is open: http/);
  const [first, second] = [p.start("pr", "--watch"), p.start("pr", "--watch")];
  await p.looked();
  await forge.comment("reviewer", 1, "Change it.");
  await p.answers(1);
  await p.looked();
  first.child.kill("SIGINT");
  expect(await first.ended).toMatchObject({ code: 130, stdout: expect.stringContaining("Nothing is lost") });
  await forge.close(1);

  expect(await second.ended).toMatchObject({ code: 1, stdout: expect.stringContaining("#1 was closed") });
  expect([(await p.answers(1)).length, p.model.requests.length]).toEqual([1, 4]);
});

test("a push that is refused ends with 3, and says how to go on", async () => {
  const p = await setUp(await startGitHub());
  p.proxy.hooks.before = ({ path }) => (path === "git-receive-pack" ? { status: 403 } : undefined);
  expect((await p.exits(3, ...RUN, "--pr")).stdout).toMatch(/No pull request has been opened:.*403.*muster pr \w+ /s);
  p.proxy.hooks.before = undefined;
  await p.exits(0, "pr");
  expect((await p.status()).pullRequest?.number).toBe(1);
});

test("a watch that someone else ends exits with 1, and a pick goes on to the pull request", async () => {
  const p = await setUp(await startGitHub(), { "attempt-1": turn("a.txt", "1\n"), "attempt-2": turn("a.txt", "2\n") });
  await p.exits(3, "run", "Reach the goal.", "--check", "true", "--attempts", "2", "--pick", "ask", "--pr");
  p.proxy.hooks.before = ({ path }) => (path === "git-receive-pack" ? { status: 403 } : undefined);
  expect((await p.exits(3, "pick", "1")).stdout).toMatch(/No pull request has been opened/);

  p.proxy.hooks.before = undefined;
  const watcher = p.start("pr", "--watch");
  await p.looked();
  expect((await p.exits(0, "pr")).stdout).toMatch(/no longer watched/);
  expect((await watcher.ended).code).toBe(1);
});

test("through a server, the command ends once the pull request is open, and the server goes on watching", async () => {
  const p = await forgeServer(await startGitHub(), { lead: turn("a.txt", "two\n") });
  Object.assign(p.env, { MUSTER_SERVER: p.api.server.url, MUSTER_TOKEN: await p.api.server.token() });
  expect((await p.exits(0, "run", "Reach the goal.", "--pr", "--json")).stdout).toContain('"action":"opened"');
  expect((await p.exits(0, "pr")).stdout).toMatch(/#1 is open.*It is watched/s);
});
