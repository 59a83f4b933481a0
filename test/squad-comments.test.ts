import { expect, test } from "vitest";
import { outcomes, squadWorkspace } from "./support/squad.js";
import { describeStores, testStore } from "./support/stores.js";

describeStores((fresh) => {
  const setUp = async () => squadWorkspace(await testStore(await fresh()));

  test("a comment goes to its mentions, else the agent replied to, else the assignee; the preview agrees", async () => {
    const { owner, core, chief, coder, tester, start, person } = await setUp();
    const id = await owner.open(core.party);
    await (await start(id, chief)).record("no_action");
    const ann = await person("ann");
    const route = async (body: string, replyTo?: string) => {
      const preview = await owner.post(`/issues/${id}/comments/preview`, { body, replyTo });
      const posted = outcomes(await owner.say(id, body, replyTo));
      expect(outcomes(preview)).toEqual(posted);
      return posted;
    };

    expect(await route(`/note ${coder.at}`)).toEqual([]);
    expect(await route(`[@ann](mention://user/${ann.id}) look`)).toEqual([]);
    expect(await route(`${coder.at} ${tester.at} [@x](mention://agent/nobody)`)).toEqual([
      "coder:queued",
      "tester:queued",
      "unknown:not_allowed",
    ]);
    const said = await (await start(id, coder)).say(id, "On it.");
    expect(said.triggers).toEqual([]);
    expect(await route("Why?", said.id)).toEqual(["coder:deferred"]);
    expect(await route("@tester is text")).toEqual(["Core:queued"]);
    expect(await route("And more.")).toEqual(["Core:coalesced"]);

    expect((await ann.get("/issues?attention=true")).items).toMatchObject([{ id, attention: "mention" }]);
    await ann.say(id, "/note Seen.");
    expect((await ann.get("/issues?attention=true")).items).toEqual([]);
  });

  test("a job takes in comments until it starts, but never another person's", async () => {
    const { owner, coder, start, jobs, person } = await setUp();
    const id = await owner.open(coder.party);
    const ann = await person("ann");
    expect(outcomes(await owner.say(id, "EARLY"))).toEqual(["coder:coalesced"]);
    expect(outcomes(await ann.say(id, "FROM-ANN"))).toEqual(["coder:deferred"]);

    const first = await start(id, coder);
    expect(first.goal).toMatch(/Fix login.*It hangs.*EARLY/s);
    expect(first.goal).not.toContain("FROM-ANN");
    await first.complete();
    const second = await start(id, coder);
    expect([second.id, second.goal]).toEqual([ann.id, expect.stringContaining("FROM-ANN")]);
    expect(await jobs(id)).toEqual(["coder:completed", "coder:in_progress"]);
  });

  test("comments that arrive together give an agent one job", async () => {
    const { owner, coder, jobs } = await setUp();
    const id = await owner.open();
    await Promise.all([1, 2, 3, 4, 5].map((n) => owner.say(id, `${coder.at} ${n}`)));
    expect(await jobs(id)).toEqual(["coder:queued"]);
  });

  test("an agent that cannot start, or is archived, loses nobody's comment", async () => {
    const { owner, agent, tester, jobs } = await setUp();
    const broken = await agent("broken");
    await owner.patch(`/agents/${tester.id}`, { archived: true });
    const id = await owner.open();
    const reply = await owner.say(id, `${broken.at} ${tester.at} \0`);

    expect(outcomes(reply)).toEqual(["broken:cannot_start", "tester:archived"]);
    expect((await owner.issue(id)).timeline.at(-1)).toMatchObject({ id: reply.id, triggers: reply.triggers });
    expect(await jobs(id)).toEqual([]);
  });

  test("two agents that keep waking each other are stopped, and people are told once", async () => {
    const { owner, coder, tester, start, jobs } = await setUp();
    const id = await owner.open();
    await owner.say(id, coder.at);
    for (let hop = 0; hop < 20; hop++) {
      await (await start(id, hop % 2 ? tester : coder)).complete(hop % 2 ? coder.at : tester.at);
    }
    const last = await start(id, coder);
    for (const _ of [1, 2]) expect(outcomes(await last.say(id, tester.at))).toEqual(["tester:hop_limit"]);

    const issue = await owner.issue(id);
    expect([issue.attention, issue.timeline.filter(({ type }) => type === "notice").length]).toEqual(["hop_limit", 1]);
    expect(await jobs(id)).toHaveLength(21);
    await owner.say(id, "Go on.");
    expect(outcomes(await last.say(id, tester.at))).toEqual(["tester:queued"]);
  });

  test.each([
    ["answers", []],
    ["fails", ["coder:queued"]],
    ["fails after an admin's edit", []],
  ])("the assignee gets a busy agent's comment only if no answer comes: it %s", async (how, then) => {
    const { owner, coder, tester, start, jobs, person } = await setUp();
    const ann = await person("ann");
    const id = await owner.open(coder.party);
    await (await start(id, coder)).complete();
    await owner.say(id, tester.at);
    const busy = await start(id, tester);
    const asked = await ann.say(id, `${tester.at} QUESTION`);
    expect(asked.triggers).toMatchObject([{ outcome: "deferred", fallback: true }]);
    await busy.complete("About something else.");

    const given = await start(id, tester);
    if (how.includes("edit")) await owner.patch(`/comments/${asked.id}`, { body: `${tester.at} Other words.` });
    await (how === "answers" ? given.complete() : given.fail());
    expect((await jobs(id)).slice(3)).toEqual(then);
    if (then.length > 0)
      expect(await start(id, coder)).toMatchObject({ id: ann.id, goal: expect.stringMatching(/QUESTION/) });
  });

  test("an admin's edit clears the lineage, drops what rested on it, and triggers only what it adds", async () => {
    const { owner, core, chief, coder, tester, start, jobs, person } = await setUp();
    const [ann, admin] = [await person("ann"), await person("admin", "admin")];
    const id = await ann.open(core.party);
    await owner.say(id, coder.at);
    const busy = await start(id, coder);
    const leader = await start(id, chief);
    const said = await leader.say(id, `${coder.at} do it`);
    const path = `/comments/${said.id}`;
    const lineage = async () => (await owner.issue(id)).timeline.find((entry) => entry.id === said.id);

    await leader.patch(path, { body: `${coder.at} do it well` });
    expect(await lineage()).toMatchObject({ jobId: leader.jobId, originator: { id: ann.id } });
    for (const other of [ann, busy]) expect((await other.send("PATCH", path, { body: "Mine." })).status).toBe(403);
    expect(await jobs(id)).toEqual(["chief:in_progress", "coder:in_progress", "coder:deferred"]);

    expect(outcomes(await admin.patch(path, { body: `${coder.at} ${tester.at} do it` }))).toEqual(["tester:queued"]);
    expect(await lineage()).toMatchObject({ jobId: null, originator: null, edited: { by: { id: admin.id } } });
    expect((await owner.issue(id)).jobs.slice(2)).toMatchObject([
      { agentName: "coder", status: "cancelled" },
      { agentName: "tester", originatorId: admin.id, squadId: null },
    ]);
    expect((await start(id, tester)).goal).toContain("chief (agent) commented, as edited by admin:");
  });

  test("an author's edit reaches a job that has not started", async () => {
    const { owner, coder, start } = await setUp();
    const id = await owner.open();
    const said = await owner.say(id, `${coder.at} OLD`);
    expect((await owner.patch(`/comments/${said.id}`, { body: `${coder.at} NEW` })).triggers).toEqual([]);
    expect((await start(id, coder)).goal).toMatch(/NEW$/);
  });
});
