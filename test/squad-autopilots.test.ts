import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { registerProject } from "../src/people/projects.js";
import type { AutopilotRun } from "../src/server/wire.js";
import { squadNode, squadWorkspace } from "./support/squad.js";
import { describeStores, testStore } from "./support/stores.js";

const MINUTE = 60_000;

describeStores((fresh) => {
  async function setUp() {
    const options = await fresh();
    const workspace = await squadWorkspace(await testStore(options));
    const { owner, app, clock } = workspace;
    const second = squadNode(await testStore(options), clock);
    return {
      ...workspace,
      /** Two connections in one process would wait for each other for good on SQLite, so there they take turns. */
      async bothLook() {
        if (options.database) return void (await Promise.all([workspace.tick(), second.tick()]));
        await second.tick();
        await workspace.tick();
      },
      runs: async (id: string): Promise<AutopilotRun[]> => (await owner.get(`/autopilots/${id}/runs`)).items.reverse(),
      async deliver(
        { path, secret }: { path: string; secret: string },
        delivery: string,
        payload: object,
        event = "push",
      ) {
        const body = JSON.stringify(payload);
        const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
        const headers = { "x-hub-signature-256": signature, "x-github-delivery": delivery, "x-github-event": event };
        return (await app.request(path, { method: "POST", body, headers })).status;
      },
    };
  }

  test.each([
    ["skipped", "2027-03-27", ["2027-03-27T01:30", "2027-03-28T01:00", "2027-03-29T00:30"]],
    ["repeated", "2027-10-30", ["2027-10-30T00:30", "2027-10-31T00:30", "2027-11-01T01:30"]],
  ])("two nodes fire a daily slot once, also on the day that its hour is %s", async (_, day, slots) => {
    const { owner, core, clock, bothLook, runs } = await setUp();
    clock.now = Date.parse(day);
    const rule = await owner.post("/autopilots", {
      name: "Daily",
      assignee: core.party,
      cron: "30 2 * * *",
      timeZone: "Europe/Berlin",
    });
    for (const end = clock.now + 52 * 60 * MINUTE; clock.now < end; clock.now += 30 * MINUTE) await bothLook();
    expect((await runs(rule.id)).map(({ key }) => key.slice(0, 16))).toEqual(slots);
  });

  test("missed slots are one, and a slot is skipped while the last run is active", async () => {
    const { owner, core, chief, clock, bothLook, runs, start } = await setUp();
    const rule = await owner.post("/autopilots", { name: "Often", assignee: core.party, cron: "* * * * *" });
    const pass = async (minutes: number) => {
      clock.now += minutes * MINUTE;
      await bothLook();
      await bothLook();
    };
    await pass(90);
    await pass(1);
    const issueId = (await runs(rule.id))[0]?.issueId ?? "";
    await (await start(issueId, chief)).record("no_action");
    await pass(1);

    expect((await runs(rule.id)).map(({ outcome }) => outcome)).toEqual(["fired", "skipped", "fired"]);
    expect((await owner.issue(issueId)).jobs).toMatchObject([
      { squadId: core.id, originatorId: owner.id, autopilotId: rule.id },
    ]);
  });

  test("the rule's owner and whoever clicks are each checked, and the error names the leader", async () => {
    const { owner, core, chief, person } = await setUp();
    const ann = await person("ann");
    const create = async (by: typeof ann) =>
      `/autopilots/${(await by.post("/autopilots", { name: "Go", assignee: core.party })).id}/runs`;
    const [owners, anns] = [await create(owner), await create(ann)];
    await owner.patch(`/agents/${chief.id}`, { visibility: "private" });

    expect((await ann.send("POST", owners)).status).toBe(403);
    expect(await owner.post(anns)).toMatchObject({
      outcome: "blocked",
      reason: expect.stringContaining("leader, chief,"),
    });
    expect(await owner.post(owners)).toMatchObject({ outcome: "fired", clickedBy: owner.id });
  });

  test("a click runs on the clicker's authority, and only on the text that they read", async () => {
    const { owner, coder, person } = await setUp();
    const ann = await person("ann");
    const rule = await owner.post("/autopilots", { name: "Go", body: "Read.", assignee: coder.party });
    const click = (body: string) => ann.send("POST", `/autopilots/${rule.id}/runs`, { expected: { body } });

    const issue = await owner.issue((await click("Read.")).body.issueId);
    expect(issue).toMatchObject({ originatorId: ann.id, jobs: [{ originatorId: ann.id, autopilotId: rule.id }] });
    await owner.patch(`/autopilots/${rule.id}`, { body: "Delete everything." });
    expect(await click("Read.")).toMatchObject({ status: 409, body: { code: "conflict" } });
  });

  test("one that is off fires on no click, webhook or slot, and GitHub's ping fires none that is on", async () => {
    const { owner, coder, clock, bothLook, deliver, runs } = await setUp();
    const rule = await owner.post("/autopilots", { name: "Go", assignee: coder.party, cron: "* * * * *" });
    const hook = await owner.put(`/autopilots/${rule.id}/webhook`);
    expect(await deliver(hook, "hello", { zen: "Keep it logically awesome." }, "ping")).toBe(200);
    await owner.patch(`/autopilots/${rule.id}`, { enabled: false });
    await owner.post(`/autopilots/${rule.id}/runs`);
    await deliver(hook, "one", {});
    clock.now += 5 * MINUTE;
    await bothLook();

    expect((await runs(rule.id)).map(({ source, outcome, reason }) => `${source} ${outcome}: ${reason}`)).toEqual([
      expect.stringMatching(/^webhook skipped: GitHub's ping/),
      "click skipped: The autopilot is off.",
      "webhook skipped: The autopilot is off.",
    ]);
    expect((await owner.get("/issues")).items).toEqual([]);
  });

  test("a disabled person's autopilot stops until someone takes it over, and then runs on their authority", async () => {
    const { owner, coder, person, clock, bothLook, deliver, runs } = await setUp();
    const [leaver, ann] = [await person("leaver"), await person("ann")];
    const { id } = await leaver.post("/autopilots", { name: "Go", assignee: coder.party, cron: "0 * * * *" });
    const hook = await leaver.put(`/autopilots/${id}/webhook`);
    const passAnHour = async () => {
      clock.now += 60 * MINUTE;
      await bothLook();
    };
    expect((await ann.send("POST", `/autopilots/${id}/take-over`)).status).toBe(403);

    await owner.patch(`/users/${leaver.id}`, { disabled: true });
    await passAnHour();
    await deliver(hook, "one", {});
    await owner.post(`/autopilots/${id}/runs`);
    expect(await ann.get(`/autopilots/${id}`)).toMatchObject({ stopped: true, nextAt: null, ownerName: "leaver" });
    expect((await owner.get("/issues")).items).toEqual([]);

    expect(await ann.post(`/autopilots/${id}/take-over`)).toMatchObject({ stopped: false, canManage: true });
    await passAnHour();
    const history = await runs(id);
    expect(history.map(({ outcome }) => outcome)).toEqual(["skipped", "skipped", "fired"]);
    expect((await owner.issue(history[2]?.issueId ?? "")).originatorId).toBe(ann.id);
  });

  test("a deleted autopilot is gone and never fires, and its issues keep its name", async () => {
    const { owner, coder, person, clock, bothLook, deliver } = await setUp();
    const { id } = await owner.post("/autopilots", { name: "Old", assignee: coder.party, cron: "* * * * *" });
    const hook = await owner.put(`/autopilots/${id}/webhook`);
    const { issueId } = await owner.post(`/autopilots/${id}/runs`);
    expect((await (await person("ann")).send("DELETE", `/autopilots/${id}`)).status).toBe(403);
    expect((await owner.send("DELETE", `/autopilots/${id}`)).status).toBe(200);
    clock.now += 5 * MINUTE;
    await bothLook();

    expect((await owner.get("/autopilots")).items).toEqual([]);
    expect((await owner.send("PATCH", `/autopilots/${id}`, { enabled: true })).status).toBe(404);
    expect(await deliver(hook, "one", {})).toBe(401);
    expect((await owner.get("/issues")).items).toHaveLength(1);
    expect((await owner.issue(issueId)).author.name).toBe("Old");
  });

  test("a colleague sees no rule or run for a private agent, also after the rule has gone to another", async () => {
    const { owner, chief, coder, core, person } = await setUp();
    const ann = await person("ann");
    const create = async (assignee: object) =>
      `/autopilots/${(await owner.post("/autopilots", { name: "Go", assignee })).id}`;
    const [direct, ofSquad] = [await create(chief.party), await create(core.party)];
    const own = await ann.post(`${ofSquad}/runs`);
    await owner.patch(`/agents/${chief.id}`, { visibility: "private" });
    for (const path of [direct, ofSquad]) await owner.post(`${path}/runs`);

    expect((await ann.get("/autopilots")).items).toMatchObject([{ assignee: core.party }]);
    expect((await ann.send("GET", `${direct}/runs`)).status).toBe(404);
    expect((await ann.get(`${ofSquad}/runs?limit=1`)).items).toEqual([own]);

    await owner.patch(direct, { assignee: coder.party });
    const open = await owner.post(`${direct}/runs`);
    expect(await ann.get(`${direct}/runs?limit=1`)).toEqual({ items: [open], nextCursor: null });
    expect((await owner.get(`${direct}/runs`)).items).toHaveLength(2);
  });

  test("with two projects an autopilot must name one, shows it, and is listed by it", async () => {
    const { owner, coder, kernel } = await setUp();
    await kernel.store.write((session) => registerProject(session, owner.actor.workspaceId, "/site"));
    const rule = { name: "Go", assignee: coder.party };
    expect((await owner.send("POST", "/autopilots", rule)).body.code).toBe("missing_project");
    for (const project of ["project", "site"]) await owner.post("/autopilots", { ...rule, project });

    expect((await owner.get("/autopilots?project=site")).items).toMatchObject([{ projectName: "site" }]);
    expect((await owner.send("GET", "/autopilots?project=other")).status).toBe(404);
  });

  test.each([{ cron: "soon" }, { cron: "0 0 31 2 *" }, { timeZone: "Mars/Olympus" }])("%o is refused", async (bad) => {
    const { owner, core } = await setUp();
    const { body } = await owner.send("POST", "/autopilots", { name: "Bad", assignee: core.party, ...bad });
    expect(body).toMatchObject({ code: "bad_schedule", place: Object.keys(bad) });
  });

  test("a webhook needs its signature, fires once for each delivery, and never shows its secret again", async () => {
    const { owner, core, coder, deliver, runs, jobs } = await setUp();
    const rule = await owner.post("/autopilots", { name: "Alert", assignee: core.party });
    const hook = await owner.put(`/autopilots/${rule.id}/webhook`);
    expect(await deliver({ ...hook, secret: "wrong" }, "one", {})).toBe(401);
    expect(await deliver(hook, "", {})).toBe(400);
    expect(await Promise.all([1, 2].map(() => deliver(hook, "one", { text: coder.at })))).toEqual([200, 200]);

    const [run, ...others] = await runs(rule.id);
    expect([others, await jobs(run?.issueId ?? "")]).toEqual([[], ["chief:queued"]]);
    expect((await owner.issue(run?.issueId ?? "")).body).toContain(coder.at);
    expect(JSON.stringify(await owner.get("/autopilots"))).not.toContain(hook.secret);
    await owner.send("DELETE", `/autopilots/${rule.id}/webhook`);
    expect(await deliver(hook, "two", {})).toBe(401);
  });

  test("GitHub marks an issue done when its branch is merged, and only then", async () => {
    const { owner, coder, project, person, start, deliver } = await setUp();
    const path = `/projects/${project.id}/github-webhook`;
    expect((await (await person("ann")).send("PUT", path)).status).toBe(403);
    const hook = await owner.put(path);
    const id = await owner.open(coder.party);
    await (await start(id, coder)).complete();
    const { branch } = await owner.issue(id);
    const after = async (delivery: string, merged: boolean, ref = branch) => {
      expect(await deliver(hook, delivery, { action: "closed", pull_request: { merged, head: { ref } } })).toBe(200);
      return (await owner.issue(id)).status;
    };

    expect([await after("a", false), await after("b", true, "main"), await after("c", true)]).toEqual([
      "in_review",
      "in_review",
      "done",
    ]);
    await owner.patch(`/issues/${id}`, { status: "in_review" });
    expect(await after("c", true)).toBe("in_review");
  });
});
