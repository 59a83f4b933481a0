import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { route } from "../src/server/route.js";
import { ROUTES } from "../src/server/routes.js";
import { eventStream } from "../src/server/streams.js";
import { statement } from "../src/store/statement.js";
import { until } from "./support/cli.js";
import { call, complete, type ModelRequest, slowly, write } from "./support/model.js";
import { listenTo, serverProject } from "./support/server.js";
import { begin, type Exchange, everyRequest } from "./support/walk.js";

/** In all that a private agent is told about itself, says or writes. */
const SECRET = "CLASSIFIED";
/** When an autopilot sets a private agent to work. */
const SCHEDULE = "0 0 1 1 *";
/** In all else that the workspace holds. */
const INTERNAL = "INTERNAL";

/**
 * A workspace in which the private agents `scribe` and `boss` have worked, failed, decided and been fired by
 * autopilots. An issue or a roster may show that they exist. `ghost` is in none, so even its name is a secret.
 */
async function workspace() {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const scribe = ({ text, step }: ModelRequest) => {
    if (text.includes("Please fail")) return call("fail", { reason: `${SECRET} failure` });
    if (text.includes("Please wait") && step === 0) return slowly(released, `${SECRET} fragment`);
    const steps = [call("issue_comment", { body: `${SECRET} progress` }), write(`${SECRET}.txt`, SECRET)];
    return steps[step] ?? complete(`${SECRET} summary`);
  };
  const project = await serverProject(
    {
      scribe,
      boss: () => call("squad_record", { outcome: "no_action", reason: `${SECRET} decision` }),
      "*": () => complete("Done.", [], { no_changes: true }),
    },
    { git: true, files: { "a.txt": "a\n" } },
  );
  const { api } = project;
  const create = async (path: string, body?: object) => (await api.post(path, body)).id as string;
  const agent = (name: string) => create("/agents", { name, description: `${SECRET} skill`, visibility: "private" });
  const [ghost, worker, leaderId] = [await agent(`${SECRET}-ghost`), await agent("scribe"), await agent("boss")];
  const toWorker = { type: "agent", id: worker };
  const squad = await create("/squads", { name: `${INTERNAL} squad`, leaderId, members: [{ ...toWorker, role: "x" }] });
  const toSquad = { type: "squad", id: squad };

  const open = (body: string, assignee?: object) => create("/issues", { title: `${INTERNAL} issue`, body, assignee });
  const issues = [await open("", toWorker), await open("Please fail", toWorker), await open("", toSquad)];
  const consulted = await open("");
  const comment = await create(`/issues/${consulted}/comments`, { body: `[@scribe](mention://agent/${worker})` });
  const ownRule = await create("/autopilots", { name: "Own", assignee: toWorker, cron: SCHEDULE });
  const squadRule = await create("/autopilots", { name: `${INTERNAL} rule`, assignee: toSquad });
  const fired = [await api.post(`/autopilots/${ownRule}/runs`), await api.post(`/autopilots/${squadRule}/runs`)];
  const runs: string[] = fired.map(({ id }) => id);
  // Like any issue, one that an autopilot made is open to the workspace, and names its author.
  issues.push(fired[0].issueId);
  const job = await create("/jobs", { goal: `${INTERNAL} goal` });
  const jobs = async (): Promise<{ id: string; endedAt: number | null }[]> => (await api.get("/jobs")).items;
  await until(async () => expect((await jobs()).filter(({ endedAt }) => endedAt === null)).toEqual([]));
  const waiting = await open("Please wait", toWorker);
  const live: string = (await api.get(`/issues/${waiting}`)).jobs[0].id;
  await until(() => expect(project.model.of("scribe").at(-1)?.text).toContain("Please wait"));

  const timeline: { id: string; author: { id: string } }[] = (await api.get(`/issues/${issues[0]}`)).timeline;
  const said = timeline.filter(({ author }) => author.id === worker).map(({ id }) => id);
  const privateJobs = (await jobs()).map(({ id }) => id).filter((id) => id !== job);
  const own = [
    (await api.get("/me")).id,
    (await api.get("/projects")).items[0].id,
    await create("/tokens", { name: INTERNAL }),
  ];
  return {
    ...project,
    secrets: [SECRET, ghost, SCHEDULE, ...runs, ...said, ...privateJobs],
    internals: [
      INTERNAL,
      worker,
      leaderId,
      squad,
      ...issues,
      consulted,
      waiting,
      comment,
      ownRule,
      squadRule,
      job,
      ...own,
    ],
    /** Lets the waiting agent speak and finish, and waits until the owner's streams have told of both. */
    async letItSpeak() {
      const { items } = listenTo<{ jobIds?: string[] | null }>(await api.request("GET", `/live?jobs=${live}`));
      await until(() => expect(items).not.toEqual([]));
      release();
      await api.settled(live);
      await until(() => expect(JSON.stringify(items)).toMatch(new RegExp(`${SECRET} fragment.*"jobIds":\\["${live}`)));
    },
  };
}

type Workspace = Awaited<ReturnType<typeof workspace>>;

/** Each caller reads every route and stream, while a private agent speaks. Then all but the owner try every change. */
async function walk({ api, serve, person, secrets, internals, letItSpeak }: Workspace, only?: RegExp) {
  const leaver = await person("admin");
  await api.patch(`/users/${leaver.id}`, { disabled: true });
  const [colleague, other] = [await person("member"), await serve({ workspace: "other" })];
  const spare = async (by: typeof api, userId?: string) =>
    api.as((await by.post("/tokens", { name: "x", userId })).token);
  const callers = {
    owner: () => spare(api),
    colleague: () => spare(api, colleague.id),
    stranger: () => spare(other),
    disabled: async () => leaver,
  };
  const all = await everyRequest(api, [...secrets, ...internals, "1"]);
  const requests = all.filter(({ operation }) => only?.test(operation) ?? true);
  // A token is refused before anything is looked up, so for that one request of each operation will do.
  const oneOfEach = [...new Map(requests.map((each) => [each.operation, each])).values()];
  const requestsOf = (name: string) => (name === "disabled" ? oneOfEach : requests);
  const seen = { owner: [], colleague: [], stranger: [], disabled: [] } as Record<keyof typeof callers, Exchange[]>;
  const names = Object.keys(callers) as (keyof typeof callers)[];

  const listeners = [];
  for (const name of names) {
    const client = await callers[name]();
    const streams = [];
    for (const request of requestsOf(name).filter(({ isStream }) => isStream))
      streams.push(await begin(client, request));
    listeners.push({ name, client, streams });
  }
  for (const { name, client } of listeners) {
    for (const request of requestsOf(name).filter(({ method, isStream }) => method === "GET" && !isStream)) {
      seen[name].push(await (await begin(client, request)).ended);
    }
  }
  await letItSpeak();
  for (const { name, client, streams } of listeners) {
    // A stream ends with its token.
    await client.request("DELETE", "/session");
    for (const { ended } of streams) seen[name].push(await ended);
  }

  for (const name of names.filter((each) => each !== "owner")) {
    let client = await callers[name]();
    for (const request of requestsOf(name).filter(({ method }) => method !== "GET")) {
      seen[name].push(await (await begin(client, request)).ended);
      if (request.method === "DELETE" && !request.target) client = await callers[name]();
    }
  }
  return seen;
}

/** The operations that gave one of these away: by naming it unasked, by acting on it, or by finding it in a search. */
function leaksIn(exchanges: Exchange[], hidden: string[]): string[] {
  const leaks = exchanges.flatMap(({ operation, path, body, target, status, text }) => {
    const asked = decodeURIComponent(path) + JSON.stringify(body);
    const named = hidden.filter((each) => text.includes(each) && !asked.includes(each));
    const found = hidden.some((each) => path.endsWith(`?q=${encodeURIComponent(each)}`)) && text.includes('"items":[{');
    const reached = status < 300 && hidden.includes(target ?? "");
    return named.length > 0 || found || reached ? operation : [];
  });
  return [...new Set(leaks)];
}

test("no route or stream shows a colleague a private agent, or anything to a disabled person or a stranger", {
  timeout: 600_000,
}, async () => {
  const world = await workspace();
  const { secrets, internals } = world;
  const { owner, colleague, stranger, disabled } = await walk(world);

  expect.soft(leaksIn(colleague, secrets)).toEqual([]);
  expect.soft(leaksIn(stranger, [...secrets, ...internals])).toEqual([]);
  expect.soft(disabled.filter(({ status }) => status !== 401)).toEqual([]);

  // Finding nothing counts only if there was something to find, and if each operation got past its schema.
  const unasked = (each: string) =>
    owner.some(({ path, text }) => text.includes(each) && !decodeURIComponent(path).includes(each));
  expect([...secrets, ...internals].filter((each) => !unasked(each))).toEqual([]);
  expect(owner.some(({ isStream, text }) => isStream && text.includes(`${SECRET} fragment`))).toBe(true);
  const tried = new Set(colleague.filter(({ status }) => status !== 400).map(({ operation }) => operation));
  expect([...new Set(colleague.map(({ operation }) => operation))].filter((each) => !tried.has(each))).toEqual([]);
  expect([...colleague, ...stranger].filter(({ status }) => status >= 500)).toEqual([]);
});

test("that walk finds the leaks of routes and streams that it was not told of", { timeout: 600_000 }, async () => {
  const agents = statement<object, { description: string }>((db) => db.selectFrom("agents").select("description"));
  const leaky = { summary: "Leaks", reply: z.unknown() };
  const planted = [
    route({
      ...{ ...leaky, name: "plantedRoute", method: "get", path: "/planted/{id}/skills" },
      handle: ({ read }) => read((session) => session.run(agents, {})),
    }),
    route({
      ...{ ...leaky, name: "plantedStream", method: "get", path: "/planted", streams: true },
      handle: async (given) =>
        eventStream(given, async function* () {
          yield { data: await given.read((session) => session.run(agents, {})) };
        }),
    }),
  ];
  ROUTES.push(...(planted as never[]));
  onTestFinished(() => void ROUTES.splice(-planted.length));
  const world = await workspace();
  const { colleague, stranger } = await walk(world, /^planted|^listAgents$/);

  for (const exchanges of [colleague, stranger]) {
    expect(leaksIn(exchanges, world.secrets)).toEqual(["plantedRoute", "plantedStream"]);
  }
});
