import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { openMuster } from "../src/index.js";
import { endGroup } from "../src/workspace/process.js";
import { cliProject, member, PROGRAM, until } from "./support/cli.js";
import { call, complete, never, type Script, send, write } from "./support/model.js";
import { latch } from "./support/panes.js";

async function setUp(script: Script, settings: object = {}) {
  const project = await cliProject(script, { settings: { sandbox: "off", ...settings } });
  const { dir, env, home } = project;
  const muster = await openMuster({ dir, env });
  const backgrounds = () =>
    (existsSync(join(home, "jobs")) ? readdirSync(join(home, "jobs")) : [])
      .map((id) => join(home, "jobs", id, "background.json"))
      .filter(existsSync)
      .map((path) => JSON.parse(readFileSync(path, "utf8")));
  onTestFinished(async () => {
    await Promise.all([muster.close(), ...backgrounds().map(endGroup)]);
  });

  async function connect() {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [PROGRAM, "mcp"], cwd: dir, env }),
    );
    onTestFinished(() => client.close());
    const progress: string[] = [];
    async function use(name: string, args: Record<string, unknown> = {}) {
      const options = { timeout: 100_000, onprogress: ({ message = "" }) => progress.push(message) };
      const { content, isError } = await client.callTool({ name, arguments: args }, options);
      return `${isError ? "REFUSED " : ""}${content.map((part) => (part.type === "text" ? part.text : "")).join("")}`;
    }
    return { client, use, progress };
  }
  return { ...project, muster, connect, backgrounds };
}

test("a client starts a team, answers a member, replans after a failure and reads the result", async () => {
  const { connect, model, read, muster } = await setUp({
    ask: [send("lead", "Which colour?", { wait_for_reply: true }), call("fail", { reason: "No such paint." })],
    paint: [write("wall.txt", "blue\n"), complete("Painted blue.", ["wall.txt"])],
  });
  const { use, progress } = await connect();
  expect(await use("team_create", { goal: "Paint.", members: [member("ask")] })).toMatch(/^Job \w+ has started/);
  expect(await use("team_wait")).toContain('Message from "ask" (an agent):\n> Which colour?');
  await use("team_send_message", { to: "ask", text: "Octarine." });
  expect(await use("team_wait")).toMatch(/"ask" failed.*No such paint/);
  expect(model.of("ask")[1]?.news).toContain('Message from "lead" (an agent):\n> Octarine.');
  expect(await use("team_wait")).toMatch(/paused.*Nothing can advance without you.\n- "ask" failed/s);

  await use("team_replan", { cancel: ["ask"], members: [member("paint", { roots: ["wall.txt"] })] });
  expect(await use("team_wait")).toMatch(/is completed.*Painted blue.*Changed: wall.txt/s);
  expect(read("wall.txt")).toBe("blue\n");
  expect((await (await muster.job()).diff()).paths).toEqual(["wall.txt"]);
  expect(model.of("lead")).toEqual([]);
  expect(progress).toContainEqual(expect.stringMatching(/paint .*completed/));
});

test("the work outlives its client and its process, and a later client revises it", async () => {
  const go = latch();
  const { connect, model, muster, backgrounds } = await setUp({
    subagent: ({ index }) => [never(), go.opened.then(() => complete("It is 42."))][index] ?? complete("It is 43."),
  });
  const first = await connect();
  const waiting = first.use("task", { goal: "Count.", roots: [], criteria: ["A number."] }).catch(() => "gone");
  await until(() => expect([model.requests.length, backgrounds().length]).toEqual([1, 1]));
  process.kill(backgrounds()[0].pid, "SIGKILL");
  await until(() => expect(model.requests).toHaveLength(2));
  await first.client.close();
  await waiting;
  go.open();
  expect((await (await muster.job()).result()).status).toBe("completed");

  const { use } = await connect();
  expect(await use("team_wait")).toContain("It is 42.");
  expect(await use("team_send_message", { to: "subagent", text: "Sure?" })).toMatch(/^REFUSED.*team_replan/);
  await use("team_replan", { revise: [{ name: "subagent", instructions: "Count again." }] });
  expect(await use("team_wait")).toMatch(/is completed.*version 2.*It is 43/s);
  expect(await use("team_status", { task: "subagent" })).toContain("It is 43.");

  const job = await muster.job();
  await job.continue("Count once more.");
  expect((await job.result()).paused).toMatchObject({ kind: "person" });
  expect(await use("team_wait")).toContain("Message from the person you work for:\nCount once more.");
});

test("a client's checks are a model's, which only a person can approve", async () => {
  const { connect, muster, dir } = await setUp({ a: [complete("Looked.")] });
  const { use } = await connect();
  await use("team_create", { goal: "Look.", checks: ["touch job"], members: [member("a", { checks: ["true own"] })] });
  const job = await muster.job();
  const pending = async () => (await job.status()).approvals.find(({ status }) => status === "pending")?.id ?? "";

  expect(await use("team_wait")).toMatch(/"a" asks to use bash.*true own.*muster approve/);
  expect(await use("team_wait", { timeout_seconds: 0.1 })).toContain("Only the person");
  const next = use("team_wait");
  await job.approve(await pending());
  expect(await next).toMatch(/Looked.*"lead" asks to use bash.*touch job/s);
  expect(await use("team_stop")).toMatch(/^Job \w+ is cancelled/);
  expect(existsSync(join(dir, "job"))).toBe(false);
});

test("what cannot run is refused with nothing written, and other people's jobs are out of reach", async () => {
  const { connect, muster } = await setUp({ lead: [complete("Done.")] }, { permissions: { deny: ["Agent(worker)"] } });
  const { client, use } = await connect();
  const { tools } = await client.listTools();
  const described = tools.map(({ name, description, inputSchema }) => [
    `${name}(${Object.keys(inputSchema.properties ?? {}).join(", ")})`,
    description,
  ]);
  expect({ instructions: client.getInstructions(), tools: Object.fromEntries(described) }).toMatchSnapshot();

  const create = (more: object) => use("team_create", { goal: "Go.", members: [member("a", more)] });
  expect(await create({ depends_on: ["a"] })).toMatch(/^REFUSED.*cycle/);
  expect(await create({ profile: "worker" })).toMatch(/^REFUSED The rule Agent\(worker\) forbids/);
  expect(await create({ rots: [] })).toMatch(/^REFUSED.*bad arguments/);
  expect(await muster.jobs()).toEqual([]);

  const { id } = await (await muster.start({ goal: "Mine." })).result();
  expect(await use("team_stop", { job: id })).toMatch(/^REFUSED.*not started through MCP/);
});

test("a client is held to the rules that name its tools", async () => {
  const { connect } = await setUp({}, { permissions: { deny: ["team_create"], ask: ["team_send_message"] } });
  const { use } = await connect();
  expect(await use("team_create", { members: [member("a")] })).toMatch(/^REFUSED .*team_create/);
  expect(await use("team_send_message", { to: "a", text: "Hello." })).toMatch(/^REFUSED .*Nobody can be asked/);
});
