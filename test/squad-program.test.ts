import { describe, expect, test } from "vitest";
import type { Issue } from "../src/server/squads/issue-schema.js";
import { cliProject, until } from "./support/cli.js";
import { call, complete, type ModelRequest, never, type Script, write } from "./support/model.js";
import { hasPostgres, usePostgres } from "./support/postgres.js";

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
    return { ...server, api, reviewed };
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
  const { serve, give, model } = await squadProject({ chief: cutOnce, coder: cutOnce }, settings);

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
  expect(model.requests).toHaveLength(12);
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
  await exits(0, "agent", "create", "chief");
  await exits(0, "squad", "create", "Core", "--leader", "CHIEF", "--member", "owner=reviews");
  expect((await exits(2, "issue", "create", "Fix login", "--assign", "Coer")).stderr).toContain("There are: chief");
  expect((await exits(0, "issue", "create", "Fix login", "--assign", "core")).stdout).toMatch(
    /#1 Fix login.*Core: queued/s,
  );
  expect(await json("issue", "comment", "1", "Soon?", "--to", "Core")).toMatchObject({
    triggers: [{ outcome: "coalesced" }],
  });

  await (await serve()).reviewed();
  const { stdout } = await exits(0, "issue", "show", "1");
  expect(stdout).toMatch(/chief for owner commented.*Looks fine.*chief for owner decided: action/s);
});
