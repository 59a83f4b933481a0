import { expect, onTestFinished, test } from "vitest";
import { issueRunToken } from "../src/people/tokens.js";
import { openStore } from "../src/store/open.js";
import { until } from "./support/cli.js";
import { never } from "./support/model.js";
import { serverProject } from "./support/server.js";

/** These check a signature in place of a token. */
const SIGNED = ["receiveAutopilotWebhook", "receiveGithubWebhook"];
/** All that a run may do, whatever its job. It is refused everything else but what concerns its own job or issue. */
const FOR_ANY_RUN = ["getMe", "getOpenApi"];
/** No person may call these, so the refusal says nothing of the object. */
const FOR_RUNS_ALONE = ["recordDecision"];
/** These streams cannot be read whole. What they leave out has tests of its own. */
const NEVER_END = ["streamChanges", "streamLive"];

interface Schema {
  type?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
}

interface Operation {
  operationId: string;
  requestBody?: { content: Record<string, { schema: Schema }> };
}

/** The least that passes a schema, so that a request gets as far as the check of its rights. */
function sampleOf({ type, required = [], properties = {}, ...schema }: Schema): unknown {
  if (type !== "object") return schema.enum?.[0] ?? "x";
  return Object.fromEntries(required.map((name) => [name, sampleOf(properties[name] ?? {})]));
}

/** One object of every kind, and a request for every route that names them. */
async function everyRoute() {
  const project = await serverProject({ "*": never });
  const { api, model } = project;
  const create = async (path: string, body: object) => (await api.post(path, body)).id as string;
  const job = await create("/jobs", { goal: "Never ends." });
  await until(() => expect(model.requests).toHaveLength(1));
  const agents = await create("/agents", { name: "chief", visibility: "private" });
  const assignee = { type: "agent", id: agents };
  const issues = await create("/issues", { title: "Fix it", assignee });
  const ids: Record<string, string> = {
    ...{ agents, issues, jobs: (await api.get(`/issues/${issues}`)).jobs[0].id },
    users: await create("/users", { name: "someone" }),
    tokens: await create("/tokens", { name: "spare" }),
    projects: (await api.get("/projects")).items[0].id,
    squads: await create("/squads", { name: "Core", leaderId: agents }),
    comments: await create(`/issues/${issues}/comments`, { body: "/note Seen." }),
    autopilots: await create("/autopilots", { name: "Nightly", title: "Check", assignee }),
  };
  Object.assign(ids, { "issue-jobs": ids.jobs, webhooks: ids.autopilots });
  onTestFinished(async () => {
    for (const id of [job, ids.jobs]) await api.post(`/jobs/${id}/stop`);
  });

  const paths: Record<string, Record<string, Operation>> = (await api.get("/openapi.json")).paths;
  const requests = Object.entries(paths).flatMap(([pattern, operations]) =>
    Object.entries(operations).map(([method, { operationId: name, requestBody }]) => {
      const id = pattern.includes("{") ? ids[pattern.split("/")[1] ?? ""] : "";
      expect(id, `Add an object here for ${pattern}`).toBeDefined();
      const schema = requestBody?.content["application/json"]?.schema;
      const args = [
        method.toUpperCase(),
        pattern.replaceAll(/\{\w+\}/g, id ?? ""),
        schema && sampleOf(schema),
      ] as const;
      return { name, args, namesObject: id !== "", isSigned: SIGNED.includes(name) };
    }),
  );
  expect(new Set(requests.map(({ name }) => name)).size).toBe(requests.length);
  return { ...project, job, ids, requests };
}

test("every route refuses a request with no token", async () => {
  const { api, requests } = await everyRoute();
  for (const { name, args, isSigned } of requests) {
    expect(await api.as().refusal(...args), name).toBe(isSigned ? "401 bad_signature" : "401 unauthorized");
  }
});

test("to another workspace's owner, every object is missing and every list leaves it out", async () => {
  const { serve, ids, job, requests } = await everyRoute();
  const stranger = await serve({ workspace: "other" });
  for (const { name, args, namesObject, isSigned } of requests) {
    if (FOR_RUNS_ALONE.includes(name)) expect(await stranger.refusal(...args), name).toBe("403 forbidden");
    else if (namesObject)
      expect(await stranger.refusal(...args), name).toBe(isSigned ? "401 bad_signature" : "404 not_found");
    else if (args[0] === "GET" && !NEVER_END.includes(name)) {
      const text = JSON.stringify(await stranger.get(args[1]));
      for (const id of [job, ...Object.values(ids)]) expect(text, name).not.toContain(id);
    }
  }
});

test("a run's token can do nothing outside its own job, although its originator is an owner", async () => {
  const { api, home, job, requests } = await everyRoute();
  const store = await openStore({ home, clock: Date.now });
  onTestFinished(() => store.close());
  const run = api.as(await store.write((session) => issueRunToken(session, job, 1)));

  for (const { name, args, isSigned } of requests) {
    if (FOR_ANY_RUN.includes(name)) await run.get(args[1]);
    else expect(await run.refusal(...args), name).toMatch(isSigned ? /^401/ : /^40[34]/);
  }
});

test("a member sees no job of someone else's private agent", async () => {
  const { person, job, ids } = await everyRoute();
  const member = await person("member");

  expect((await member.get("/jobs")).items).toMatchObject([{ id: job }]);
  expect(await member.refusal("GET", `/jobs/${ids.jobs}/log`)).toBe("404 not_found");
});
