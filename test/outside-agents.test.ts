// Whole jobs with a stand-in agent. The real ones are in test/agents, under `npm run test:agents`.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Job, MusterOptions, StartOptions } from "../src/api.js";
import { openMuster } from "../src/index.js";
import { identify, isAlive } from "../src/workspace/process.js";
import { freshProject, putFiles } from "./support/folders.js";
import { PIXEL, stdioMcp } from "./support/mcp-server.mjs";

const STAND_IN = join(import.meta.dirname, "agents", "stand-in.mjs");
const complete = { call: ["complete", { summary: "Done.", paths: [] }] };
const make = { ask: { kind: "execute", title: "make it", rawInput: { command: "make fence" } } };
const until = <Value>(look: () => Value | Promise<Value>) => vi.waitUntil(look, { timeout: 60_000, interval: 50 });
const running = (pid: number) => [identify(pid)].some((id) => id && isAlive(id));

interface Options {
  profile?: object;
  task?: object;
  settings?: object;
  /** More profiles, by name. */
  profiles?: Record<string, object>;
  muster?: MusterOptions;
  /** In place of the plan. */
  job?: StartOptions;
}

/** Starts a job whose one member, `solo`, is the stand-in, unless `profile` says otherwise. */
async function start(
  script: object,
  { profile, profiles, task, settings = {}, muster: options, job: own }: Options = {},
) {
  const project = freshProject();
  const { top, dir, home } = project;
  const outside = { runner: "acp", command: ["node", STAND_IN, top], ...profile };
  putFiles(top, { "script.json": JSON.stringify(script), "log.jsonl": "" });
  putFiles(home, { "config.yaml": JSON.stringify(settings) });
  for (const [name, fields] of Object.entries({ outside, ...profiles })) {
    const front = JSON.stringify({ name, description: "d", ...fields });
    putFiles(home, { [`agents/${name}.md`]: `---\n${front}\n---\nBe brief.\n` });
  }
  const env = { ...project.env, GREETING: "hello", MUSTER_TOKEN: "secret" };
  const open = async () => {
    const muster = await openMuster({ dir, home, env, ...options });
    onTestFinished(() => muster.close());
    return muster;
  };
  const muster = await open();
  const solo = { name: "solo", profile: "outside", goal: "Paint the fence.", roots: [], criteria: ["Done"], ...task };
  const job = await muster.start(own ?? { plan: { goal: "Tidy up.", lead: false, members: [solo] } });

  const logged = (type: string) =>
    readFileSync(join(top, "log.jsonl"), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((entry) => entry.type === type);
  const texts = (type: string): string[] => logged(type).map((entry) => entry.text);
  const result = async (of = job) => {
    const status = await of.result();
    return { status, solo: status.tasks.find(({ name }) => name === "solo") };
  };
  return { ...project, muster, open, job, logged, texts, result, release: () => putFiles(top, { go: "" }) };
}

async function eventsOf(job: Job) {
  const events = [];
  for await (const event of job.events({ follow: false })) events.push(event);
  return events;
}

describe("images and pages", () => {
  const shot = { name: "shot.png", data: PIXEL };
  const block = { type: "image", mimeType: "image/png", data: PIXEL };
  const job = { goal: "Look.", profile: "outside", attach: [shot] };

  test.each([true, false])("an attached image reaches an agent that takes images: %s", async (images) => {
    const { logged, result } = await start({ images, turns: [[complete]] }, { job });
    await result();

    const [prompt] = logged("prompt");
    expect([prompt.images, prompt.text.includes("An image is left out")]).toEqual([images ? [block] : [], !images]);
  });

  test("an image that is sent in mid-turn follows its message", async () => {
    const turns = [[{ say: "Working." }, { until: "go" }, complete]];
    const w = await start({ images: true, steering: "injected", turns }, { job });
    await until(() => w.logged("prompt").length > 0);
    await w.job.say("See this too.", { attach: [shot] });
    await until(() => w.logged("steering").length > 1);
    w.release();
    await w.result();

    expect(w.logged("steering").map(({ images }) => images)).toEqual([[], [block]]);
  });

  test("the image in an MCP server's result is passed on", async () => {
    const turns = [[{ call: ["mcp__s__picture", {}] }, complete]];
    const options = { profile: { mcpServers: [{ s: stdioMcp() }] }, muster: { approve: "all" as const } };
    const { logged, result } = await start({ turns }, options);
    await result();
    expect(logged("result")[0].images).toEqual([block]);
  });

  test("WebFetch rules decide an agent's own fetch, and a host is asked about once", async () => {
    const hosts = ["good.test", "bad.test", "new.test", "new.test/more"];
    const asks = hosts.map((host) => ({ ask: { kind: "fetch", rawInput: { url: `https://${host}` } } }));
    const permissions = { allow: ["WebFetch(domain:good.test)"], deny: ["WebFetch(domain:bad.test)"] };
    const { job, texts } = await start({ turns: [[...asks, complete]] }, { settings: { permissions } });
    await job.approve((await until(async () => (await job.status()).approvals[0])).id);
    await until(() => texts("result").length > 0);

    expect(texts("answer")).toEqual(["allow", "reject", "allow", "allow"].map((kind) => `option ${kind}_once`));
  });
});

describe("an agent that goes wrong", () => {
  const impatient = { env: { MUSTER_AGENT_SILENCE_SECONDS: "5" } };

  test.each([
    ["exits in mid-turn", { turns: [[{ say: "All done!" }, { exit: 3 }]] }, "agent_exited", /code 3[\s\S]*fell over/],
    ["exits with 0", { turns: [[{ exit: 0 }]] }, "agent_exited", /exited with code 0/],
    ["hangs", { turns: [[{ hang: true }]] }, "agent_hung", /did not answer for 5 seconds/],
    ["prints usage and hangs", { start: [{ print: "Usage: x\n" }, { hang: true }] }, "agent_hung", /"Usage: x"/],
    ["prints rubbish", { turns: [[{ print: "<html>\n".repeat(30) }, complete]] }, "agent_protocol", /"<html>"/],
    ["cannot take Muster's tools", { noHttp: true }, "agent_protocol", /MCP servers over HTTP/],
    ["reports an error", { turns: [[{ error: { message: "No such model" } }]] }, "agent_error", /No such model/],
    ["only ends its turns", { turns: [[{ say: "All done!" }]] }, "no_delivery", /./],
  ])("fails its task with the reason when it %s", async (_, script, code, message) => {
    const { result, logged } = await start(script, { profile: code === "agent_hung" ? impatient : {} });
    const { solo } = await result();
    expect(solo).toMatchObject({ status: "failed", failure: { code, message: expect.stringMatching(message) } });
    await until(() => !running(logged("start")[0].pid));
  });

  test.each([
    ["missing", { runner: "codex", command: undefined }, "npm install -g @agentclientprotocol/codex-acp"],
    ["signed out", { runner: "opencode" }, "opencode auth login"],
    ["short of a variable", { env: { KEY: `\${PAINT_KEY}` } }, "PAINT_KEY is not set"],
  ])("pauses the job with the remedy when it is %s", async (_, profile, remedy) => {
    const script = { start: [{ error: { code: -32000, message: "Authentication required" } }] };
    const { status, solo } = await (await start(script, { profile })).result();
    expect(solo).toMatchObject({ failure: null, waitingFor: { kind: "person" } });
    expect(JSON.stringify(status)).toContain(remedy);
  });

  test("fails its task, and takes back its question, when it exits while a person decides", async () => {
    const { job, release } = await start({ turns: [[{ together: [[make], [{ until: "go" }, { exit: 1 }]] }]] });
    await until(async () => (await job.status()).approvals[0]);
    release();
    await until(async () => (await job.status()).status === "failed");
    const { tasks, approvals } = await job.status();
    expect(tasks.find(({ name }) => name === "solo")?.failure?.code).toBe("agent_exited");
    expect(approvals.filter(({ status }) => status === "pending")).toEqual([]);
  });

  test("meets the step limit when it does nothing but be refused", async () => {
    const edit = [{ ask: { kind: "edit", locations: [{ path: "other.txt" }] } }];
    const { result } = await start({ turns: Array(9).fill(edit) }, { settings: { limits: { steps: 4 } } });
    expect((await result()).solo?.failure?.code).toBe("step_limit");
  });

  test("is tried again after its provider was overloaded", async () => {
    const { result, texts } = await start({ turns: [[{ error: { message: "529 Overloaded" } }], [complete]] });
    expect((await result()).solo?.status).toBe("completed");
    expect(texts("prompt")[1]).toContain("Paint the fence.");
  });

  test("is forgiven a banner, and an exit after its delivery", async () => {
    const { result } = await start({ start: [{ print: "Welcome!\r\n" }], turns: [[complete, { exit: 1 }]] });
    expect((await result()).status.status).toBe("completed");
  });

  test("is refused and cancelled if it works on after its delivery", async () => {
    const edit = { ask: { kind: "edit", locations: [{ path: "late.txt" }] } };
    const { result, texts, logged } = await start({ turns: [[complete, edit, { hang: true }]] });
    expect((await result()).solo?.status).toBe("completed");
    await until(() => !running(logged("start")[0].pid));
    expect([texts("answer"), logged("cancel").length]).toEqual([["cancelled"], 1]);
  });

  test("leaves no shell behind when it is stopped", async () => {
    const { job, logged } = await start({ turns: [[{ shell: true }, { hang: true }]] });
    const pids = [(await until(() => logged("shell")[0])).pid, logged("start")[0].pid];
    expect(pids.map(running)).toEqual([true, true]);
    await job.stop();
    await until(() => !pids.some(running));
  });
});

describe("an agent at work", () => {
  test("has its words, its own tools and its usage in the record", async () => {
    const use = { sessionUpdate: "tool_call", toolCallId: "1", title: "ls", kind: "execute", status: "completed" };
    const turn = [{ say: "Looking " }, { say: "around." }, { update: { ...use, rawOutput: "a.txt" } }, complete];
    const { job, result, texts } = await start({ turns: [turn] });
    await result();
    await until(async () => (await job.status()).usage.tokens === 100);
    expect((await eventsOf(job)).filter(({ type }) => type.startsWith("step.")).slice(1, 5)).toMatchObject([
      { type: "step.reply", parts: [{ type: "text", text: "Looking around." }] },
      { type: "step.activity", title: "ls", output: "a.txt", isError: false },
      { type: "step.reply", parts: [{ type: "call", name: "complete" }] },
      { type: "step.result", isError: false },
    ]);
    expect(texts("prompt")).toEqual([expect.stringMatching(/Be brief\.[\s\S]*Paint the fence\./)]);
  });

  test("gets its profile's variables and none of Muster's tokens", async () => {
    const { result, logged } = await start({ turns: [[complete]] }, { profile: { env: { SAY: `\${GREETING}!` } } });
    await result();
    expect(logged("start")[0].env).toMatchObject({ SAY: "hello!", MUSTER_MEMBER: "solo" });
    expect(logged("start")[0].env).not.toHaveProperty("MUSTER_TOKEN");
  });

  test("waits for a person's approval without being taken for hung", async () => {
    const profile = { env: { MUSTER_AGENT_SILENCE_SECONDS: "5" } };
    const { job, texts } = await start({ turns: [[make, complete]] }, { profile });
    const approval = await until(async () => (await job.status()).approvals[0]);
    expect(JSON.stringify(approval)).toContain("make fence");
    await new Promise((resolve) => setTimeout(resolve, 6500));
    await job.approve(approval.id);
    await until(async () => (await job.status()).status === "completed");
    expect(texts("answer")).toEqual(["option allow_once"]);
  });

  test("is not taken to be looping when it works between two calls that are the same", async () => {
    const work = { update: { sessionUpdate: "tool_call", toolCallId: "1", title: "make", status: "completed" } };
    const rounds = Array.from({ length: 7 }, () => [work, { sleep: 100 }, { call: ["memory_list", {}] }]);
    const { result } = await start({ turns: [[...rounds.flat(), complete]] });
    expect((await result()).solo?.status).toBe("completed");
  });

  test("waits for two subagents at once, with one slot for all three", async () => {
    const ask = (name: string) => [
      { call: ["task", { name, profile: "echo", goal: "Answer.", roots: [], criteria: ["Answered."] }] },
    ];
    const profiles = { echo: { runner: "command", command: ["sh", "-c", "echo I am $MUSTER_MEMBER"] } };
    const turn = [{ together: [ask("left"), ask("right")] }, complete];
    const { result, texts } = await start({ turns: [turn] }, { profiles, muster: { concurrency: 1 } });
    expect((await result()).solo?.status).toBe("completed");
    expect(texts("result").flatMap((text) => text.match(/I am \w+/) ?? [])).toEqual(
      expect.arrayContaining(["I am left", "I am right"]),
    );
  });

  test("hears why a request was refused, and is not failed for ending its turn at each", async () => {
    const edit = [{ ask: { kind: "edit", locations: [{ path: "other.txt" }] } }];
    const { result, texts } = await start({ turns: [edit, edit, edit, [complete]] }, { task: { risk: "D1" } });
    expect((await result()).solo?.status).toBe("completed");
    expect(texts("answer")).toEqual(Array(3).fill("option reject_once"));
    expect(texts("prompt")[1]).toMatch(/other\.txt.* was refused: ./);
  });

  test.each([
    ["by steering", "injected", "steering"],
    ["with a result when steering comes too late", "promptRequired", "result"],
    ["with a result when it cannot be steered", undefined, "result"],
  ])("gets a message once, %s", async (_, steering, way) => {
    const turn = [{ say: "Working." }, { until: "go" }, { call: ["team_status", {}] }];
    const { job, result, texts, release } = await start({ steering, turns: [turn, [complete]] });
    await until(() => texts("prompt")[0]);
    await job.send("solo", "Use green.");
    if (steering) await until(() => texts("steering")[0]);
    release();
    await result();
    const ways = [...(steering === "injected" ? ["steering"] : []), "result", "prompt"];
    const arrivals = ways.flatMap((each) => texts(each).flatMap((text) => (text.includes("Use green.") ? each : [])));
    expect(arrivals).toEqual([way]);
  });
});

describe("an agent's next run", () => {
  async function interrupted(load: boolean | string) {
    const first = [{ say: "I chose oak." }, { call: ["team_status", {}] }, { hang: true }];
    const it = await start({ load, turns: [first, [{ until: "go" }, complete]] });
    await until(() => it.texts("result")[0]);
    await it.muster.close();
    const job = await (await it.open()).job(it.job.id);
    await job.send("solo", "Use green.");
    await job.resume();
    return { ...it, job, prompt: await until(() => it.texts("prompt")[1]) };
  }

  test("loads the session, is told only what is new, and stores no replay", async () => {
    const { job, prompt, logged, release, result } = await interrupted(true);
    release();
    expect((await result(job)).solo?.status).toBe("completed");
    expect([logged("new").length, logged("load").length]).toEqual([1, 1]);
    expect(prompt).toMatch(/cut your last turn short[\s\S]*Use green\./);
    expect(prompt).not.toMatch(/I chose oak|Be brief/);
    expect(JSON.stringify(await eventsOf(job))).not.toContain("Replayed history");
  });

  test.each([false, "lost"])("starts from the assignment and a digest when loading is %s", async (load) => {
    const { prompt } = await interrupted(load);
    expect(prompt).toMatch(/Be brief\.[\s\S]*You said: I chose oak\.[\s\S]*Paint the fence\.[\s\S]*Use green\./);
  });

  test("starts only once a person has decided, and is not asked about again", async () => {
    const { muster, open, job, logged, texts, result } = await start({ load: true, turns: [[make], [make, complete]] });
    const approval = await until(async () => (await job.status()).approvals[0]);
    await muster.close();
    const again = await (await open()).job(job.id);
    await again.resume();
    expect((await result(again)).solo?.waitingFor).toMatchObject({ kind: "approval" });
    expect(logged("start")).toHaveLength(1);
    await again.approve(approval.id);
    await until(async () => (await again.status()).status === "completed");
    expect(texts("answer")).toEqual(["option allow_once"]);
  });

  test("has a new token, and the old one opens nothing", async () => {
    const [old, current] = (await interrupted(false)).logged("new");
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const statusWith = async (authorization: string) =>
      (await fetch(current.url, { method: "POST", body, headers: { ...headers, authorization } })).status;
    expect([await statusWith(current.token), await statusWith(old.token)]).toEqual([200, 401]);
  });
});

describe("a command", () => {
  const run = async (shell: string, options: Options = {}) => {
    const it = await start({}, { ...options, profile: { runner: "command", command: ["sh", "-c", shell] } });
    return { ...it, ...(await it.result()) };
  };

  test("reads the assignment, and its output is the summary", async () => {
    const { solo } = await run("echo noise >&2; grep -o 'Paint the fence' | head -1");
    expect(solo).toMatchObject({ status: "completed", deliveries: [{ summary: "Paint the fence" }] });
  });

  test("fails its task, and pauses nobody, when it is not installed", async () => {
    const { solo } = await (await start({}, { profile: { runner: "command", command: ["no-such-program"] } })).result();
    expect(solo?.failure).toEqual({ code: "agent_missing", message: expect.stringContaining("no-such-program") });
  });

  test("has long output cut to its end", async () => {
    const summary = (await run("seq 1 100000")).solo?.deliveries[0]?.summary;
    expect(summary).toHaveLength(8000);
    expect(summary).toMatch(/^….*\n100000$/s);
  });

  test("meets an output schema by printing JSON", async () => {
    const output_schema = { type: "object", required: ["posts"] };
    const { solo } = await run(`echo '{"posts": 12}'`, { task: { output_schema } });
    expect(solo?.deliveries).toMatchObject([{ verdict: "accepted", output: { posts: 12 } }]);
  });

  test("runs again with the findings when a check fails", async () => {
    const task = { roots: ["fence.txt"], checks: ["grep -q green fence.txt || { echo wrong-$((1+1)); exit 1; }"] };
    const { solo, dir } = await run("if grep -q wrong-2; then echo green; else echo red; fi > fence.txt", { task });
    expect(solo?.deliveries.map(({ verdict }) => verdict)).toEqual(["revise", "accepted"]);
    expect(readFileSync(join(dir, "fence.txt"), "utf8")).toBe("green\n");
  });

  test("can be the reviewer, whose exit code is its verdict", async () => {
    const reviewer = { runner: "command", command: ["sh", "-c", "grep -q +green || { echo Use green.; exit 1; }"] };
    const task = { roots: ["fence.txt"], checks: ["true"], risk: "D3" };
    const shell = "if grep -q 'Use green'; then echo green; else echo red; fi > fence.txt";
    const { solo } = await run(shell, { task, profiles: { reviewer } });
    expect(solo?.deliveries.map(({ review }) => review?.accept)).toEqual([false, true]);
  });

  test("may rightly change nothing", async () => {
    const { solo } = await run("true", { task: { roots: ["fence.txt"], checks: ["true"] } });
    expect(solo?.deliveries).toMatchObject([{ verdict: "accepted", changedPaths: [] }]);
  });

  test("fails its task when no attempt passes", async () => {
    const { solo } = await run("true", { task: { checks: ["false"] } });
    expect(solo?.deliveries.map(({ verdict }) => verdict)).toEqual(["revise", "revise", "rejected"]);
  });

  test.each([
    ["exits with another code", "echo no paint >&2; exit 7", /exited with code 7\.\nno paint/, 600],
    ["is killed", "kill -9 $$", /ended by a signal/, 600],
    ["outlasts its limit", "sleep 600; touch late", /stopped after 3 seconds/, 3],
  ])("fails its task when it %s", async (_, shell, reason, commandSeconds) => {
    const { solo, dir } = await run(shell, { settings: { limits: { commandSeconds } } });
    expect(solo).toMatchObject({ status: "failed", failure: { message: expect.stringMatching(reason) } });
    expect([solo?.deliveries, existsSync(join(dir, "late"))]).toEqual([[], false]);
  });
});
