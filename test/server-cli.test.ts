import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliProject, eventsIn, member, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, complete, never, write } from "./support/model.js";
import { apiClient, serverProject } from "./support/server.js";

type Project = Awaited<ReturnType<typeof cliProject>>;

async function serve({ start }: Project, port = "0") {
  const process = start("serve", "--port", port, "--json");
  await until(() => expect(process.output.stdout, process.output.stderr).toContain("\n"));
  const { url, token } = JSON.parse(process.output.stdout);
  return { ...process, ...apiClient(url, token) };
}

/** Another machine: it has its own empty store, and knows the server's address and a token. */
async function clientOf({ url, token }: { url: string; token: string }) {
  const client = await cliProject();
  Object.assign(client.env, { MUSTER_SERVER: url, MUSTER_TOKEN: token });
  return client;
}

test("the command line runs, answers and reads a job on a server", async () => {
  const script = { a: [bash("echo hi"), write("a.txt", "A\n"), complete("Wrote.", ["a.txt"])] };
  const { api, read } = await serverProject(script, { settings: { permissions: { ask: ["Bash(echo *)"] } } });
  const client = await clientOf(api);

  const paused = await client.exits(
    3,
    "run",
    ...client.plan({ members: [member("a", { roots: ["a.txt"] })] }),
    "--json",
  );
  const request = eventsIn(paused.stdout).find((event) => event.type === "approval.requested");
  await client.exits(0, "approve", request?.id ?? "");
  const events = eventsIn((await client.exits(0, "logs", "--follow", "--json")).stdout);

  expect(events.at(-1)).toMatchObject({ type: "job.finished", status: "completed", seq: events.length });
  expect((await client.exits(0, "diff", request?.jobId.slice(0, 4) ?? "")).stdout).toContain("+A");
  expect(read("a.txt")).toBe("A\n");
  expect(existsSync(join(client.home, "muster.db"))).toBe(false);
  expect((await client.exits(2, "run", "Go.", "--approve", "all")).stderr).toContain("does not go with a server");
});

test("SIGTERM lets a step end, and the next server and a following client go on from there", async () => {
  let answer = () => {};
  const asked = new Promise<void>((resolve) => {
    answer = resolve;
  });
  const project = await cliProject({ lead: [() => asked.then(() => write("a.txt")), complete("Wrote.", ["a.txt"])] });
  const first = await serve(project);
  const following = (await clientOf(first)).start("run", "Write it.", "--json");
  await until(() => expect(project.model.requests).toHaveLength(1));

  first.child.kill("SIGTERM");
  await until(() => expect(first.output.stderr).toContain("draining"));
  answer();
  expect((await first.ended).code).toBe(0);
  await serve(project, new URL(first.url).port);

  const { code, stdout } = await following.ended;
  const events = eventsIn(stdout);
  expect([code, project.model.requests.length]).toEqual([0, 2]);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(events.flatMap((event) => (event.type === "run.ended" ? event.finishReason : []))).toEqual([
    "parked",
    "completed",
  ]);
});

test("a job that was parked on the host is left alone until it is resumed over HTTP", async () => {
  const project = await serverProject({ lead: ({ index }) => (index === 0 ? never() : complete("Done.")) });
  const { api, model } = project;
  const local = project.start("run", "Parked.", "--json");
  await until(() => expect(model.requests).toHaveLength(1));
  local.child.kill("SIGINT");
  const id = eventsIn((await local.ended).stdout)[0]?.jobId ?? "";

  await api.settled((await api.post("/jobs", { goal: "Later." })).id);
  expect(await api.get(`/jobs/${id}`)).toMatchObject({
    endedAt: null,
    originatorId: null,
    runs: [{ finishReason: "parked" }],
  });
  await api.post(`/jobs/${id}/resume`);
  expect((await api.settled(id)).status).toBe("completed");
});

test("a job that was parked on the host ends when it is stopped over HTTP", async () => {
  const { api, model, start } = await serverProject({ lead: never });
  const local = start("run", "Parked.", "--json");
  await until(() => expect(model.requests).toHaveLength(1));
  local.child.kill("SIGINT");
  const id = eventsIn((await local.ended).stdout)[0]?.jobId ?? "";

  await api.post(`/jobs/${id}/stop`);
  expect((await api.settled(id)).status).toBe("cancelled");
});

test("on the host, people and tokens are managed with no token", async () => {
  const { api, json, exits } = await serverProject();
  const { id } = await json("user", "create", "someone");
  await exits(0, "user", "role", id, "admin");
  const made = await json("token", "create", "ci", "--user", id);

  expect(await api.as(made.token).get("/me")).toMatchObject({ id, role: "admin" });
  await exits(0, "token", "revoke", made.id);
  expect(await api.as(made.token).refusal("GET", "/me")).toBe("401 unauthorized");
});

test("prune removes finished jobs, and keeps the others and any worktree with work in it", async () => {
  const { api, json, model } = await serverProject({ a: [complete("Done.")], lead: never });
  const finish = async () =>
    api.settled((await api.post("/jobs", { plan: { goal: "Go.", lead: false, members: [member("a")] } })).id);
  const [plain, holding] = [await finish(), await finish()];
  putFiles(plain.folder, { "output.log": "" });
  putFiles(holding.folder, { "worktrees/a/.git": "" });
  const { id: running } = await api.post("/jobs", { goal: "Never ends." });
  await until(() => expect(model.of("lead")).toHaveLength(1));

  expect((await json("prune")).jobs).toEqual([]);
  const pruned = { jobs: [plain.id, holding.id], keptFolders: [holding.folder] };
  expect(await json("prune", "--older-than", "1ms", "--dry-run")).toEqual(pruned);
  expect(await json("prune", "--older-than", "1ms")).toEqual(pruned);
  expect([plain, holding].map(({ folder }) => existsSync(folder))).toEqual([false, true]);
  expect((await api.get("/jobs")).items).toMatchObject([{ id: running }]);
  await api.post(`/jobs/${running}/stop`);
});
