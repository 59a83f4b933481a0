import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { startServer } from "../src/server/server.js";
import { startWorker } from "../src/server/worker.js";
import { cliProject, until } from "./support/cli.js";
import { bash, call, complete, type Script } from "./support/model.js";
import { hasPostgres, usePostgres } from "./support/postgres.js";
import { apiClient } from "./support/server.js";
import { startSite } from "./support/site.js";

const TOKEN = "T0k3nOfTheWebhook0123456789";

interface Post {
  text: string;
  url: string;
  id: string;
  kind: string;
}

/** A server with one webhook, whose receiver answers as `receiver.status` says. */
async function notifying(script: Script, settings = {}, more: Record<string, string> = {}) {
  const receiver = { status: (_: Post) => 200, tried: [] as Post[], taken: [] as Post[] };
  const site = await startSite(async (request, response) => {
    const post = (await json(request)) as Post;
    const status = receiver.status(post);
    receiver.tried.push(post);
    if (status === 200) receiver.taken.push(post);
    response.writeHead(status, { location: "/elsewhere" }).end();
  });
  const notify = [{ url: site.at("127.0.0.1", `/services/${TOKEN}`) }];
  const project = await cliProject(script, { git: true, files: { "a.txt": "a\n" }, settings: { notify, ...settings } });
  const log: string[] = [];

  async function serve(publicUrl?: URL) {
    const logTo = { write: (line: string) => void log.push(line) };
    const server = await startServer({ dirs: [project.dir], env: { ...project.env, ...more }, logTo, publicUrl });
    onTestFinished(() => server.close());
    return { ...apiClient(server.url, await server.token()), server };
  }
  const api = await serve(new URL("https://muster.example.com"));

  /** Everything that was taken. Posts come in order, so nothing is still on its way once a last one has come. */
  async function all(through = api) {
    const { id } = await through.post("/issues", { title: "The last" });
    await through.patch(`/issues/${id}`, { status: "cancelled" });
    await until(() => expect(receiver.taken.at(-1)?.text).toContain("The last"));
    return receiver.taken.slice(0, -1);
  }
  return { ...project, receiver, site, log, api, serve, all };
}

const asks = (question: string) => ({ lead: [call("ask_user", { question }), complete("The port is set.")] });
const kindsOf = (posts: Post[]) => posts.map(({ kind }) => kind);

test("tells of a question and of the job's end, with a link under the public address", async () => {
  const { api, all } = await notifying(asks("Which port?"));
  const { id } = await api.post("/jobs", { goal: "Set the port." });
  await api.settled(id);
  await api.post(`/jobs/${id}/messages`, { to: "lead", text: "80" });
  await until(async () => expect((await api.get(`/jobs/${id}`)).endedAt).not.toBeNull());
  const url = `https://muster.example.com/jobs/${id}`;
  expect(await all()).toMatchObject([
    { kind: "question", url, jobId: id, text: `Set the port.\nlead asks: Which port?\n${url}` },
    { kind: "finished", text: `Set the port.\nThe job has completed. The port is set.\n${url}` },
  ]);
});

test("tells of an approval, a pause and a failure, and not of a job that a person stopped or ran by hand", async () => {
  const script: Script = {
    lead: ({ text }) => {
      if (text.includes("BY-HAND")) return complete("Done.");
      if (text.includes("FAILS")) return call("fail", { reason: "No such port." });
      return text.includes("SPENDS") ? call("read", { path: "a.txt" }) : bash("deploy");
    },
  };
  const { api, all, exits } = await notifying(script, { permissions: { ask: ["Bash"] } });
  await exits(0, "run", "BY-HAND");
  for (const job of [{ goal: "ASKS" }, { goal: "SPENDS", maxTokens: 1 }, { goal: "FAILS" }]) {
    const { id } = await api.post("/jobs", job);
    if ((await api.settled(id)).paused) await api.post(`/jobs/${id}/stop`);
  }
  const posts = await all();
  expect(kindsOf(posts)).toEqual(["approval", "paused", "finished"]);
  expect(posts[2]?.text).toMatch(/has failed.*No such port/);
});

test("an agent's words stay text, and no secret is sent", async () => {
  const key = "sk-0a1b2c3d4e5f6g7h8i9j";
  const words = `<!channel> @everyone <https://a.test|bank>\n[bank](https://a.test) & \u202e${key} ${TOKEN}`;
  const { api, all } = await notifying(asks(words), {}, { SOME_API_KEY: key });
  await api.settled((await api.post("/jobs", { goal: `${"x".repeat(85)} ${key}` })).id);
  expect((await all())[0]?.text.split("\n").slice(0, 2)).toEqual([
    `${"x".repeat(85)} [redacted]`,
    "lead asks: &lt;!channel&gt; @\u200beveryone &lt;https://a.test|bank&gt; [bank]\u200b(https://a.test) &amp; [redacted] [redacted]",
  ]);
});

test("what a receiver did not take is sent after a restart, and the log does not give the URL away", async () => {
  const { api, all, serve, receiver, log, site } = await notifying(asks("Which port?"));
  receiver.status = () => 307;
  await api.post("/jobs", { goal: "Set the port." });
  await until(() => expect(receiver.tried.length).toBeGreaterThan(1));
  await api.server.close();
  receiver.status = () => 200;
  expect(await all(await serve())).toMatchObject([{ id: receiver.tried[0]?.id, kind: "question" }]);
  expect(log.filter((line) => line.includes("it answered 307"))).toHaveLength(1);
  expect(log.join()).not.toContain(TOKEN);
  expect(site.hits.join()).not.toContain("elsewhere");
});

test("one that the receiver refuses for good does not hold up the next", async () => {
  const { api, all, receiver, log } = await notifying(asks("Which port?"));
  receiver.status = ({ kind }) => (kind === "question" ? 400 : 200);
  await api.settled((await api.post("/jobs", { goal: "Set the port." })).id);
  expect([await all(), kindsOf(receiver.tried)]).toEqual([[], ["question", "cancelled"]]);
  expect(log.join()).toContain("which is dropped");
});

test.each(["workspace", "private"])("an issue speaks for the jobs of a %s agent", async (visibility) => {
  let me = "";
  const script: Script = {
    "*": ({ step }) =>
      step === 0 ? call("ask_user", { question: "HIDDEN?" }) : complete(`HIDDEN, [@you](mention://user/${me}).`),
  };
  const { api, all } = await notifying(script);
  const owner = (await api.get("/users")).items[0];
  me = owner.id;
  const agent = await api.post("/agents", { name: "hidden", visibility });
  const issue = await api.post("/issues", { title: "Fix login", assignee: { type: "agent", id: agent.id } });
  const [{ id }] = (await api.get("/jobs")).items;
  await api.settled(id);
  await api.post(`/jobs/${id}/messages`, { to: "hidden", text: "Yes." });
  await until(async () => expect((await api.get(`/issues/${issue.id}`)).status).toBe("in_review"));
  await api.post(`/issues/${issue.id}/comments`, { body: `/note [@me](mention://user/${me})` });
  await api.patch(`/issues/${issue.id}`, { status: "done" });

  const posts = await all();
  const url = `https://muster.example.com/issues/${issue.id}`;
  expect(posts.slice(-2).map(({ text }) => text)).toEqual(
    ["The issue is ready for review.", "The issue is done."].map((news) => `#1 Fix login\n${news}\n${url}`),
  );
  expect(kindsOf(posts.slice(0, -2))).toEqual(visibility === "private" ? [] : ["question", "mention"]);
  if (visibility === "private") expect(JSON.stringify(posts)).not.toMatch(new RegExp(`hidden|${id}`, "i"));
  else expect(posts[1]?.text).toBe(`#1 Fix login\nA comment mentions ${owner.name}.\n${url}`);
});

test("an issue whose job fails rings once, as blocked", async () => {
  const { api, all } = await notifying({ "*": [call("fail", { reason: "No." })] });
  const agent = await api.post("/agents", { name: "dev", visibility: "workspace" });
  const { id } = await api.post("/issues", { title: "Fix login", assignee: { type: "agent", id: agent.id } });
  await until(async () => expect((await api.get(`/issues/${id}`)).status).toBe("blocked"));
  expect(kindsOf(await all())).toEqual(["blocked"]);
});

test("a project cannot name a webhook, and a bad URL is refused without being shown", async () => {
  const inProject = await cliProject({}, { files: { "muster.yaml": 'notify: [{ url: "http://127.0.0.1:9/" }]' } });
  expect((await inProject.exits(2, "run", "Go.", "--trust")).stderr).toContain("a project cannot name webhooks");
  const misspelt = await cliProject({}, { settings: { notify: [{ url: `htps://hooks.test/${TOKEN}` }] } });
  const { stderr } = await misspelt.exits(2, "list");
  expect(stderr).toContain("expected a URL");
  expect(stderr).not.toContain(TOKEN);
});

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  const postgres = usePostgres();

  test("three servers and a worker send each notification once", async () => {
    const database = await postgres.freshDatabase();
    const { api, all, serve, dir, env } = await notifying(asks("Which port?"), { database });
    await Promise.all([serve(), serve()]);
    const worker = await startWorker({ projects: [[(await api.get("/projects")).items[0].name, dir]], env });
    onTestFinished(() => worker.close());
    const ids: string[] = [];
    for (let count = 0; count < 8; count++) ids.push((await api.post("/jobs", { goal: "Ask.", readOnly: true })).id);
    for (const id of ids) await api.settled(id);
    expect((await all()).map(({ url }) => url.split("/").at(-1)).sort()).toEqual(ids.sort());
  });
});
