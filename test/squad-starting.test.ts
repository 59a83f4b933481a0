import { expect, test } from "vitest";
import { outcomes, squadWorkspace } from "./support/squad.js";
import { describeStores, testStore } from "./support/stores.js";

describeStores((fresh) => {
  const setUp = async () => squadWorkspace(await testStore(await fresh()));

  test.each([
    ["backlog", "backlog"],
    ["done", "closed"],
    ["cancelled", "closed"],
  ])(
    "a plain comment in %s starts nobody, says why, and is given to the job that To do starts",
    async (status, why) => {
      const { owner, coder, start, jobs } = await setUp();
      const id = await owner.open(coder.party, { status });
      const preview = await owner.post(`/issues/${id}/comments/preview`, { body: "THOUGHT" });
      expect([outcomes(preview), outcomes(await owner.say(id, "THOUGHT"))]).toEqual(Array(2).fill([`coder:${why}`]));
      await owner.patch(`/comments/${(await owner.say(id, "MISTAKE")).id}`, { body: "/note MISTAKE" });
      expect(await jobs(id)).toEqual([]);

      expect(outcomes(await owner.patch(`/issues/${id}`, { status: "todo" }))).toEqual(["coder:queued"]);
      const first = await start(id, coder);
      expect(first.goal.match(/THOUGHT|MISTAKE/g)).toEqual(["THOUGHT"]);
      await first.complete();
      await owner.patch(`/issues/${id}`, { status: "todo" });
      expect((await start(id, coder)).goal).not.toContain("THOUGHT");
    },
  );

  test("a mention or a reply still starts an agent, and no fallback starts the assignee", async () => {
    const { owner, coder, tester, start, jobs } = await setUp();
    const id = await owner.open(coder.party, { status: "backlog" });
    await owner.say(id, tester.at);
    const busy = await start(id, tester);
    expect(outcomes(await owner.say(id, "Why?", (await busy.say(id, "Looking.")).id))).toEqual(["tester:deferred"]);
    await busy.complete();
    await (await start(id, tester)).fail();
    expect(await jobs(id)).toEqual(["tester:completed", "tester:failed"]);
  });

  test("a plain comment waits for the dependencies, also those that were added after the first turn", async () => {
    const { owner, coder, start, jobs } = await setUp();
    const [first, id] = [await owner.open(), await owner.open(coder.party)];
    await (await start(id, coder)).fail();
    await owner.patch(`/issues/${id}`, { dependsOn: [first] });
    expect(outcomes(await owner.say(id, "LATER"))).toEqual(["coder:dependencies"]);
    expect(await jobs(id)).toEqual(["coder:failed"]);
    await owner.patch(`/issues/${first}`, { status: "done" });
    expect((await start(id, coder)).goal).toContain("LATER");
  });

  test("a dependency that its agent has moved to review counts once that job has ended", async () => {
    const { owner, coder, tester, start, jobs } = await setUp();
    const first = await owner.open(coder.party);
    const worker = await start(first, coder);
    await worker.patch(`/issues/${first}`, { status: "in_review" });
    const second = await owner.open(tester.party, { dependsOn: [first] });
    expect(await jobs(second)).toEqual([]);
    await worker.complete();
    expect(await jobs(second)).toEqual(["tester:queued"]);
  });

  test("a move to To do joins a job that is queued, and a move to review starts none", async () => {
    const { owner, coder, start, jobs } = await setUp();
    const [id, parked] = [await owner.open(coder.party), await owner.open(coder.party, { status: "backlog" })];
    expect(outcomes(await owner.patch(`/issues/${id}`, { status: "todo" }))).toEqual(["coder:coalesced"]);
    await (await start(id, coder)).complete();
    await owner.patch(`/issues/${parked}`, { status: "in_review" });
    expect([(await owner.issue(id)).status, await jobs(parked)]).toEqual(["in_review", []]);
  });

  test("work that is under way when its squad is archived comes back to the leader", async () => {
    const { owner, core, chief, coder, tester, start, jobs } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    await leader.say(id, coder.at);
    await leader.record();
    const child = await owner.open(tester.party, { parentId: id });
    const workers = [await start(id, coder), await start(child, tester)];
    await owner.post(`/squads/${core.id}/archive`);
    expect(await jobs(id)).toEqual(["chief:completed", "coder:in_progress"]);

    const statuses = [];
    for (const [n, worker] of workers.entries()) {
      await worker.complete(`RESULT ${n}`);
      const woken = await start(id, chief);
      expect(woken.goal).toContain(`RESULT ${n}`);
      await woken.complete();
      statuses.push((await owner.issue(id)).status);
    }
    expect(statuses).toEqual(["in_progress", "in_review"]);
  });

  test("a leader whose squad is archived during its last turn can still put the issue up for review", async () => {
    const { owner, core, chief, start } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    await owner.post(`/squads/${core.id}/archive`);
    await leader.patch(`/issues/${id}`, { status: "in_review" });
    await leader.record();
    expect((await owner.issue(id)).status).toBe("in_review");
  });

  test.each(["backlog", "done", "cancelled"])(
    "a deferred plain comment does not start an issue that is in %s by then",
    async (status) => {
      const { owner, coder, start, jobs, person } = await setUp();
      const id = await owner.open(coder.party);
      const first = await start(id, coder);
      await owner.say(id, "LATER");
      await (await person("ann")).patch(`/issues/${id}`, { status });
      await first.complete();
      expect(await jobs(id)).toEqual(["coder:completed", "coder:cancelled"]);
      await owner.patch(`/issues/${id}`, { status: "todo" });
      expect((await start(id, coder)).goal).toContain("LATER");
    },
  );

  test("a child that depends on its parent does not keep the parent from review", async () => {
    const { owner, core, chief, coder, start, jobs } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    const child = await leader.open(coder.party, { parentId: id, dependsOn: [id] });
    await leader.patch(`/issues/${id}`, { status: "in_review" });
    await leader.record();
    expect(await jobs(child)).toEqual(["coder:queued"]);
  });

  test("an issue that cannot go on because its person was disabled is put before the owner", async () => {
    const { owner, coder, person } = await setUp();
    const [ann, first] = [await person("ann"), await owner.open()];
    const id = await ann.open(coder.party, { dependsOn: [first] });
    await owner.patch(`/users/${ann.id}`, { disabled: true });
    await owner.patch(`/issues/${first}`, { status: "done" });
    expect((await owner.issue(id)).attention).toBe("failure");
  });

  test("a leader's turn that was deferred when its squad was archived is still taken", async () => {
    const { owner, core, chief, start } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    await owner.say(id, "MORE");
    await owner.post(`/squads/${core.id}/archive`);
    await leader.record();
    expect((await start(id, chief)).goal).toContain("MORE");
  });

  test("a child that a person made wakes the leader once, unless the parent has not begun", async () => {
    const { owner, core, chief, coder, start, jobs, person } = await setUp();
    const [id, parked] = [await owner.open(core.party), await owner.open(core.party, { status: "backlog" })];
    await (await start(id, chief)).record("no_action");
    const ann = await person("ann");
    for (const parentId of [id, parked]) {
      const child = await ann.open(coder.party, { parentId });
      await (await start(child, coder)).complete("RESULT");
      await ann.patch(`/issues/${child}`, { status: "done" });
    }
    expect([await jobs(id), await jobs(parked)]).toEqual([["chief:completed", "chief:queued"], []]);
    expect(await start(id, chief)).toMatchObject({ id: ann.id, goal: expect.stringContaining("RESULT") });
  });

  test("a leader hears from the worker of a child that a person has taken over", async () => {
    const { owner, core, chief, coder, start } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    const child = await leader.open(coder.party);
    await leader.record();
    const worker = await start(child, coder);
    await owner.patch(`/issues/${child}`, { assignee: { type: "user", id: owner.id } });
    await worker.complete("RESULT");
    expect((await start(id, chief)).goal).toContain("RESULT");
  });

  test.each(["a child", "a mention"])("a leader cannot move to review while the work of %s is open", async (by) => {
    const { owner, core, chief, coder, start } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    await leader.patch(`/issues/${id}`, { status: "in_review" });
    const place = by === "a child" ? await leader.open(coder.party) : await leader.say(id, coder.at).then(() => id);
    expect((await leader.send("PATCH", `/issues/${id}`, { status: "in_review" })).body.code).toBe("work_open");
    await leader.record();
    expect((await owner.issue(id)).status).toBe("in_progress");

    await (await start(place, coder)).complete();
    const woken = await start(id, chief);
    await woken.patch(`/issues/${id}`, { status: "in_review" });
    await woken.record();
    expect((await owner.issue(id)).status).toBe("in_review");
  });
});
