import { expect, test } from "vitest";
import { insertRows } from "../src/store/statement.js";
import { NODE } from "./support/kernel.js";
import { outcomes, squadWorkspace } from "./support/squad.js";
import { describeStores, testStore } from "./support/stores.js";

describeStores((fresh) => {
  const setUp = async () => squadWorkspace(await testStore(await fresh()));

  test("a private agent runs for its owner and admins, and others see neither it nor what it does", async () => {
    const { agent, person, chief } = await setUp();
    const [keeper, outsider, admin] = [
      await person("keeper"),
      await person("outsider"),
      await person("admin", "admin"),
    ];
    const secret = await agent("secret", keeper, { visibility: "private" });
    const vault = await keeper.post("/squads", { name: "Vault", leaderId: secret.id });
    const id = await outsider.open();

    expect((await outsider.say(id, `${secret.at} ${vault.mention}`)).triggers).toMatchObject([
      { target: { name: "unknown" }, reason: "not_allowed" },
      { agentId: null, reason: "not_allowed" },
    ]);
    expect(outcomes(await keeper.say(id, secret.at))).toEqual(["secret:queued"]);
    expect(outcomes(await admin.say(id, secret.at))).toEqual(["secret:deferred"]);
    expect((await outsider.issue(id)).jobs).toEqual([]);
    expect(await outsider.get(`/squads/${vault.id}`)).toMatchObject({
      leader: { status: null },
      canManage: false,
      canInvoke: false,
    });
    expect(JSON.stringify([await outsider.get("/agents"), await outsider.get("/mentions")])).not.toContain(secret.id);

    const refusals = [
      await outsider.send("GET", `/agents/${secret.id}`),
      await outsider.send("POST", "/squads", { name: "Mine", leaderId: chief.id, members: [secret.party] }),
      await outsider.send("PATCH", `/issues/${id}`, { assignee: secret.party }),
      await outsider.send("POST", "/issues/quick", { text: "Go.", squadId: vault.id }),
      await outsider.send("POST", `/squads/${vault.id}/archive`),
      await outsider.send("PATCH", `/agents/${chief.id}`, { name: "mine" }),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([404, 404, 403, 403, 403, 403]);
  });

  test("a private agent cannot come into view under a name that was taken meanwhile", async () => {
    const { agent, person } = await setUp();
    const keeper = await person("keeper");
    const secret = await agent("twin", keeper, { visibility: "private" });
    await agent("twin", await person("outsider"));
    expect((await keeper.send("PATCH", `/agents/${secret.id}`, { visibility: "workspace" })).status).toBe(409);
  });

  test("a deferred job passes the gate again when its turn comes", async () => {
    const { owner, person, coder, start, jobs } = await setUp();
    const id = await owner.open(coder.party);
    const busy = await start(id, coder);
    await (await person("ann")).say(id, "Me too.");
    await owner.patch(`/agents/${coder.id}`, { visibility: "private" });
    await busy.complete();

    expect(await jobs(id)).toEqual(["coder:completed", "coder:cancelled"]);
    expect((await owner.issue(id)).timeline.at(-1)).toMatchObject({ type: "dropped", reason: "not_allowed" });
  });

  test("another workspace's objects do not exist", async () => {
    const store = await testStore(await fresh());
    const [ours, theirs] = [await squadWorkspace(store), await squadWorkspace(store, "other")];
    const [own, other] = [await ours.owner.open(), await theirs.owner.open()];
    const comment = await theirs.owner.say(other, "Ours.");
    const replies = [
      await ours.owner.send("GET", `/issues/${other}`),
      await ours.owner.send("GET", `/squads/${theirs.core.id}`),
      await ours.owner.send("PATCH", `/comments/${comment.id}`, { body: "Mine." }),
      await ours.owner.send("PATCH", `/issues/${own}`, { dependsOn: [other] }),
      await ours.owner.send("PATCH", `/squads/${ours.core.id}`, { leaderId: theirs.chief.id }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([404, 404, 404, 404, 404]);
    expect(outcomes(await ours.owner.say(own, theirs.coder.at))).toEqual(["unknown:not_allowed"]);
  });

  test("the database refuses a row that leads into another workspace", async () => {
    const store = await testStore(await fresh());
    const [ours, theirs] = [await squadWorkspace(store), await squadWorkspace(store, "other")];
    const [issueId, sibling, other] = [await ours.owner.open(), await ours.owner.open(), await theirs.owner.open()];
    const { workspaceId } = ours.project;
    const origin = { workspaceId, jobId: "job", projectId: ours.project.id, originatorId: ours.owner.id };
    const attention = { workspaceId, issueId, userId: ours.owner.id, why: "mention", createdAt: 0 };
    for (const [table, row, strays] of [
      ["issueDependencies", { workspaceId, issueId, onId: sibling }, [{ onId: other }, { issueId: other }]],
      ["origins", origin, [{ projectId: theirs.project.id }, { originatorId: theirs.owner.id }]],
      ["attentions", attention, [{ userId: theirs.owner.id }, { issueId: other }]],
    ] as const) {
      const insert = (change = {}) => store.write((session) => insertRows(session, table, [{ ...row, ...change }]));
      for (const stray of strays) await expect(insert(stray)).rejects.toThrow(/foreign key/i);
      await insert();
    }
  });

  test("a run's token acts on its own issue, as its agent, until its job ends", async () => {
    const { owner, coder, tester, start } = await setUp();
    const [id, other] = [await owner.open(coder.party), await owner.open()];
    const run = await start(id, coder);
    const replies = [
      await run.send("GET", `/issues/${other}`),
      await run.send("POST", `/issues/${other}/comments`, { body: "Hello." }),
      await run.send("POST", "/issues", { title: "Part", parentId: other }),
      await run.send("PATCH", `/issues/${id}`, { assignee: tester.party }),
      await run.send("POST", `/issue-jobs/${run.jobId}/decision`, { outcome: "action", reason: "Done." }),
      await run.send("POST", "/agents", { name: "twin" }),
    ];
    await run.complete();
    replies.push(await run.send("POST", `/issues/${id}/comments`, { body: "Late." }));
    expect(replies.map(({ status }) => status)).toEqual(Array(7).fill(403));
  });

  test("a member's status follows its jobs, its node and archiving", async () => {
    const { owner, core, coder, clock, start, kernel, project } = await setUp();
    const advert = { projects: [project.id], runners: [], functions: [], tools: [] };
    const node = { id: "node", node: NODE, advert, aliveUntil: clock.now + 30_000 };
    await kernel.store.write((session) => insertRows(session, "nodes", [node]));
    const seen: string[] = [];
    const look = async () => seen.push((await owner.get(`/squads/${core.id}`)).members[0].status);
    await look();
    const id = await owner.open(coder.party);
    await look();
    clock.now += 60_000;
    await look();
    await start(id, coder);
    await look();
    await owner.patch(`/agents/${coder.id}`, { archived: true });
    await look();
    expect(seen).toEqual(["idle", "waiting", "offline", "working", "archived"]);
  });

  test("archiving hands a squad's issues and autopilots to its leader, and wakes nobody", async () => {
    const { owner, core, chief, start, jobs } = await setUp();
    const id = await owner.open(core.party);
    await (await start(id, chief)).record("no_action");
    const rule = await owner.post("/autopilots", { name: "Nightly", assignee: core.party });
    await owner.post(`/squads/${core.id}/archive`);

    expect([await owner.issue(id), await owner.get(`/autopilots/${rule.id}`)]).toMatchObject(
      Array(2).fill({ assignee: chief.party }),
    );
    expect(outcomes(await owner.say(id, core.at))).toEqual(["Core:archived"]);
    expect(await jobs(id)).toEqual(["chief:completed"]);
  });
});
