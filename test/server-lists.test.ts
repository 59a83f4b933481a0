import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "./support/cli.js";
import { bash, call, complete, type Script } from "./support/model.js";
import { listenTo, serverProject } from "./support/server.js";
import { describeStores } from "./support/stores.js";

const idsOf = ({ items }: { items: { id: string }[] }) => items.map(({ id }) => id);

describeStores((fresh) => {
  const project = async (script: Script, settings = {}) =>
    serverProject(script, { settings: { database: (await fresh()).database, ...settings } });

  test("one key starts one job, on whichever node and however many ask at once", async () => {
    const { api, serve, person } = await project({ "*": [complete("Done.")] });
    const [other, someone] = [await serve(), await person("member")];
    const request = ["/jobs", { goal: "Once." }, { "idempotency-key": "k" }] as const;

    const first = await api.post(...request);
    expect(await Promise.all([other.post(...request), other.post(...request)])).toEqual([first, first]);
    expect(await api.refusal("POST", "/jobs", { goal: "Other." }, request[2])).toBe("422 key_reused");
    expect(await someone.post(...request)).not.toEqual(first);
  });

  test("jobs are paged newest first, and filtered by project, originator and state", async () => {
    const { top, dir, serve, person } = await project({ "*": [complete("Done.")] });
    mkdirSync(join(top, "site"));
    const [api, someone] = [await serve({ dirs: [dir, join(top, "site")] }), await person("member")];
    expect(await api.refusal("POST", "/jobs", { goal: "Where?" })).toBe("422 missing_project");
    const ids = [];
    for (const [by, name] of [
      [api, "site"],
      [someone, "project"],
      [api, "project"],
    ] as const) {
      ids.unshift((await api.settled((await by.post("/jobs", { goal: "Go.", project: name })).id)).id);
    }

    const first = await api.get("/jobs?limit=2&state=completed");
    const second = await api.get(`/jobs?limit=2&cursor=${first.nextCursor}`);
    expect([idsOf(first), idsOf(second), second.nextCursor]).toEqual([ids.slice(0, 2), ids.slice(2), null]);
    expect(idsOf(await api.get("/jobs?project=site"))).toEqual([ids[2]]);
    expect(idsOf(await api.get(`/jobs?originatorId=${someone.id}`))).toEqual([ids[1]]);
    expect(idsOf(await api.get("/jobs?state=running"))).toEqual([]);
    expect((await api.get("/projects/site")).profiles.length).toBeGreaterThan(0);
  });

  test("a call and a question wait for the originator, and for no other member", async () => {
    const script = { lead: [bash("echo hi"), call("ask_user", { question: "Which?" }), complete("Done.")] };
    const { person, model } = await project(script, { permissions: { ask: ["Bash(echo *)"] } });
    const [mine, other] = [await person("member"), await person("member")];
    const { id } = await mine.post("/jobs", { goal: "Ask." });
    const asked = (tool: string) =>
      until(async () => {
        const { items } = await mine.get("/needs-you");
        expect(items).toMatchObject([{ job: { id }, approvals: [{ tool, member: "lead" }] }]);
        return `/jobs/${id}/approvals/${items[0].approvals[0].id}`;
      });

    const approval = await asked("bash");
    expect((await other.get("/needs-you")).items).toEqual([]);
    expect(await other.get(`/jobs/${id}`)).toMatchObject({ canManage: false, originatorId: mine.id });
    for (const path of [`${approval}/approve`, `${approval}/deny`, `/jobs/${id}/stop`, `/jobs/${id}/resume`]) {
      expect(await other.refusal("POST", path)).toBe("403 forbidden");
    }
    await mine.post(`${approval}/deny`, { reason: "NOT-NOW" });
    await asked("ask_user");
    expect(await mine.refusal("POST", `${approval}/approve`)).toBe("409 already_decided");
    await mine.post(`/jobs/${id}/messages`, { to: "lead", text: "THE-BLUE" });

    expect((await mine.settled(id)).status).toBe("completed");
    expect(model.requests.at(-1)?.text).toMatch(/NOT-NOW.*THE-BLUE/s);
    expect(await mine.refusal("POST", `/jobs/${id}/undo`)).toBe("403 forbidden");
  });

  test("changes made on another node reach a reader as hints", async () => {
    const { api, serve } = await project({});
    const other = await serve();
    const { items } = listenTo(await api.request("GET", "/changes"));
    await until(() => expect(items).toEqual([{ jobIds: null }]));

    await other.post("/users", { name: "x" });
    await until(() => expect(items.length).toBeGreaterThan(1));
  });

  test("a failure needs a person, in its own workspace alone", async () => {
    const { api, serve } = await project({ lead: [call("fail", { reason: "NO-WAY" })] });
    const stranger = await serve({ workspace: "other" });
    const { id } = await api.settled((await api.post("/jobs", { goal: "Ours." })).id);

    expect((await api.get("/needs-you")).items).toMatchObject([{ job: { id, failure: { message: "NO-WAY" } } }]);
    expect((await stranger.get("/needs-you")).items).toEqual([]);
  });
});
