import { expect, test } from "vitest";
import { registerProject } from "../src/people/projects.js";
import type { IssueListing, Squad } from "../src/server/wire.js";
import { search } from "../src/store/migrations/008-search.js";
import { statement } from "../src/store/statement.js";
import { squadWorkspace } from "./support/squad.js";
import { describeStores, testStore } from "./support/stores.js";

type Client = Awaited<ReturnType<typeof squadWorkspace>>["owner"];

const found = async (client: Client, words: string, more = "") =>
  (await client.get(`/issues?q=${encodeURIComponent(words)}${more}`)).items.map(({ number }: IssueListing) => number);

describeStores((fresh) => {
  const setUp = async () => squadWorkspace(await testStore(await fresh()));

  test("a replaced leader stays on, and adding a member again keeps its role", async () => {
    const { owner, core, coder, tester } = await setUp();
    await owner.patch(`/squads/${core.id}`, { leaderId: tester.id });
    const roles = ({ members }: Squad) => members.map(({ name, role }) => `${name}:${role}`);
    const path = `/squads/${core.id}/members/${coder.id}`;
    expect(roles(await owner.put(path, { type: "agent" }))).toEqual(["coder:helps", "tester:helps", "chief:"]);
    expect(roles(await owner.put(path, { type: "agent", role: "" }))[0]).toBe("coder:");
  });

  test("a limit that is removed stays removed, for a running job and for the next", async () => {
    const { owner, coder, start } = await setUp();
    const id = await owner.open(coder.party, { budget: { maxTokens: 1000, maxCostUsd: 2 } });
    const first = await start(id, coder);
    await owner.patch(`/issues/${id}`, { budget: { maxCostUsd: null } });
    expect([(await owner.issue(id)).budget, (await first.row()).budget]).toEqual(Array(2).fill({ maxTokens: 1000 }));
    await owner.patch(`/issues/${id}`, { budget: { maxTokens: null } });
    await first.complete();
    await owner.say(id, "More.");
    expect([(await owner.issue(id)).budget, (await (await start(id, coder)).row()).budget]).toEqual([{}, {}]);
  });

  test("an edit that would overwrite someone else's is refused, and one of another field is not", async () => {
    const { owner, core } = await setUp();
    const id = await owner.open();
    const comment = await owner.say(id, "First.");
    for (const [path, field, read] of [
      [`/issues/${id}`, "title", "Fix login"],
      [`/comments/${comment.id}`, "body", "First."],
      [`/squads/${core.id}`, "instructions", ""],
    ] as const) {
      await owner.patch(path, { [field]: "Theirs", expected: { [field]: read } });
      const { status, body } = await owner.send("PATCH", path, { [field]: "Mine", expected: { [field]: read } });
      expect([status, body.place]).toEqual([409, ["expected", field]]);
    }
    const expected = { body: "It hangs.", status: "todo", assignee: null, dependsOn: [], budget: {} };
    await owner.patch(`/issues/${id}`, { body: "Mine", expected });
    expect(await owner.issue(id)).toMatchObject({ title: "Theirs", body: "Mine" });
  });

  test("a search finds all its words in an issue's texts as they read now, in any script and case", async () => {
    const { owner, kernel } = await setUp();
    await owner.open(undefined, { title: "ÜBERWEISUNG Straße", body: "100% a_b C:\\x nul\0here" });
    const id = await owner.open(undefined, { title: "ΟΔΟΣΤΡΩΜΑ İstanbul", body: "1000 axb" });
    await owner.say(id, "只在登录页面 ОШИБКА");
    await owner.patch(`/comments/${(await owner.say(id, "before")).id}`, { body: "after" });
    await owner.patch(`/issues/${await owner.open(undefined, { title: "before" })}`, { title: "after" });
    const cases = {
      ...{ "u\u0308berweisung STRASSE": [1], "100%": [1], a_b: [1], "c:\\x": [1], "nul here": [1], "#1": [1] },
      ...{ οδος: [2], istanbul: [2], 登录: [2], "ошибка axb": [2], "ошибка a_b": [], before: [], after: [3, 2] },
      ...{ "!": [], "'": [], " ": [3, 2, 1] },
    };
    const check = async () => {
      for (const [words, numbers] of Object.entries(cases)) expect(await found(owner, words), words).toEqual(numbers);
    };
    await check();

    // The same for texts that were stored before there was a search.
    await kernel.store.write(async (session) => {
      await session.run(
        statement((db) => db.deleteFrom("issueTexts")),
        {},
      );
      for (const step of search()) if (typeof step === "function") await step(session);
    });
    await check();
  });

  test("an issue shows its project, and with several none is picked unasked", async () => {
    const { owner, core, kernel } = await setUp();
    await kernel.store.write((session) => registerProject(session, owner.actor.workspaceId, "/other"));
    for (const project of ["project", "other"]) await owner.open(undefined, { project });
    expect((await owner.get("/issues?q=login&project=other")).items).toMatchObject([{ projectName: "other" }]);
    const replies = [
      await owner.send("POST", "/issues", { title: "Where?" }),
      await owner.send("POST", "/issues/quick", { text: "Where?", squadId: core.id }),
    ];
    expect(replies.map(({ body }) => body.code)).toEqual(["missing_project", "missing_project"]);
  });

  test("a listing shows a member's failure until other work follows, although the leader has looked", async () => {
    const { owner, core, chief, coder, start } = await setUp();
    const id = await owner.open(core.party);
    const leader = await start(id, chief);
    await leader.say(id, coder.at);
    await leader.record();
    const worker = await start(id, coder);
    await worker.fail();
    await (await start(id, chief)).record("no_action");
    const trouble = async () => (await owner.get("/issues")).items[0].trouble;
    expect(await trouble()).toEqual({ kind: "failed", jobId: worker.jobId, agentName: "coder" });
    await owner.say(id, coder.at);
    expect(await trouble()).toBeNull();
  });

  test("a colleague learns nothing of what a private agent does on an issue", async () => {
    const { agent, person, core, chief, coder, start } = await setUp();
    const [keeper, ann] = [await person("keeper"), await person("ann")];
    const secret = await agent("SECRET", keeper, { visibility: "private" });
    const vault = await keeper.post("/squads", { name: "Vault", leaderId: secret.id });
    const parent = await ann.open(core.party);
    const annsLeader = await start(parent, chief);
    const child = await annsLeader.open();
    await annsLeader.record();

    await keeper.patch(`/issues/${child}`, { assignee: secret.party });
    const worker = await start(child, secret);
    await worker.spend(500);
    const said = await worker.say(child, `SECRET [@ann](mention://user/${ann.id})`);
    await keeper.say(child, "Go on.", said.id);
    await worker.complete("SECRET summary");
    await (await start(child, secret)).fail("SECRET failure");
    const led = await keeper.open({ type: "squad", id: vault.id });
    const leader = await start(led, secret);
    await leader.record();
    await keeper.say(led, "Again.");

    const seen = [await ann.get("/issues"), await ann.post(`/issues/${child}/comments/preview`, { body: "Hello." })];
    for (const id of [parent, child, led]) seen.push(await ann.issue(id));
    seen.push(await ann.get(`/issues/${led}/work`), (await start(parent, chief)).goal);
    expect(JSON.stringify(seen)).not.toMatch(new RegExp(`SECRET|${said.id}|"(${worker.jobId}|${leader.jobId})"`));
    const timeline = [{ type: "created" }, { type: "assigned" }, { type: "comment", triggers: [] }];
    expect(await ann.issue(led)).toMatchObject({ openJobs: 0, jobs: [], branch: null, timeline });
    expect(await ann.issue(child)).toMatchObject({ trouble: null, attention: null, usage: { tokens: 0 } });
    expect((await ann.send("POST", `/issues/${child}/comments`, { body: "Hm.", replyTo: said.id })).status).toBe(404);
    expect([await found(ann, "secret"), await found(keeper, "secret")]).toEqual([[], [2]]);
    expect(JSON.stringify(await keeper.issue(child))).toMatch(/SECRET summary.*SECRET failure/);

    await ann.say(child, coder.at);
    expect(JSON.stringify(await (await start(child, coder)).get(`/issues/${child}`))).not.toContain("SECRET");
  });
});
