import { expect, test } from "vitest";
import { registerProject } from "../src/people/projects.js";
import type { IssueJob } from "../src/server/wire.js";
import { outcomes, squadWorkspace } from "./support/squad.js";
import { describeStores, testStore } from "./support/stores.js";

describeStores((fresh) => {
  const setUp = async () => squadWorkspace(await testStore(await fresh()));

  test("an assigned agent's issue follows its job, and its summary is its comment", async () => {
    const { owner, coder, start } = await setUp();
    const id = await owner.open(coder.party, { status: "backlog" });
    expect(outcomes(await owner.patch(`/issues/${id}`, { status: "todo" }))).toEqual(["coder:queued"]);
    await (await start(id, coder)).fail();
    expect(await owner.issue(id)).toMatchObject({ status: "blocked", attention: "failure" });

    await owner.say(id, "Try again.");
    await (await start(id, coder)).complete("FIXED");
    expect((await owner.issue(id)).timeline.slice(-3)).toMatchObject([
      { type: "status", to: "in_progress" },
      { type: "comment", body: "FIXED", author: { id: coder.id }, originator: { id: owner.id } },
      { type: "status", to: "in_review" },
    ]);
  });

  test("a worker that moves its issue to review and then fails leaves it blocked", async () => {
    const { owner, coder, tester, start, jobs } = await setUp();
    const first = await owner.open(coder.party);
    const second = await owner.open(tester.party, { dependsOn: [first] });
    const worker = await start(first, coder);
    await worker.patch(`/issues/${first}`, { status: "in_review" });
    await worker.fail();
    expect([(await owner.issue(first)).status, await jobs(second)]).toEqual(["blocked", []]);
  });

  test("an edit takes a comment's whole draft, and cannot move the reply", async () => {
    const { owner } = await setUp();
    const id = await owner.open(undefined);
    const { id: replyTo } = await owner.say(id, "One.");
    const path = `/comments/${(await owner.say(id, "Two.", replyTo)).id}`;
    await owner.patch(path, { body: "Three.", replyTo });
    expect((await owner.send("PATCH", path, { body: "Four.", replyTo: null })).body.place).toEqual(["replyTo"]);
    expect((await owner.issue(id)).timeline.at(-1)).toMatchObject({ body: "Three.", replyTo });
  });

  test("an assignee waits for its dependencies, which can form no cycle", async () => {
    const { owner, coder, tester, start, jobs } = await setUp();
    const first = await owner.open(coder.party);
    const second = await owner.open(tester.party, { dependsOn: ["#1"] });
    const { body } = await owner.send("PATCH", `/issues/${first}`, { title: "Other", dependsOn: [second] });
    expect(body).toMatchObject({ code: "dependency_cycle", detail: expect.stringContaining("#1 → #2 → #1") });
    expect((await owner.issue(first)).title).toBe("Fix login");

    const worker = await start(first, coder);
    await worker.patch(`/issues/${first}`, { status: "in_review" });
    expect(await jobs(second)).toEqual([]);
    await worker.complete();
    await owner.patch(`/issues/${first}`, { status: "done" });
    expect(await jobs(second)).toEqual(["tester:queued"]);
  });

  test.each(["complete", "fail", "stop"] as const)("a consulted leader is woken once on %s", async (how) => {
    const { owner, core, chief, coder, start, jobs } = await setUp();
    const id = await owner.open();
    await owner.say(id, core.at);
    const leader = await start(id, chief);
    expect((await leader.send("PATCH", `/issues/${id}`, { status: "in_progress" })).status).toBe(403);
    await leader.say(id, coder.at);
    await leader.record();
    await (await start(id, coder))[how](`NEWS for ${chief.at}`);

    expect((await jobs(id)).slice(2)).toEqual(["chief:queued"]);
    expect((await start(id, chief)).goal).toContain(how === "stop" ? "A person stopped it." : "NEWS");
    expect((await owner.issue(id)).status).toBe("todo");
  });

  test.each(["its worker", "a person"])("a child that %s settles wakes the leader once, on the parent", async (by) => {
    const { owner, core, chief, coder, start, jobs } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    const child = await leader.open(coder.party, { title: "Part" });
    await leader.record();
    const worker = await start(child, coder);
    if (by === "a person") await owner.patch(`/issues/${child}`, { status: "cancelled" });
    else await worker.complete("RESULT");

    const woken = await start(id, chief);
    expect(woken.goal).toMatch(by === "a person" ? /#2 Part is now cancelled/ : /#2 Part is now in_review.*RESULT/s);
    await (by === "a person" ? worker.stop() : owner.patch(`/issues/${child}`, { status: "done" }));
    expect(await jobs(id)).toEqual(["chief:completed", "chief:in_progress"]);
  });

  test("two leaders whose requests share one job are each woken", async () => {
    const { owner, core, chief, coder, tester, start, jobs } = await setUp();
    const side = await owner.post("/squads", { name: "Side", leaderId: coder.id });
    const asked = await owner.post("/squads", { name: "Asked", leaderId: tester.id });
    const id = await owner.open();
    await owner.say(id, `${core.at} ${side.mention}`);
    for (const who of [chief, coder]) {
      const leader = await start(id, who);
      await leader.say(id, asked.mention);
      await leader.record();
    }
    await (await start(id, tester)).record();
    expect((await jobs(id)).slice(2)).toEqual(["tester:completed", "chief:queued", "coder:queued"]);
  });

  test("a failure on a child that no leader hears of is put before whoever asked", async () => {
    const { owner, core, chief, coder, tester, start, person } = await setUp();
    const id = await owner.open(core.party);
    const child = await (await start(id, chief)).open(coder.party);
    const ann = await person("ann");
    await ann.say(child, tester.at);
    await (await start(child, tester)).fail();
    await (await start(child, coder)).fail();
    expect([(await ann.issue(child)).attention, (await owner.issue(child)).attention]).toEqual(["failure", null]);
  });

  test("what depends on an issue starts although its squad is archived while the leader moves it", async () => {
    const { owner, core, chief, tester, start, jobs } = await setUp();
    const first = await owner.open(core.party);
    const second = await owner.open(tester.party, { dependsOn: [first] });
    const leader = await start(first, chief);
    await leader.patch(`/issues/${first}`, { status: "in_review" });
    await owner.post(`/squads/${core.id}/archive`);
    await leader.record();
    expect(await jobs(second)).toEqual(["tester:queued"]);
  });

  test("a leader that never ran has no decision", async () => {
    const { owner, core, run } = await setUp();
    const id = await owner.open(core.party);
    const { jobs } = await owner.issue(id);
    await owner.patch(`/issues/${id}`, { status: "cancelled" });
    await (await run(jobs[0] as IssueJob, owner.actor.workspaceId)).stop();
    expect((await owner.issue(id)).jobs).toMatchObject([{ status: "cancelled", decision: null }]);
  });

  test("a comment that is taken back before its job runs leaves the issue where it was", async () => {
    const { owner, coder, start, run } = await setUp();
    const id = await owner.open(coder.party);
    await (await start(id, coder)).complete();
    const said = await owner.say(id, "One more thing.");
    const job = await owner.get(`/issue-jobs/${said.triggers[0].jobId}`);
    await owner.patch(`/comments/${said.id}`, { body: "/note Never mind." });
    await (await run(job, owner.actor.workspaceId)).stop();
    expect(await owner.issue(id)).toMatchObject({ status: "in_review", attention: null, openJobs: 0 });
  });

  test("a refusal names the field whose value is at fault", async () => {
    const { owner, core, chief, kernel } = await setUp();
    await kernel.store.write((session) => registerProject(session, owner.actor.workspaceId, "/other"));
    const fine = { title: "Part", project: "project" };
    const id = await owner.open(undefined, fine);
    const nobody = { type: "agent", id: "nobody" };
    const requests: [string, string, object | undefined, unknown][] = [
      ["POST", "/issues", { ...fine, assignee: nobody }, ["assignee"]],
      ["POST", "/issues", { ...fine, parentId: "9" }, ["parentId"]],
      ["POST", "/issues", { ...fine, parentId: id, project: "other" }, ["project"]],
      ["POST", "/issues", { ...fine, dependsOn: [id, "9"] }, ["dependsOn", 1]],
      ["PATCH", `/issues/${id}`, { assignee: { type: "user", id: "nobody" } }, ["assignee"]],
      ["POST", "/issues/quick", { text: "Go.", squadId: "nobody" }, ["squadId"]],
      ["POST", `/issues/${id}/comments`, { body: "Yes.", replyTo: "nothing" }, ["replyTo"]],
      ["POST", "/squads", { name: "New", leaderId: "nobody" }, ["leaderId"]],
      ["PATCH", `/squads/${core.id}`, { members: [chief.party, nobody] }, ["members", 1, "id"]],
      ["PUT", `/squads/${core.id}/members/nobody`, { type: "agent" }, undefined],
      ["POST", "/autopilots", { name: "Go", assignee: nobody }, ["assignee"]],
      ["GET", "/issues?parentId=9", undefined, ["parentId"]],
      ["GET", `/issues?cursor=${(await owner.get("/agents?limit=1")).nextCursor}`, undefined, ["cursor"]],
    ];
    for (const [method, path, body, place] of requests) {
      const reply = await owner.send(method, path, body);
      expect([reply.status >= 400, reply.body.place], `${method} ${path}`).toEqual([true, place]);
    }
  });

  test("a leader gives an agent work one way, and cannot finish the issue", async () => {
    const { owner, core, chief, coder, tester, start } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    await leader.say(id, coder.at);
    const child = await leader.post("/issues", { title: "Part", assignee: coder.party });
    await leader.open(tester.party, { dependsOn: [child.id] });

    expect(outcomes(child)).toEqual(["coder:duplicate_delegation"]);
    expect(outcomes(await leader.say(id, `${tester.at} ${core.at}`))).toEqual([
      "tester:duplicate_delegation",
      "Core:self_trigger",
    ]);
    expect((await leader.send("PATCH", `/issues/${id}`, { status: "done" })).status).toBe(403);
    expect((await (await start(id, coder)).send("PATCH", `/issues/${id}`, { status: "in_review" })).status).toBe(403);
  });

  test("a leader that ends without a record is recorded as failed, and a new leader takes what was deferred", async () => {
    const { owner, core, chief, tester, start, jobs } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    await owner.say(id, "More.");
    await owner.patch(`/squads/${core.id}`, { leaderId: tester.id });
    await leader.fail();

    expect(await owner.get(`/issue-jobs/${leader.jobId}`)).toMatchObject({ decision: { outcome: "failed" } });
    expect(await jobs(id)).toEqual(["chief:failed", "tester:queued"]);
  });

  test("a family's jobs share one budget, and raising it lets them go on", async () => {
    const { owner, coder, tester, start } = await setUp();
    const id = await owner.open(coder.party, { budget: { maxTokens: 1000 } });
    const first = await start(id, coder);
    await first.spend(400);
    const second = await start(await owner.open(tester.party, { parentId: id }), tester);
    const allowed = async (job: typeof first) => (await job.row()).budget.maxTokens;
    expect([await allowed(first), await allowed(second)]).toEqual([700, 300]);

    await first.spend(100);
    await first.complete();
    expect(await allowed(second)).toBe(500);
    await owner.patch(`/issues/${id}`, { budget: { maxTokens: 2000 } });
    expect([await allowed(second), (await owner.issue(id)).usage.tokens]).toEqual([1500, 500]);
  });

  test("a quick create's issue is the squad's, and its leader is then woken on it", async () => {
    const { owner, core, coder, run, jobs } = await setUp();
    const { jobId } = await owner.post("/issues/quick", { text: "Login hangs.", squadId: core.id });
    const leader = await run(await owner.get(`/issue-jobs/${jobId}`), owner.actor.workspaceId);
    const id = await leader.open(coder.party);
    expect((await leader.send("POST", "/issues", { title: "Again" })).status).toBe(409);
    await leader.record();

    expect(leader.goal).toBe("Login hangs.");
    expect(await owner.issue(id)).toMatchObject({ assignee: core.party, parentId: null, originatorId: owner.id });
    expect(await jobs(id)).toEqual(["chief:completed", "chief:queued"]);
  });

  test("issues are listed newest first, by page and by filter", async () => {
    const { owner, coder } = await setUp();
    for (const assignee of [undefined, coder.party, undefined]) await owner.open(assignee);
    const numbers = async (query: string) =>
      (await owner.get(`/issues?${query}`)).items.map((each: { number: number }) => each.number);
    const { nextCursor } = await owner.get("/issues?limit=2");
    expect([await numbers("limit=2"), await numbers(`cursor=${nextCursor}`)]).toEqual([[3, 2], [1]]);
    expect([await numbers("status=todo"), await numbers(`assigneeId=${coder.id}`)]).toEqual([[3, 1], [2]]);
    await owner.open(undefined, { parentId: "1" });
    expect(await numbers("parentId=1")).toEqual([4]);
  });
});
