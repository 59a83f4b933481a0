import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { issueRunToken } from "../src/people/tokens.js";
import type { Issue } from "../src/server/wire.js";
import { cliProject, PROGRAM, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { call, complete, type ModelRequest, never, type Script, write } from "./support/model.js";
import { hasPostgres, usePostgres } from "./support/postgres.js";
import { testStore } from "./support/stores.js";

const record = (outcome: string) => call("squad_record", { outcome, reason: "Assessed." });
const moveTo = (status: string) => call("issue_status", { status });

/** A leader copies a member's mention from its briefing. */
const mention = (name: string) => (request: ModelRequest) =>
  call("issue_comment", { body: `${new RegExp(`\\[@${name}\\]\\(\\S+\\)`).exec(request.text)?.[0]} Over to you.` });

/** A git project whose server has the squad Core, and has just given it an issue. */
async function squadProject(script: Script, settings = {}) {
  const project = await cliProject(script, { git: true, settings });
  async function serve() {
    const server = project.start("serve", "--port", "0", "--json");
    const { url, token } = await until(() => JSON.parse(server.output.stdout.split("\n")[0] ?? ""));
    async function api(path: string, body?: object) {
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const init = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
      return (await fetch(new URL(`/api/v1${path}`, url), init)).json() as Promise<Issue>;
    }
    const reviewed = () =>
      until(async () => {
        const issue = await api("/issues/1");
        expect([issue.status, issue.openJobs]).toEqual(["in_review", 0]);
        return issue;
      });
    return { ...server, url, api, reviewed };
  }
  async function give({ api }: Awaited<ReturnType<typeof serve>>) {
    const members = [];
    for (const name of ["coder", "tester"])
      members.push({ type: "agent", id: (await api("/agents", { name })).id, role: `the ${name}` });
    const leaderId = (await api("/agents", { name: "chief" })).id;
    const { id } = await api("/squads", { name: "Core", leaderId, members, instructions: "Keep it small." });
    await api("/issues", { title: "Fix login", body: "It hangs.", assignee: { type: "squad", id } });
  }
  return { ...project, serve, give };
}

test("a tester who is mentioned after a coder sees its work on the issue's branch", async () => {
  const { serve, give, model, git } = await squadProject({
    chief: ({ text, step }) => {
      if (text.includes("TESTED")) return [call("issue_read"), moveTo("in_review"), record("action")][step];
      return [mention(text.includes("CODED") ? "tester" : "coder"), record("action")][step];
    },
    coder: [write("fix.js", "THE-FIX\n"), complete("CODED", ["fix.js"])],
    tester: [call("read", { path: "fix.js" }), complete("TESTED", [], { no_changes: true })],
  });
  const server = await serve();
  await give(server);
  const issue = await server.reviewed();

  expect(model.of("tester")[1]?.results).toContain("THE-FIX");
  expect([git("show", `${issue.branch}:fix.js`), git("status", "--short")]).toEqual(["THE-FIX", ""]);
  expect(model.of("chief")[0]?.tools.filter((name) => /^(write|edit|complete|task)$/.test(name))).toEqual([]);
  expect(model.of("chief").at(-2)?.results).toMatch(/It hangs.*CODED.*TESTED/s);
});

async function survivesKills(settings = {}) {
  const steps: Script = {
    chief: ({ text, step }) =>
      (text.includes("CODED") ? [moveTo("in_review"), record("no_action")] : [mention("coder"), record("action")])[
        step
      ],
    coder: [write("fix.js"), complete("CODED", ["fix.js"])],
  };
  const asked = new Set<string>();
  // The first request for each step gets no answer, and costs the server its life.
  const cutOnce = (request: ModelRequest) => {
    const key = `${request.headers["x-muster-job"]} ${request.step}`;
    const lines = steps[request.member];
    if (asked.has(key)) return Array.isArray(lines) ? lines[request.step] : lines;
    asked.add(key);
    return never();
  };
  const { serve, give } = await squadProject({ chief: cutOnce, coder: cutOnce }, settings);

  let server = await serve();
  await give(server);
  for (let kills = 0; kills < 6; kills++) {
    await until(() => expect(asked.size).toBeGreaterThan(kills));
    server.child.kill("SIGKILL");
    await server.ended;
    server = await serve();
  }
  const { jobs, timeline } = await server.reviewed();
  expect(jobs.map((job) => `${job.agentName}:${job.status}`)).toEqual([
    "chief:completed",
    "coder:completed",
    "chief:completed",
  ]);
  expect(timeline.map(({ type }) => type).filter((type) => /comment|decision/.test(type))).toHaveLength(4);
  expect(asked.size, "no job took a step more").toBe(6);
}

const KILLED = "with the server killed before each step of leader, worker and leader, each is woken once";

test(KILLED, () => survivesKills());

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  const postgres = usePostgres();
  test(KILLED, async () => survivesKills({ database: await postgres.freshDatabase() }));
});

test("the commands set up a squad, queue its work with no server, and show who did what", async () => {
  const { exits, json, serve } = await squadProject({
    chief: [moveTo("in_review"), call("issue_comment", { body: "Looks \u001b[31mfine." }), record("action")],
  });
  expect((await exits(2, "agent", "create", "chief", "--profile", "wroker")).stderr).toContain("worker");
  await exits(0, "agent", "create", "chief", "--profile", "worker");
  await exits(0, "squad", "create", "Core", "--leader", "CHIEF", "--member", "owner=reviews");
  expect((await exits(2, "issue", "create", "Fix login", "--assign", "Coer")).stderr).toContain("chief, Core");
  expect((await exits(0, "issue", "create", "Fix login", "--assign", "core")).stdout).toMatch(
    /#1 Fix login.*Core: queued/s,
  );
  expect(await json("issue", "comment", "1", "Soon?", "--to", "Core")).toMatchObject({
    triggers: [{ outcome: "coalesced" }],
  });

  await exits(0, "issue", "create", "Later", "--depends-on", "1");
  expect(await json("issue", "edit", "2", "--title", "Much later")).toMatchObject({ title: "Much later" });
  expect((await json("issue", "show", "2")).dependsOn).toHaveLength(1);
  await exits(0, "issue", "edit", "2", "--no-depends-on");
  expect((await json("issue", "show", "2")).dependsOn).toEqual([]);
  expect((await exits(0, "issue", "list", "--attention")).stdout).toBe("No issues match.\n");
  expect((await exits(0, "issue", "github", "--remove")).stdout).toContain("The webhook is off.");

  await (await serve()).reviewed();
  const { stdout } = await exits(0, "issue", "show", "1");
  expect(stdout).toMatch(/chief for owner commented.*Looks fine.*chief for owner decided: action/s);
});

test("a run's token drives the same commands, as the agent", async () => {
  const { serve, give, model, home, env, exits } = await squadProject({ chief: [never], tester: [never] });
  env.OPENAI_API_KEY = "dummy-model-key";
  const server = await serve();
  await give(server);
  await until(() => expect(model.requests).toHaveLength(1));
  env.MUSTER_JOB = String(model.requests[0]?.headers["x-muster-job"]);
  expect((await exits(2, "issue", "status", "1", "done")).stderr).toContain("MUSTER_TOKEN");

  const store = await testStore({ home, clock: Date.now });
  env.MUSTER_SERVER = server.url;
  env.MUSTER_TOKEN = await store.write((session) => issueRunToken(session, env.MUSTER_JOB ?? "", 1));
  await exits(2, "issue", "status", "1", "done");
  await exits(0, "issue", "comment", "1", "Test it with dummy-model-key.", "--to", "tester");
  expect((await exits(0, "issue", "show", "1")).stdout).toContain("Test it with [redacted].");
  await exits(0, "squad", "record", "action", "Gave it to tester.");

  await until(async () => {
    expect((await server.api("/issues/1")).jobs).toMatchObject([
      { agentName: "chief", status: "completed", decision: { outcome: "action" } },
      { agentName: "tester", squadId: expect.any(String) },
    ]);
  });
});

test("an outside agent is given a token that lasts as long as its run", async () => {
  const { serve, home, top } = await squadProject({});
  const script = `echo "$MUSTER_TOKEN" > ${top}/token; ${process.execPath} ${PROGRAM} issue comment 1 FROM-THE-SHELL`;
  const profile = JSON.stringify({
    name: "shell",
    description: "A script.",
    runner: "command",
    command: ["sh", "-c", script],
  });
  putFiles(home, { "agents/shell.md": `---\n${profile}\n---\n` });
  const { api, url } = await serve();
  const { id } = await api("/agents", { name: "scripted", profile: "shell" });
  await api("/issues", { title: "Speak", body: "Say something.", assignee: { type: "agent", id } });

  await until(async () => expect((await api("/issues/1")).status).toBe("in_review"));
  expect((await api("/issues/1")).timeline).toContainEqual(
    expect.objectContaining({ body: "FROM-THE-SHELL", author: expect.objectContaining({ type: "agent", id }) }),
  );
  const headers = { authorization: `Bearer ${readFileSync(`${top}/token`, "utf8").trim()}` };
  expect((await fetch(`${url}/api/v1/issues/1`, { headers })).status).toBe(401);
});

test.each([
  ["failed", "true"],
  ["no_action", `${process.execPath} ${PROGRAM} squad record no_action Fine.`],
])("a program that leads runs once, and is recorded as %s", async (outcome, script) => {
  const { serve, home, top } = await squadProject({});
  const command = ["sh", "-c", `echo ran >> ${top}/runs; ${script}`];
  const profile = JSON.stringify({ name: "shell", description: "A script.", runner: "command", command });
  putFiles(home, { "agents/shell.md": `---\n${profile}\n---\n` });
  const { api } = await serve();
  const leader = await api("/agents", { name: "chief", profile: "shell" });
  const { id } = await api("/squads", { name: "Core", leaderId: leader.id });
  await api("/issues", { title: "Fix login", body: "It hangs.", assignee: { type: "squad", id } });

  await until(async () =>
    expect(await api("/issues/1")).toMatchObject({ openJobs: 0, jobs: [{ decision: { outcome } }] }),
  );
  expect(readFileSync(`${top}/runs`, "utf8")).toBe("ran\n");
});

test("a leader writes a quick create's issue, and one that only talks is recorded as failed", async () => {
  const written = [call("issue_create", { title: "Fix login", body: "It hangs." }), record("action")];
  const { serve, model } = await squadProject({
    chief: ({ text, step }) => (text.includes("#1 Fix login") ? "Let me think." : written[step]),
  });
  const { api } = await serve();
  const { id: squadId } = await api("/squads", {
    name: "Core",
    leaderId: (await api("/agents", { name: "chief" })).id,
  });
  await api("/issues/quick", { text: "login hangs", squadId });

  await until(async () => {
    expect(await api("/issues/1")).toMatchObject({
      assignee: { id: squadId },
      attention: "failure",
      jobs: [{ decision: { outcome: "action" } }, { status: "failed", decision: { outcome: "failed" } }],
    });
  });
  expect(model.requests.at(-1)?.news).toContain("squad_record");
});

test("a server fires an autopilot's schedule", async () => {
  const { serve } = await squadProject({ coder: [complete("Nothing new.", [], { no_changes: true })] });
  const { api, reviewed } = await serve();
  const assignee = { type: "agent", id: (await api("/agents", { name: "coder" })).id };
  const { id } = await api("/autopilots", { name: "Look", assignee, cron: "* * * * * *" });
  expect(await reviewed()).toMatchObject({ title: "Look", author: { type: "autopilot", id } });
});
