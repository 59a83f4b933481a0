import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { type Job, type JobEvent, openMuster } from "../src/index.js";
import { member, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, complete, never, type Script, send } from "./support/model.js";
import { serverProject } from "./support/server.js";

/** An instance that is not serving yet, with a user for its peer. */
async function instance(script: Script) {
  const project = await serverProject(script);
  const guest = await project.person("member");
  await project.api.server.close();
  const socket = join(project.top, "s");

  async function open() {
    const muster = await openMuster({ dir: project.dir, env: project.env, approve: "all" });
    onTestFinished(() => muster.close());
    return muster;
  }
  function connect(name: string, token: string, address: object) {
    const settings = JSON.parse(project.read(join(project.home, "config.yaml")));
    const peers = { [name]: { ...address, tokenEnv: "PEER_PASS", user: guest.id } };
    putFiles(project.home, { "config.yaml": JSON.stringify({ ...settings, peers }) });
    project.env.PEER_PASS = token;
  }
  /** A server with a job whose lead never answers. It is stopped first, or the server would wait for that step. */
  async function listen() {
    const api = await project.serve({ socket });
    const { id } = await api.post("/jobs", { goal: "Listen." });
    onTestFinished(async () => void (await api.post(`/jobs/${id}/stop`)));
    return { api, id };
  }
  return { ...project, guest, socket, open, connect, listen };
}

async function pair(shopScript: Script, billingScript: Script) {
  const [shop, billing] = [await instance(shopScript), await instance(billingScript)];
  shop.connect("billing", billing.guest.token, { socket: billing.socket });
  billing.connect("shop", shop.guest.token, { socket: shop.socket });
  return { shop, billing };
}

async function said(job: Job) {
  const events: JobEvent[] = [];
  for await (const event of job.events({ follow: false })) events.push(event);
  return {
    messages: events.flatMap((event) => (event.type === "message.sent" ? `${event.from}: ${event.text}` : [])),
    notices: events.flatMap((event) => (event.type === "job.notice" ? event.text : [])).join("\n"),
  };
}

const alone = (name: string) => ({ plan: { goal: "Talk.", lead: false, members: [member(name)] } });

test("a message crosses once although the receiver was down, and its sender waits for the answer", async () => {
  let clerk = "";
  const { shop, billing } = await pair(
    { asker: [() => send(clerk, "Is it final?", { wait_for_reply: true }), complete("It is.")] },
    {
      clerk: ({ news }) => {
        const [, asker] = /Message from "(.+)" \(outside this job\):\n> Is it final\?/.exec(news) ?? [];
        return asker ? [send(asker, "Yes."), complete("Answered.")] : never();
      },
    },
  );
  const earlier = await billing.open();
  const { id } = await earlier.start(alone("clerk"));
  await earlier.close();
  clerk = `billing:clerk@${id}`;

  const first = await shop.open();
  const asking = await first.start(alone("asker"));
  await until(async () => expect((await said(asking)).notices).toContain('"billing" has not taken a message'));
  await until(async () => expect((await asking.status()).tasks[1]?.waitingFor).toEqual({ kind: "reply", from: clerk }));
  await first.close();

  await Promise.all([shop.serve({ socket: shop.socket }), billing.serve({ socket: billing.socket })]);
  const [asker, answerer] = [await (await shop.open()).job(asking.id), await (await billing.open()).job(id)];
  await asker.resume();
  await until(async () => expect((await said(answerer)).messages).toHaveLength(1));
  await answerer.resume();

  expect([(await asker.result()).status, (await answerer.result()).status]).toEqual(["completed", "completed"]);
  expect((await said(answerer)).messages).toEqual([`shop:asker@${asking.id}: Is it final?`, "clerk: Yes."]);
  expect(shop.model.of("asker").map(({ news }) => news.includes("> Yes."))).toEqual([false, true]);
});

test("messages sent by URL arrive once and in order when acknowledgements are lost", async () => {
  const { shop, billing } = await pair({ lead: never }, { lead: never });
  const { api, id } = await billing.listen();
  let requests = 0;
  const lossy = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const forwarded = request(api.url + incoming.url, { method, headers }, (reply) => {
      if (++requests <= 2) outgoing.destroy();
      else reply.pipe(outgoing.writeHead(reply.statusCode ?? 500, reply.headers));
    });
    incoming.pipe(forwarded);
  });
  await once(lossy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void lossy.close());
  shop.connect("billing", billing.guest.token, { url: `http://127.0.0.1:${(lossy.address() as AddressInfo).port}` });

  const job = await (await shop.open()).start({ goal: "Speak." });
  for (const text of ["One.", "Two."]) await job.send(`billing:lead@${id}`, text);
  await until(() => expect(requests).toBe(4));
  const { messages } = await said(await (await billing.open()).job(id));
  expect(messages).toEqual([`shop:user@${job.id}: One.`, `shop:user@${job.id}: Two.`]);
});

test("muster run and muster send carry their own messages, and keep the token from commands", async () => {
  let to = "";
  const { shop, billing } = await pair(
    { teller: [bash("env"), () => [send(to, "From a run."), complete("Told.")]], lead: never },
    { lead: never },
  );
  const { id } = await billing.listen();
  to = `billing:lead@${id}`;
  await shop.exits(0, "run", "--approve", "all", ...shop.plan({ members: [member("teller")] }));
  const muster = await shop.open();
  await muster.start({ goal: "Wait." });
  await muster.close();
  await shop.exits(0, "send", to, "From a person.");

  expect((await said(await (await billing.open()).job(id))).messages).toEqual([
    expect.stringMatching(/^shop:teller@\w+: From a run\.$/),
    expect.stringMatching(/^shop:user@\w+: From a person\.$/),
  ]);
  expect(shop.model.of("teller")[1]?.results).toContain("PATH=");
  expect(shop.model.of("teller")[1]?.results).not.toContain("PEER_PASS");
});

test("a sender is told of an unknown peer at once, and woken if the peer refuses its message", async () => {
  const waiting = { wait_for_reply: true };
  const { shop, billing } = await pair(
    { asker: [send("bank:lead@abc", "Hi.", waiting), send("billing:lead@abc", "Hi.", waiting), complete("Gave up.")] },
    {},
  );
  await billing.serve({ socket: billing.socket });
  expect((await (await (await shop.open()).start(alone("asker"))).result()).status).toBe("completed");
  const [, unknown, refused] = shop.model.of("asker");
  expect(unknown?.results).toContain('There is no peer "bank". The peers are: billing.');
  expect(refused?.news).toContain("The message to billing:lead@abc was not delivered.");
});

test("only a peer's token is taken, and only the user's settings name peers", async () => {
  const { billing } = await pair({}, { lead: never });
  const { api, id } = await billing.listen();
  const message = { from: { member: "lead", job: "abc" }, to: "lead", text: "Hi." };
  expect(await api.refusal("POST", `/jobs/${id}/peer-messages`, message)).toBe("403 forbidden");

  putFiles(billing.dir, { "muster.yaml": "peers: { other: { socket: /nowhere, tokenEnv: PEER_PASS } }" });
  await expect((await billing.open()).start({ goal: "Go." })).rejects.toThrow("a project cannot name peers");
});

test("a lead may rest while a teammate waits for a peer", async () => {
  let to = "";
  const { shop, billing } = await pair(
    { asker: [() => send(to, "Hi.", { wait_for_reply: true })], lead: () => "Waiting." },
    { lead: never },
  );
  to = `billing:lead@${(await billing.listen()).id}`;
  const job = await (await shop.open()).start({ plan: { goal: "Talk.", members: [member("asker")] } });
  const endings = async () => (await job.status()).runs.map(({ finishReason }) => finishReason);
  await until(async () => expect(await endings()).toEqual(["waiting"]));
  await job.send("lead", "Any news?");
  await until(async () => expect((await endings())[1]).toBeTruthy());
  expect([await endings(), shop.model.of("lead").length]).toEqual([["waiting", "idle"], 1]);
});
