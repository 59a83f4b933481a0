import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { putFiles } from "./support/folders.js";
import { assign, eventsOf, plan, read, setUp, subagent, taskOf, times, type World } from "./support/jobs.js";
import { startHttpMcp, stdioMcp } from "./support/mcp-server.mjs";
import { bash, call, complete, send, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";

const asking = { approve: "ask" as const, config: { permissions: { allow: ["Bash"], ask: ["Bash(echo ship*)"] } } };
const ship = (to: string) => bash(`echo ship >> ${to}/log`);

test("an approval holds up only its member, outlasts a restart, and is good for one call", async () => {
  const w = await setUp(
    { a: [ship("a"), ship("a"), complete("Done.")], b: [complete("Done.")] },
    { ...asking, files: { "a/log": "" } },
  );
  const paused = await w.run(plan([assign("a", { roots: ["a"] }), assign("b")]));
  expect([taskOf(paused, "b").status, paused.approvals]).toMatchObject([
    "completed",
    [{ member: "a", args: { command: "echo ship >> a/log" } }],
  ]);
  await w.muster.close();

  const job = await (await w.open()).job();
  await job.approve(paused.approvals[0]?.id ?? "");
  await job.resume();
  await job.deny((await job.result()).approvals[1]?.id ?? "", "ONCE-IS-ENOUGH");
  expect([(await job.result()).status, w.text("a/log")]).toEqual(["completed", "ship\n"]);
  expect(w.request("a", 2).results).toContain("ONCE-IS-ENOUGH");
});

test("a denied call asks again when a subagent tries it, and shows the denial", async () => {
  const w = await setUp({ lead: [bash("echo ship"), subagent("proxy")], proxy: [bash("echo ship")] }, asking);
  const job = await w.start();
  await job.deny((await job.result()).approvals[0]?.id ?? "", "NEVER");
  expect((await job.result()).approvals[1]).toMatchObject({
    member: "proxy",
    status: "pending",
    deniedBefore: "NEVER",
  });
});

test("a person's check never asks, and a model's does", async () => {
  const w = await setUp(
    { lead: [complete("Done.", [], { checks: ["echo ship 2"] }), complete("Done.")] },
    { ...asking, approve: "none" },
  );
  const status = await w.run({ checks: ["echo ship 1"] });
  expect([status.status, status.approvals]).toMatchObject([
    "completed",
    [{ args: { command: "echo ship 2" }, status: "denied" }],
  ]);
});

test("a member with no shell is held to its delegator's checks, and can add none", async () => {
  const w = await setUp(
    {
      lead: [subagent("scribe", { profile: "scribe", checks: ["true"] }), complete("Done.")],
      scribe: [complete("Done.", [], { checks: ["echo mine"] }), complete("Done.")],
    },
    { profiles: { scribe: "tools: Read, Write" } },
  );
  const { deliveries } = taskOf(await w.run(), "scribe");
  expect(deliveries.map(({ checks }) => checks.map(({ passed }) => passed))).toEqual([[true, false], [true]]);
});

test("tightening reaches a delegate at its next call, and loosening does not", async () => {
  const denying = (path: string) => ({ permissions: { deny: [`Read(${path})`] } });
  const change = () => {
    w.configure(denying("two"));
    return [read("one"), read("two")];
  };
  const w: World = await setUp(
    { lead: [subagent("child"), read("one"), complete("Done.")], child: [change, complete("Done.")] },
    { config: denying("one"), files: { one: "SECRET", two: "SECRET" } },
  );
  await w.run();
  expect(times(w.request("child", 1).results, "forbids")).toBe(2);
  expect(w.request("lead", 2).results).toContain("SECRET");
});

test.runIf(hasProgram("bwrap"))(
  "three sandboxed members add a dependency, build and test on one approval",
  async () => {
    const names = ["a", "b", "c"];
    const manifest = (name: string, more: object) => JSON.stringify({ name, version: "1.0.0", ...more });
    const scripts = { build: "cp main.js built.js", test: "node built.js" };
    const files = Object.fromEntries(
      names.flatMap((name) => [
        [`packages/${name}/package.json`, manifest(name, { scripts })],
        [`packages/${name}/main.js`, 'require("pad");'],
      ]),
    );
    const steps = (name: string) => [
      bash(`npm install --offline --no-audit -w ${name} ./pad.tgz`, { writes: ["package-lock.json", "node_modules"] }),
      bash(`npm run build -w ${name}`),
      complete("Done.", [`packages/${name}/built.js`]),
    ];
    const w = await setUp(Object.fromEntries(names.map((name) => [name, steps(name)])), {
      approve: "ask",
      git: true,
      config: { sandbox: "required" },
      files: {
        ...files,
        ".gitignore": "node_modules\n",
        "package.json": manifest("top", { workspaces: ["packages/*"] }),
        "package/package.json": manifest("pad", {}),
        "package/index.js": "",
      },
    });
    execFileSync("tar", ["czf", "pad.tgz", "package"], { cwd: w.dir, env: w.env });

    const job = await w.start(
      plan(names.map((name) => assign(name, { roots: [`packages/${name}`], checks: [`npm test -w ${name}`] }))),
    );
    await job.approve((await job.result()).approvals[0]?.id ?? "", { always: true });
    const status = await job.result();
    expect(names.map((name) => taskOf(status, name).deliveries)).toMatchObject(
      names.map(() => [{ verdict: "accepted", risk: "D2", checked: true }]),
    );
    expect(status.approvals.map((approval) => approval.status)).toEqual(["approved", "withdrawn", "withdrawn"]);
    const { packages } = JSON.parse(w.text("package-lock.json") ?? "");
    for (const name of names) expect(packages[`packages/${name}`].dependencies).toHaveProperty("pad");
  },
);

test("MCP servers serve a member over stdio and HTTP, ask first, and end with the job", async () => {
  const http = await startHttpMcp();
  onTestFinished(http.close);
  const { command, args } = stdioMcp();
  const mcpServers = {
    near: { command: "sh", args: ["-c", 'echo $$ > ../pid; exec "$@"', "sh", command, ...args] },
    far: { type: "http", url: http.url },
  };
  const echo = (server: string) => call(`mcp__${server}__echo`, { text: server, times: 2 });
  const w = await setUp(
    { a: [[echo("near"), echo("far")], complete("Done.")] },
    { trust: true, files: { ".mcp.json": JSON.stringify({ mcpServers }) } },
  );
  const status = await w.run(plan([assign("a")]));
  expect(w.request("a", 1).results).toBe("nearnear\nfarfar");
  expect(status.approvals.map(({ tool }) => tool)).toEqual(["mcp__near__echo", "mcp__far__echo"]);
  expect(() => process.kill(Number(w.text("../pid")), 0)).toThrow("ESRCH");
});

test.runIf(hasProgram("bwrap"))("a check may make a cache beside narrow roots, and changes nothing there", async () => {
  const attempt = (name: string, check: string) => subagent(name, { roots: ["src"], checks: [check] });
  const w = await setUp(
    {
      lead: [
        attempt("caches", "mkdir .cache-1 && mv .cache-1 .cache"),
        attempt("edits", "dd if=/dev/null of=kept"),
        complete("Done."),
      ],
      caches: [write("src/a"), complete("Done.")],
      edits: [write("src/b"), complete("Done."), call("fail", { reason: "It cannot pass." })],
    },
    { files: { "src/old": "", kept: "mine" } },
  );
  const status = await w.run();
  expect(["caches", "edits"].map((name) => taskOf(status, name).status)).toEqual(["completed", "failed"]);
  expect(w.request("edits", 2).results).toContain("The sandbox refused it a write outside your roots.");
  expect([existsSync(join(w.dir, ".cache")), readFileSync(join(w.dir, "kept"), "utf8")]).toEqual([false, "mine"]);
});

test("an ask rule holds a message back until a person has approved it", async () => {
  const w = await setUp(
    { a: [send("b", "HELLO"), complete("Done.")], b: [complete("Done.")] },
    { approve: "ask", config: { permissions: { ask: ["team_send_message"] } } },
  );
  const job = await w.start(plan([assign("a"), assign("b", { depends_on: ["a"] })]));
  const { approvals } = await job.result();
  expect(approvals).toMatchObject([{ member: "a", tool: "team_send_message", status: "pending" }]);
  expect((await eventsOf(job)).filter((event) => event.type === "message.sent")).toEqual([]);

  await job.approve(approvals[0]?.id ?? "");
  expect((await job.result()).status).toBe("completed");
  expect(times(w.request("b", 0).text, "HELLO")).toBe(1);
});

test.each([
  ["grep", { pattern: "Sample" }],
  ["memory_list", {}],
  ["team_status", {}],
  ["task", assign("helper")],
])("rules that name %s hold for it", async (tool, args) => {
  const script = { lead: [call(tool, args), complete("Done.")], helper: [complete("Done.")] };
  const asks = await setUp(script, { approve: "none", config: { permissions: { ask: [tool] } } });
  expect((await asks.run()).approvals).toMatchObject([{ tool, status: "denied" }]);
  expect(asks.request("lead", 1).results).toContain("was denied");

  const approved = await setUp(script, { config: { permissions: { ask: [tool] } } });
  expect(await approved.run()).toMatchObject({ status: "completed", approvals: [{ tool }] });

  const denies = await setUp(script, { config: { permissions: { deny: [tool] } } });
  await denies.run();
  expect(denies.request("lead", 0).tools).not.toContain(tool);
  expect(denies.request("lead", 1).results).toContain("There is no tool");
});

test("a deny rule that is added during a job reaches a coordination tool", async () => {
  const tighten = () => {
    putFiles(w.dir, { ".claude/settings.local.json": '{"permissions": {"deny": ["team_status"]}}' });
    return call("team_status");
  };
  const w: World = await setUp({ lead: [tighten, complete("Done.")] });
  await w.run();
  expect(w.request("lead", 1).results).toMatch(/rule team_status/);
});

test.runIf(hasProgram("bwrap"))("a folder that the sandbox cannot rename is explained", async () => {
  const rename = bash(`node -e 'fs.renameSync("lib", "old")'`);
  const w = await setUp({ a: [rename, complete("Done.")] }, { files: { "src/a": "", "lib/a": "" }, git: true });
  await w.run(plan([assign("a", { roots: ["src"] })]));
  expect(w.request("a", 1).results).toContain("cannot rename an existing folder outside your roots");
});
