import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Job } from "../src/index.js";
import { MOST_BACKGROUND_COMMANDS } from "../src/kernel/commands/background.js";
import { openHost } from "../src/open.js";
import { jobOf } from "../src/runtime/job.js";
import { musterOf } from "../src/runtime/muster.js";
import { LOG_BYTES } from "../src/workspace/command-log.js";
import { textOf } from "../src/workspace/files.js";
import { cliProject } from "./support/cli.js";
import { assign, eventsOf, read, setUp, subagent, team, until, WAIT, type World } from "./support/jobs.js";
import { bash, call, complete, type ModelRequest, never, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";

const SERVER = `const [port] = process.argv.slice(2);
require("http").createServer((_, out) => out.end(require("fs").readFileSync("page/index.txt")))
  .listen(port, "127.0.0.1", () => console.log("listening"));`;
const files = { "server.js": SERVER, "page/index.txt": "FIRST PAGE", ".gitignore": "*.log\n" };

const background = (command: string, more = {}) => bash(command, { background: true, ...more });
const get = (port: number) =>
  bash(
    `until node -e 'fetch("http://127.0.0.1:${port}").then(async (r) => console.log(await r.text()))' 2>/dev/null; do sleep 0.05; done`,
  );
const logIn = ({ text }: ModelRequest) => /its log: (\S+)/.exec(text)?.[1] ?? "";

let serial = 0;
/** Two processes that run until they are ended, and can be found by their arguments, in a sandbox too. */
function sleepers() {
  const mark = `9999.${process.pid}${String(++serial).padStart(3, "0")}`;
  const count = () =>
    readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && textOf(`/proc/${pid}/cmdline`) === `sleep\0${mark}\0`)
      .length;
  return {
    start: background(`sleep ${mark} & sleep ${mark}; :`),
    count,
    /** Gives a reply once both run. */
    onceUp:
      <Reply>(reply: Reply) =>
      async () => {
        await until(() => count() === 2);
        return reply;
      },
  };
}

async function freePort() {
  const server = createServer();
  await new Promise<void>((done) => server.listen(0, "127.0.0.1", done));
  const { port } = server.address() as AddressInfo;
  await new Promise((done) => server.close(done));
  return port;
}

/** The same job as another Muster on the store has it. */
async function elsewhere(w: World, { id }: Job, use: (job: ReturnType<typeof jobOf>) => Promise<unknown>) {
  const host = await openHost(w.options);
  await use(jobOf(host, id)).finally(() => host.close());
}

const turn = (w: World, job: Job, text: string) =>
  elsewhere(w, job, async (other) => {
    await other.say(text);
    expect((await other.result()).status).toBe("completed");
  });

const isLinux = process.platform === "linux";

describe.runIf(isLinux).each(hasProgram("bwrap") ? ["required", "off"] : ["off"])("with sandbox: %s", (sandbox) => {
  const config = { sandbox };

  test("later commands reach a server, which sees their edits and has a log that needs no approval", async () => {
    const port = await freePort();
    const edit = write("page/index.txt", "SECOND PAGE");
    const helper = [
      call("bash", { command: `node server.js ${port}`, run_in_background: true }),
      get(port),
      edit,
      get(port),
      (request: ModelRequest) => [read(logIn(request)), call("grep", { pattern: "listen", path: logIn(request) })],
      complete("Done.", ["page/index.txt"]),
    ];
    const w = await setUp(
      { lead: [subagent("helper", { roots: ["page"] }), complete("Done.")], helper },
      { files, approve: "none", config: { sandbox, permissions: { allow: ["Bash"] } } },
    );
    const status = await w.run();

    expect(w.request("helper", 1).results).toContain(
      sandbox === "off" ? "and the person's browser reach" : "browser and checks do not",
    );
    expect(w.request("helper", 2).results).toContain("FIRST PAGE");
    expect(w.request("helper", 4).results).toContain("SECOND PAGE");
    expect(w.request("helper", 5).results).toMatch(/1\tlistening[\s\S]*bg-1.log:1:listening/);
    expect(status).toMatchObject({ status: "completed", approvals: [] });
    expect(
      (await eventsOf(await w.muster.job())).filter((event) => /count as yours/.test(JSON.stringify(event))),
    ).toEqual([]);
  });

  test("with the network, the person reaches it", async () => {
    const port = await freePort();
    const w = await setUp(
      { lead: [background(`node server.js ${port}`, { network: true }), "It is up."] },
      { files, config },
    );
    const { background: [running] = [] } = await w.run({ conversation: true });

    await until(() => textOf(running?.log ?? "").includes("listening"));
    expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe("FIRST PAGE");
  });

  test("bash_stop ends its whole group, and no more is said of it", async () => {
    const { start, count, onceUp } = sleepers();
    const stop = call("bash_stop", { name: "bg-1" });
    let left = -1;
    const again = () => {
      left = count();
      return stop;
    };
    const w = await setUp({ lead: [start, onceUp(stop), again, complete("Done.")] }, { config });
    await w.run();

    expect(left).toBe(0);
    expect(w.request("lead", 2).results).toContain("Stopped bg-1.");
    expect(w.request("lead", 3).results).toContain('named "bg-1" is running. None is.');
    expect(w.request("lead", 3).text).not.toContain("Your background command");
  });

  test("its exit is news, with the code and the end of the log", async () => {
    const whenOver = async () => {
      await until(async () => !(await w.status()).background);
      return read();
    };
    const w: World = await setUp(
      { lead: [background("seq 100; echo BROKE >&2; exit 3"), whenOver, complete("Done.")] },
      { config },
    );
    await w.run();

    expect(w.request("lead", 2).text).toMatch(/bg-1 .* exited with code 3\.[^>]*> 82\n[\s\S]*> 100\n> BROKE/);
  });

  test("it ends with its task, before the delegator goes on", async () => {
    const { start, count, onceUp } = sleepers();
    let left = -1;
    const finish = async () => {
      await until(async () => (await w.status()).runs.every((run) => run.member === "lead" || run.endedAt));
      left = count();
      return complete("Done.");
    };
    const w: World = await setUp(
      { lead: [subagent("helper"), finish], helper: [start, onceUp(complete("Seen."))] },
      { config },
    );

    expect((await w.run()).background).toBeUndefined();
    expect([left, w.calls("helper")]).toEqual([0, 2]);
  });

  test("it outlives a wait for a person, and a cancel ends it", async () => {
    const { start, count, onceUp } = sleepers();
    const lead = [start, onceUp(call("ask_user", { question: "Which?" }))];
    const w = await setUp({ lead }, { approve: "ask", config: { sandbox, permissions: { allow: ["Bash"] } } });
    const job = await w.start();

    expect(await job.result()).toMatchObject({
      paused: { kind: "person" },
      background: [{ name: "bg-1", member: "lead" }],
    });
    expect(count()).toBe(2);
    await job.stop();
    expect([count(), w.calls("lead")]).toEqual([0, 2]);
  });

  test("in a conversation it lasts across turns, until the person leaves through any Muster", async () => {
    const { start, count, onceUp } = sleepers();
    const w = await setUp({ lead: [start, onceUp("It is up."), "Still up.", "I see."] }, { config });
    const job = await w.start({ conversation: true });
    await job.result();
    await turn(w, job, "And now?");
    expect(count()).toBe(2);

    await elsewhere(w, job, (other) => other.leave());
    expect([count(), (await job.status()).background, w.calls("lead")]).toEqual([0, undefined, 3]);
    await turn(w, job, "I am back.");
    expect(w.request("lead", 3).news).toContain("was stopped when the person left");
    expect(w.request("lead", 3).news).not.toContain("by a signal");
  });

  test("a turn in another process reaches its ports", async () => {
    const port = await freePort();
    const lead = [background(`node server.js ${port}`), "It is up.", get(port), complete("It answers.")];
    const p = await cliProject({ lead }, { files, settings: config });
    const host = await openHost({ dir: p.dir, home: p.home, env: p.env, approve: "all" });
    try {
      const job = await musterOf(host).start({ goal: "Start it.", conversation: true });
      await job.result();
      await p.exits(0, "continue", "Ask it.", "--approve", "all");
    } finally {
      await host.close();
    }
    expect(p.model.of("lead")[3]?.results).toContain("FIRST PAGE");
  });

  test("closing Muster ends it, and the next turn is told", async () => {
    const { start, count, onceUp } = sleepers();
    const w = await setUp({ lead: [start, onceUp("It is up."), "I see."] }, { config });
    const job = await w.start({ conversation: true });
    await job.result();
    await w.muster.close();

    expect(count()).toBe(0);
    await turn(w, job, "And now?");
    expect(w.request("lead", 2).news).toContain("is gone: the Muster process that ran it was closed");
  });

  test("after kill -9 it is gone before the retry, and the member is told once", async () => {
    const { start, count } = sleepers();
    let left = -1;
    const lead = ({ index }: ModelRequest) => {
      if (index < 2) return index === 0 ? start : never();
      left = count();
      return complete("Done.");
    };
    const p = await cliProject({ lead }, { settings: config });
    const first = p.start("run", "Serve.", "--approve", "all");
    await until(() => count() === 2 && p.model.of("lead").length === 2);
    first.child.kill("SIGKILL");
    await first.ended;
    expect((await p.status()).background).toBeUndefined();
    await p.exits(0, "resume", "--approve", "all");

    expect(left).toBe(0);
    expect(p.model.of("lead")[2]?.text.match(/bg-1 .* is gone: the Muster process that ran it was lost/g)).toHaveLength(
      1,
    );
  });

  test("after kill -9 between turns it ends by itself, and the next turn is told", async () => {
    const { start, count, onceUp } = sleepers();
    const p = await cliProject({ lead: [start, onceUp("It is up."), "I see."] }, { settings: config });
    const library = JSON.stringify(new URL("../dist/index.js", import.meta.url));
    const program = `const muster = await (await import(${library})).openMuster({ approve: "all" });
      await (await muster.start({ goal: "Serve.", conversation: true })).result();
      process.kill(process.pid, "SIGKILL");`;
    const signal = await new Promise((done) =>
      execFile(process.execPath, ["--input-type=module", "-e", program], { cwd: p.dir, env: p.env }, (error) =>
        done(error?.signal),
      ),
    );
    expect(signal).toBe("SIGKILL");

    await until(() => count() === 0);
    await p.exits(0, "continue", "And now?");
    expect(p.model.of("lead")[2]?.news).toContain("that ran it was lost");
  });

  test("what changes between calls is named and kept, and counts as the person's", async () => {
    const command = "until [ -e go.log ]; do sleep 0.05; done; echo REPLACED > notes.txt";
    const lead = [background(command), write("mine.txt"), complete("Done.", ["mine.txt"]), "I see."];
    const w = await setUp({ lead }, { files: { ...files, "notes.txt": "PRECIOUS" }, config });
    const job = await w.start({ conversation: true });
    await job.result();
    writeFileSync(join(w.dir, "go.log"), "");
    await until(async () => !(await job.status()).background);
    // Its exit starts no turn.
    expect([(await job.status()).status, w.calls("lead")]).toEqual(["completed", 3]);

    await turn(w, job, "And now?");
    expect(w.request("lead", 3).news).toContain("exited with code 0");
    const notices = (await eventsOf(job)).flatMap((event) => (event.type === "job.notice" ? event.text : []));
    const folder = /count as yours: notes\.txt\. They are as before in (\S+)/.exec(notices.join("\n"))?.[1] ?? "";
    expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe("PRECIOUS");
    await job.undo();
    expect([w.text("mine.txt"), w.text("notes.txt")]).toEqual([null, "REPLACED\n"]);
  });
});

describe.runIf(isLinux && hasProgram("bwrap"))("limits", () => {
  const config = { sandbox: "required" };

  test("the gate and the sandbox hold it like any command", async () => {
    const wait = async () => {
      await until(async () => !(await w.status()).background);
      return read();
    };
    const helper = [
      [background("touch denied", { network: true }), background("true", { writes: ["page/a"] })],
      background("touch outside"),
      wait,
      complete("Done."),
    ];
    const w: World = await setUp(
      { lead: [subagent("helper", { roots: ["page"] }), complete("Done.")], helper },
      { files, config, approve: "none" },
    );
    await w.run();

    expect(w.request("helper", 1).results).toMatch(/needed approval[\s\S]*cannot have writes/);
    expect(w.request("helper", 3).text).toContain("Read-only file system");
    expect(existsSync(join(w.dir, "outside"))).toBe(false);
  });

  test("in a worktree it ends with the turn, as the worktree does", async () => {
    const { start, count, onceUp } = sleepers();
    const w = await setUp({ lead: [start, onceUp("It is up.")] }, { config, git: true });
    const status = await w.run({ conversation: true, isolation: "worktree" });

    expect(w.request("lead", 1).results).toContain("the end of your task");
    expect([status.status, status.background, count()]).toEqual(["completed", undefined, 0]);
  });

  test("a member runs only so many, and stops only its own", async () => {
    const { start, count } = sleepers();
    const lead = [Array(MOST_BACKGROUND_COMMANDS + 1).fill(start), team(assign("other")), WAIT, complete("Done.")];
    const other = [call("bash_stop", { name: "bg-1" }), complete("Tried.")];
    const w = await setUp({ lead, other }, { config });
    await w.run();

    expect(w.request("lead", 1).results).toMatch(/Started bg-8[\s\S]*may run 8 background commands at a time/);
    expect(w.request("other", 1).results).toContain("No background command of yours");
    expect(count()).toBe(0);
  });

  test("its log is bounded, and masks a secret that arrives in pieces", async () => {
    const secret = "sk-test-4f9a8b7c6d5e4f3a2b1c0d9e";
    const command = "seq 1500000; head -c 12 key; sleep 0.3; tail -c +13 key";
    const w = await setUp({ lead: [background(command), "Started."] }, { files: { key: secret }, config });
    const muster = await w.open({ env: { ...w.env, SERVICE_API_KEY: secret } });
    const job = await muster.start({ goal: "Go.", conversation: true });
    await job.result();
    await until(async () => !(await job.status()).background);

    const log = logIn(w.request("lead", 1));
    expect(statSync(log).size).toBeLessThanOrEqual(LOG_BYTES);
    expect(textOf(log).slice(0, 40)).toMatch(/^\[Earlier output was dropped\.\]\n\d{6,7}\n/);
    expect(textOf(log).slice(-18)).toBe("1500000\n[redacted]");
  });
});
