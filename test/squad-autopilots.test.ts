import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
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
      async deliver({ path, secret }: { path: string; secret: string }, delivery: string, payload: object) {
        const body = JSON.stringify(payload);
        const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
        const headers = { "x-hub-signature-256": signature, "x-github-delivery": delivery };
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
