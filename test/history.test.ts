import { expect, test } from "vitest";
import { putFiles } from "./support/folders.js";
import { assign, read, setUp, team, times, WAIT, type World } from "./support/jobs.js";
import { bash, call, complete, httpError, never, send } from "./support/model.js";

/** Each of a member's requests must be the one before it, one reply, and at most one user message. */
function expectAppendOnly(w: World, member: string) {
  const bodies = w.model.of(member).map(({ body }) => body);
  expect(bodies.length).toBeGreaterThan(1);
  for (const [index, { messages, tools }] of bodies.slice(1).entries()) {
    const before = bodies[index]?.messages ?? [];
    expect([messages.slice(0, before.length), tools]).toEqual([before, bodies[0]?.tools]);
    const roles = messages.slice(before.length).map(({ role }) => role);
    expect(roles.join(" ")).toMatch(/^(assistant( tool)*( user)?)?$/);
  }
}

test("a request only extends the one before it, across wakes, a restart and a follow-up", async () => {
  const w: World = await setUp({
    lead: [read(), team(assign("mate")), WAIT, complete("Done."), "Hm.", read(), complete("Done again.")],
    mate: [() => w.rested("lead").then(() => read()), ({ index }) => (index === 1 ? never() : complete("Helped."))],
  });
  await w.start();
  await w.asked("mate", 2);
  await w.muster.close();
  const job = await (await w.open()).job();
  await job.resume();
  await job.result();
  await job.continue("FOLLOW-UP");
  expect((await job.result()).summary).toBe("Done again.");

  for (const member of ["lead", "mate"]) expectAppendOnly(w, member);
  expect(w.request("mate", 2).body).toEqual(w.request("mate", 1).body);
  expect(w.request("lead", 2).body.messages.at(-1)?.role).toBe("tool");
  expect(w.request("lead", 4).body.messages.at(-1)?.content).toMatch(/^FOLLOW-UP/);
  for (const fact of ["Reach the goal.", 'You are "lead"', "System: ", "The team: lead, mate."])
    expect(times(w.request("lead", -1).text, fact), fact).toBe(1);
});

test("instructions that were sent stay, and a change to them is news", async () => {
  const files = { "AGENTS.md": "Be kind.\n\nUSE-TABS\n" };
  const w = await setUp({ lead: () => complete("Done.") }, { files });
  const job = await w.start();
  for (const rule of ["USE-SPACES", "USE-SPACES", "USE-TABS"]) {
    await job.result();
    putFiles(w.dir, { "AGENTS.md": `Be kind.\n\n${rule}\n` });
    await job.continue("More.");
  }
  await job.result();

  expectAppendOnly(w, "lead");
  expect(w.request("lead", 1).news).toMatch(/no longer hold:\n- USE-TABS.*now also say:\n\nUSE-SPACES/s);
  expect(w.request("lead", 1).news).not.toContain("Be kind.");
  expect(w.request("lead", 2).news).not.toContain("instructions");
  expect(w.request("lead", 3).news).toContain("hold again as they were first given");
});

test("a tool that was taken away is still listed but refused, and a new one joins the end", async () => {
  const tool = { description: "Pings.", inputSchema: {}, effect: "read" as const, execute: () => "PONG" };
  const w = await setUp(
    { lead: [complete("Done."), [call("old"), call("added")], complete("Done.")] },
    { tools: { old: tool } },
  );
  await w.run();
  const job = await (await w.open({ tools: { added: tool } })).job();
  await job.continue("More.");
  await job.result();

  expect(w.request("lead", 1).tools).toEqual([...w.request("lead", 0).tools, "added"]);
  expect(w.request("lead", 2).results).toMatch(/no tool "old".*PONG/s);
});

test("a teammate hears of the roster when it changes, together with its mail", async () => {
  const w: World = await setUp({
    lead: [
      team(assign("early")),
      () => w.asked("early").then(() => [call("team_replan", { members: [{ name: "late" }] }), send("early", "HELLO")]),
      WAIT,
      complete("Done."),
    ],
    early: [() => w.asked("lead", 3).then(() => read()), bash("true"), complete("Done.")],
  });
  await w.run();

  expectAppendOnly(w, "early");
  expect(w.request("early", 1).news).toMatch(/The team: lead, early, late\..*HELLO/s);
  expect(w.request("early", 2).news).not.toContain("The team");
});

test("after a compaction a member is told all of its situation again", async () => {
  const w = await setUp({
    first: [complete("FIRST-RESULT")],
    second: ({ index }) =>
      [read(), bash("ls"), httpError(400, {}, "The prompt is too long.")][index] ?? complete("Done."),
  });
  const members = [assign("first"), assign("second", { depends_on: ["first"] })];
  await w.run({ plan: { goal: "Go.", lead: false, members } });

  const { role, content } = w.request("second", 3).body.messages.at(-1) ?? {};
  expect(role).toBe("user");
  expect(content).toMatch(/Do the second part.*FIRST-RESULT.*You are "second".*System: .*The team: first, second/s);
});

test("compaction gives up once nothing is left but a summary and the situation", async () => {
  const w = await setUp({
    lead: ({ index }) => (index === 0 ? read() : httpError(400, {}, "The prompt is too long.")),
  });
  const { paused } = await w.run();

  expect(paused).toMatchObject({ kind: "person", reason: expect.stringContaining("no summary can make it fit") });
  expect(w.model.requests.length).toBeLessThan(8);
});

test("the first message gives the machine, the branch, the project's checks and what is unusual", async () => {
  const config = { sandbox: "off", checks: ["true # PROJECT-CHECK"] };
  const w = await setUp({ lead: [complete("Done.")] }, { git: true, config });
  w.git("switch", "-c", "topic");
  await w.run();
  const { branch } = await w.run({ isolation: "worktree" });

  const [shared, isolated] = w.model.of("lead").map(({ body }) => body.messages.at(-1)?.content);
  expect(shared).toMatch(
    /PROJECT-CHECK.*Shell: bash\. Date: \d{4}-\d\d-\d\d\. Git: branch topic\. There is no sandbox/s,
  );
  expect(shared).not.toContain("worktree");
  expect(isolated).toMatch(new RegExp(`git worktree.*without the files that git ignores.*committed to ${branch}`, "s"));
});

test("a solo job is told nothing of delegation, and cannot delegate", async () => {
  const w = await setUp({ lead: [team(assign("mate")), complete("Done.")] });
  const status = await w.run({ solo: true });

  expect(JSON.stringify(w.request("lead", 0).body)).not.toMatch(/delegat|subagent|team_|Profiles/i);
  expect(w.request("lead", 1).results).toContain('no tool "team_create"');
  expect(status.members).toHaveLength(1);
  await expect(w.start({ solo: true, plan: { goal: "Go.", members: [assign("mate")] } })).rejects.toThrow("solo");
});
