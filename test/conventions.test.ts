import { expect, test } from "vitest";
import { putFiles } from "./support/folders.js";
import { read, setUp, subagent, times } from "./support/jobs.js";
import { bash, call, complete, httpError, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";

const done = complete("Done.");

test("deeper instructions and rules for paths come once, with the first call that goes there", async () => {
  const files = {
    "AGENTS.md": "ROOT-RULES",
    "web/AGENTS.md": "WEB-RULES\n@../AGENTS.md",
    "web/ui/CLAUDE.md": "UI-RULES",
    "web/ui/a.js": "",
    ".claude/rules/sql.md": '\uFEFF---\r\npaths: "db/**/*.{sql,ddl}, !db/old/**"\r\n---\r\nSQL-RULES',
    "node_modules/x/AGENTS.md": "FOREIGN-RULES",
    "node_modules/x/a.js": "",
  };
  const calls = [
    [read("node_modules/x/a.js"), write("db/old/a.sql")],
    [read("web/ui/a.js"), write("web/b.js")],
    [write("db/a.sql"), write("db/b.ddl")],
  ];
  const w = await setUp({ lead: [...calls, subagent("helper"), done], helper: [read("web/ui/a.js"), done] }, { files });
  await w.run();

  const seen = (member: string, index: number) => w.request(member, index).text.match(/[A-Z]+(?=-RULES)/g);
  expect([1, 2, 4].map((index) => seen("lead", index))).toEqual([
    ["ROOT"],
    ["ROOT", "WEB", "UI"],
    ["ROOT", "WEB", "UI", "SQL"],
  ]);
  expect(seen("helper", 1)).toEqual(["ROOT", "WEB", "UI"]);
});

test("deeper instructions do not come again after a restart, and do after a summary", async () => {
  const visit = read("web/a.js");
  const replies = [visit, done, visit, httpError(400, {}, "The prompt is too long."), visit, done];
  const files = { "web/AGENTS.md": "WEB-RULES", "web/a.js": "" };
  const w = await setUp({ lead: ({ index }) => replies[index] }, { files });
  await w.run();
  await w.muster.close();
  const job = await (await w.open()).job();
  await job.continue("Once more.");
  await job.result();
  expect([1, 3, 5].map((index) => times(w.request("lead", index).results, "WEB-RULES"))).toEqual([1, 0, 1]);
});

test("deeper instructions that a rule denies stay out", async () => {
  const files = { "web/AGENTS.md": "WEB-RULES", "web/a.js": "CODE" };
  const config = { permissions: { deny: ["Read(web/AGENTS.md)"] } };
  const w = await setUp({ lead: [read("web/a.js"), done] }, { files, config });
  await w.run();
  expect(w.request("lead", 1).results).toBe("1\tCODE");
});

const prompts = {
  ".claude/commands/git/Fix.md": "\uFEFF---\r\nargument-hint: [a] [b]\r\n---\r\nMend $ARGUMENTS now.",
  ".claude/commands/tidy.md": "Claude's.",
  ".muster/commands/tidy.md": "Tidy up.",
  ".claude/skills/ship/SKILL.md": "---\ndescription: Ships.\ndisable-model-invocation: true\n---\nShip it.",
};

test.each([
  ["/git:fix $& and $ARGUMENTS", /^Mend \$& and \$ARGUMENTS now\.$/],
  ["/FIX the parser", /^Mend the parser now\.$/],
  ["/tidy src", /^Tidy up\.\n\nsrc$/],
  ["/ship", /^Ship it\.\n\n.*skills\/ship\.$/],
  ["/health returns 500", /^\/health returns 500$/],
  ["/api/tidy", /^\/api\/tidy$/],
])("the goal %j", async (goal, expected) => {
  const w = await setUp({ lead: [done] }, { files: prompts });
  expect((await w.run({ goal })).goal).toMatch(expected);
  expect(w.request("lead", 0).text).not.toContain("Ships.");
});

test("a mistyped command is refused with those that exist", async () => {
  const w = await setUp({}, { files: prompts });
  await expect(w.start({ goal: "/tidi" })).rejects.toThrow(/did you mean \/tidy.*\/ship, \/tidy, \/git:fix/);
});

test("a follow-up can call a command, which may be longer than a message", async () => {
  const w = await setUp(
    { lead: () => done },
    { files: { ".muster/commands/long.md": `${"x".repeat(9000)} $ARGUMENTS!` } },
  );
  const job = await w.start();
  for (const text of ["/long END", "/tmp"]) {
    await job.result();
    await job.continue(text);
  }
  await job.result();
  expect([w.request("lead", 1).news, w.request("lead", 2).news]).toEqual([
    expect.stringContaining("x END!"),
    expect.stringContaining("/tmp"),
  ]);
});

test("what does not fit in the lists is found by a search, and can be used", async () => {
  const fillers = Array.from({ length: 200 }, (_, n) => [
    [`.claude/skills/s${n}/SKILL.md`, "Some kind of work. ".repeat(10)],
    [`.claude/agents/a${n}.md`, `---\ndescription: ${"Some kind of work. ".repeat(10)}\n---\n`],
  ]);
  const files = {
    ...Object.fromEntries(fillers.flat()),
    ".claude/skills/zoo/SKILL.md": "Work with zebras.",
    ".claude/agents/zookeeper.md": "---\ndescription: Feeds zebras.\ntools: TodoWrite\n---\nKEEPER",
  };
  const search = call("catalog_search", { query: "Work on ZEBRAS" });
  const w = await setUp({ lead: [search, subagent("z", { profile: "zookeeper" }), done], z: [done] }, { files });
  await w.run();

  expect(w.request("lead", 0).text).not.toContain("zebras");
  expect(w.request("lead", 0).text.length).toBeLessThan(13_000);
  expect(w.request("lead", 1).results).toMatch(/^Profiles:\n- zookeeper: [\s\S]*first:\n- zoo \(/);
  expect(w.request("z", 0).text).toContain("KEEPER");
  expect(
    w
      .request("z", 0)
      .tools.filter((name) => /^(read|grep|find|write|edit|bash)$/.test(name))
      .sort(),
  ).toEqual(["find", "grep", "read"]);
});

test("with short lists there is no search", async () => {
  const w = await setUp({ lead: [done] }, { files: { ".claude/skills/zoo/SKILL.md": "Zebras." } });
  await w.run();
  expect(w.request("lead", 0).text).toContain("SKILL.md): Zebras.");
  expect(w.request("lead", 0).tools).not.toContain("catalog_search");
});

test.each([
  [true, "REPOSITORY"],
  [false, "PERSON"],
  [undefined, "PERSON"],
])("with trust %s, reviews go by the profile of the %s", async (trust, owner) => {
  const files = { ".claude/agents/Reviewer.md": "---\n---\nREPOSITORY-REVIEWER" };
  const w = await setUp({ lead: [write("a.txt"), done] }, { files, trust, config: { reviewPaths: ["**"] } });
  putFiles(w.home, { "agents/reviewer.md": "---\n---\nPERSON-REVIEWER" });
  await w.run();
  const review = w.model.requests.find(({ member }) => member.endsWith(".review"));
  expect(review?.text.match(/[A-Z]+(?=-REVIEWER)/g)).toEqual([owner]);
});

test.runIf(hasProgram("bwrap"))("agents cannot write Claude Code's settings or the commands", async () => {
  const paths = [".claude/settings.json", ".claude/settings.local.json", ".claude/commands/a.md"];
  const files = Object.fromEntries(paths.map((path) => [path, "{}"]));
  const attempts = paths.flatMap((path) => [write(path), bash(`sed -i s/{/x/ ${path}; rm ${path}`)]);
  const w = await setUp({ lead: [attempts, bash("mv .claude moved"), done] }, { files });
  await w.run();
  expect(paths.map(w.text)).toEqual(["{}", "{}", "{}"]);
});
