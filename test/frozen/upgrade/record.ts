import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cliProject, eventsIn, until } from "../../support/cli.js";
import { putFiles } from "../../support/folders.js";
import { never } from "../../support/model.js";
import { usePostgres } from "../../support/postgres.js";
import { apiClient } from "../../support/server.js";
import { type Reports, save } from "./fixture.js";
import { FILES, SETTINGS, scriptWith } from "./script.js";

const release = process.env.RELEASE ?? "";
const { version } = JSON.parse(readFileSync(join(release, "package.json"), "utf8"));

type Project = Awaited<ReturnType<typeof cliProject>>;

async function recordServer({ start }: Project) {
  const server = start("serve", "--port", "0", "--json");
  await until(() => expect(server.output.stdout, server.output.stderr).toContain("\n"));
  const { url, token } = JSON.parse(server.output.stdout);
  const api = apiClient(url, token);
  const tokenOf = async (role: string) => (await api.post("/users", { name: role, role })).token;
  const revoked = await api.post("/tokens", { name: "lost" });
  await api.delete(`/tokens/${revoked.id}`);
  const tokens = {
    owner: token,
    admin: await tokenOf("admin"),
    member: await tokenOf("member"),
    revoked: revoked.token,
  };
  const member = api.as(tokens.member);

  const agent = async (name: string, more = {}) => ({
    type: "agent",
    id: (await api.post("/agents", { name, ...more })).id,
  });
  const [chief, coder, watcher] = [await agent("chief"), await agent("coder"), await agent("watcher")];
  await agent("secret", { visibility: "private" });
  const members = [{ ...coder, role: "the coder" }];
  const squad = await api.post("/squads", {
    name: "Core",
    leaderId: chief.id,
    members,
    instructions: "Keep it small.",
  });
  await member.post("/issues", { title: "Fix login", body: "It hangs.", assignee: { type: "squad", id: squad.id } });
  await until(async () => expect(await api.get("/issues/1")).toMatchObject({ status: "in_review", openJobs: 0 }));
  await member.post("/issues", { title: "Später", body: "Not yet.", status: "backlog" });
  await member.post("/issues/2/comments", { body: "Die GRÖSSE stimmt nicht." });

  const cron = `0 9 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;
  const rule = await api.post("/autopilots", { name: "Watch", assignee: watcher, cron, timeZone: "Europe/Berlin" });
  const webhook = await (await api.request("PUT", `/autopilots/${rule.id}/webhook`)).json();
  await api.post(`/autopilots/${rule.id}/runs`);
  await until(async () => expect(await api.get("/issues/3")).toMatchObject({ openJobs: 0 }));

  const paths = [
    ...["/me", "/users", "/tokens", "/projects", "/agents", "/squads", `/squads/${squad.id}`],
    ...["/issues", "/issues/1", "/issues/2", "/issues/3", "/autopilots", `/autopilots/${rule.id}/runs`],
  ];
  const replies: Reports["replies"] = [];
  for (const path of paths) replies.push({ as: "owner", path, reply: await api.get(path) });
  for (const as of ["admin", "member"] as const)
    for (const path of ["/me", "/agents"]) replies.push({ as, path, reply: await api.as(tokens[as]).get(path) });
  server.child.kill("SIGTERM");
  await server.ended;
  return { replies, tokens, webhook };
}

async function recordJobs({ top, model, start, exits, json }: Project) {
  const jobs: Reports["jobs"] = {};
  async function report(name: string, dir: string, stdout: string) {
    const id = eventsIn(stdout)[0]?.jobId ?? "";
    const events = eventsIn((await exits(0, "logs", id, "--json")).stdout);
    jobs[name] = { dir, status: await json("status", id), events, diff: await json("diff", id) };
  }
  const command = (word: string, dir: string) => ["run", `GOAL-${word}`, "--json", "--dir", join(top, dir)];
  const run = async (code: number, name: string, dir: string, ...flags: string[]) =>
    report(name, dir, (await exits(code, ...command(name.split(" ")[0] ?? "", dir), ...flags)).stdout);

  for (const dir of ["plain", "budget", "approval", "crash"]) putFiles(join(top, dir), FILES);
  await run(0, "remember", "plain");
  await run(0, "remember in a subfolder", "project/docs");
  await run(1, "fail", "plain");
  await run(0, "change", "plain", "--check", "test -f new.txt");
  await run(3, "budget", "budget", "--max-tokens", "1500");
  await run(3, "approval", "approval");
  await run(0, "worktree", "project", "--isolation", "worktree");
  await run(3, "unfinished", "project", "--isolation", "worktree", "--max-tokens", "1500");

  const doomed = start(...command("crash", "crash"));
  await until(() => expect(model.of("late")).toHaveLength(2));
  doomed.child.kill("SIGKILL");
  await report("crash", "crash", (await doomed.ended).stdout);
  return jobs;
}

describe(`Muster ${version}`, () => {
  const postgres = usePostgres();

  test.each(["SQLite", "PostgreSQL"])("stores its data on %s, and reports on it", async (kind) => {
    const database = kind === "SQLite" ? undefined : await postgres.freshDatabase();
    const project = await cliProject(scriptWith(never), {
      program: join(release, "dist/cli/main.js"),
      files: { ...FILES, "muster.yaml": "checks: [test -f README.md]\n" },
      settings: { ...SETTINGS, database },
      git: true,
    });
    await project.exits(0, "trust");
    await project.exits(0, "trust", "--dir", "docs");
    const served = await recordServer(project);
    const jobs = await recordJobs(project);
    await save(version, { ...project, database }, { at: Date.now(), jobs, ...served });
  });
});
