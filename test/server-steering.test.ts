import { expect, test } from "vitest";
import { until } from "./support/cli.js";
import { bash, call, complete, httpError, never, type Script, write } from "./support/model.js";
import { serverProject } from "./support/server.js";
import { describeStores } from "./support/stores.js";

const ask = (question: string) => call("ask_user", { question });

describeStores((fresh) => {
  const project = async (script: Script, settings = {}) =>
    serverProject(script, { settings: { database: (await fresh()).database, ...settings } });

  test("a message answers the open question, the one that it names, or none", async () => {
    const { api, model } = await project({ lead: [ask("Which colour?"), ask("Which size?"), complete("Done.")] });
    const { id } = await api.post("/jobs", { goal: "Paint" });
    const answers = (await api.settled(id)).approvals[0]?.id;
    const path = `/jobs/${id}/messages`;

    await api.post(path, { to: "lead", text: "Mind the rug", answers: null });
    expect((await api.settled(id)).approvals).toMatchObject([{ id: answers, status: "pending" }]);
    await api.post(path, { to: "lead", text: "ΟΔΟΣΤΡΩΜΑ grey", answers });
    expect((await api.settled(id)).approvals).toMatchObject([{ status: "approved" }, { status: "pending" }]);
    expect(model.of("lead")[1]?.text).toContain("Mind the rug");

    expect(await api.refusal("POST", path, { to: "lead", text: "Red", answers })).toBe("409 already_decided");
    await api.post(path, { to: "lead", text: "大きいサイズ" });
    expect((await api.settled(id)).status).toBe("completed");
    expect((await api.get(`/jobs/${id}/log?type=approval.decided`)).items).toMatchObject([
      { answer: "ΟΔΟΣΤΡΩΜΑ grey" },
      { answer: "大きいサイズ" },
    ]);

    const found = async (q: string) => (await api.get(`/jobs?${new URLSearchParams({ q })}`)).items.length;
    for (const q of ["οδος", "ｻｲｽﾞ", "COLOUR rug", "ＰＡＩＮＴ", ""]) expect(await found(q), q).toBe(1);
    expect(await found("Red")).toBe(0);
  });

  test("a resume says which budget is still spent", async () => {
    const { api } = await project({ lead: [call("find", { pattern: "*" }), complete("Done.")] });
    const { id } = await api.post("/jobs", { goal: "Look", maxTokens: 10 });
    await api.settled(id);
    expect((await api.post(`/jobs/${id}/resume`, { maxTokens: 20 })).spent).toContain("20 tokens");
    expect(await api.post(`/jobs/${id}/resume`, { maxTokens: 100_000 })).toEqual({});
    expect((await api.settled(id)).status).toBe("completed");
  });

  test("a dismissed failure needs nobody until the job fails again", async () => {
    const { api, person } = await project({ lead: () => httpError(400, {}, "No.") });
    const { id } = await api.post("/jobs", { goal: "Fail" });
    await api.settled(id);
    expect(await (await person("member")).refusal("POST", `/jobs/${id}/dismiss`)).toBe("403 forbidden");
    await api.post(`/jobs/${id}/dismiss`);
    expect((await api.get("/needs-you")).items).toEqual([]);
    await api.post(`/jobs/${id}/continue`, { text: "Again" });
    await api.settled(id);
    expect((await api.get("/needs-you")).items).toMatchObject([{ job: { id } }]);
  });

  test("a job that pauses lets the next have its folder, and each undoes only its own work", async () => {
    let open = () => {};
    const opened = new Promise<void>((resolve) => (open = resolve));
    const first = [write("a.txt"), bash("echo c > c.txt"), complete("First.", ["a.txt", "c.txt"])];
    const second = [write("b.txt"), complete("Second.", ["b.txt"])];
    const { api } = await project(
      { lead: ({ text, step }) => (text.includes("Goal two") ? second[step] : opened.then(() => first[step])) },
      { permissions: { ask: ["Bash(echo *)"] } },
    );
    const one = await api.post("/jobs", { goal: "Goal one" });
    await until(async () => expect((await api.get(`/jobs/${one.id}`)).runs).toHaveLength(1));
    const two = await api.post("/jobs", { goal: "Goal two" });
    await until(async () => expect((await api.get("/jobs")).items[0].heldUpBy).toBe(one.id));

    open();
    expect((await api.settled(two.id)).status).toBe("completed");
    await api.post(`/jobs/${one.id}/approvals/${(await api.settled(one.id)).approvals[0]?.id}/approve`);
    expect((await api.settled(one.id)).status).toBe("completed");
    expect((await api.post(`/jobs/${one.id}/undo`)).paths).toEqual(["a.txt", "c.txt"]);
    expect((await api.post(`/jobs/${two.id}/undo`)).paths).toEqual(["b.txt"]);
  });

  test("a paused job with a command still running keeps its folder, and the next says so", async () => {
    const first = [bash("sleep 600", { background: true }), ask("Go on?")];
    const { api } = await project({ lead: ({ text, step }) => (text.includes("Goal two") ? never() : first[step]) });
    const one = await api.post("/jobs", { goal: "Goal one" });
    await api.settled(one.id);
    const two = await api.post("/jobs", { goal: "Goal two" });
    const waitingFor = { kind: "lock", holder: `job ${one.id}`, paused: true };
    await until(async () => expect((await api.get(`/jobs/${two.id}`)).tasks).toMatchObject([{ waitingFor }]));
  });
});
