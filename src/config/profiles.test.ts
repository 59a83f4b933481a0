import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshProject, putFiles } from "../../test/support/folders.js";
import { BUILT_IN_PROFILES } from "./defaults.js";
import { loadProject } from "./project.js";

function load(files: Record<string, string>, env = {}) {
  const where = freshProject(files);
  return loadProject({ ...where, env: { ...where.env, ...env }, trust: true });
}

async function claude(head: string, env = {}) {
  const { profiles, notices } = await load({ ".claude/agents/a.md": `---\n${head}\n---\nBody` }, env);
  return { ...profiles.get("a"), notices };
}

test("the built-in profiles", () => expect(BUILT_IN_PROFILES).toMatchSnapshot());

test("a Claude Code agent loads as it was saved", async () => {
  const text =
    "\uFEFF---\r\nname: Auditor\r\ndescription: Use when: code changed, see #4\r\ntools: Read, Glob, Task, mcp__db__*\r\n" +
    "model: inherit\r\npermissionMode: plan\r\nmaxTurns: 9\r\ncolor: red\r\nrunner: command\r\n---\r\nRules.\r\n\r\n---\r\nMore.";
  const { profiles, notices } = await load({ ".claude/agents/review/audit.md": text });
  expect(notices).toEqual([]);
  expect(profiles.get("auditor")).toStrictEqual({
    name: "Auditor",
    description: "Use when: code changed, see #4",
    instructions: "Rules.\n\n---\nMore.",
    tools: ["read", "find", "task", "mcp__db"],
    readOnly: true,
    maxSteps: 9,
  });
});

test.each([
  ['description: "Quoted: text"', "Quoted: text"],
  ['description: "Fast" mode: use it', '"Fast" mode: use it'],
  ["description: >\n  Folded\n  text", "Folded text"],
  ['description: Like:\n<example>\nuser: "a"\nuser: "b"\n</example>', 'Like: <example> user: "a" user: "b" </example>'],
])("the description in %j loads", async (head, description) => {
  expect(await claude(`${head}\ntools: Read`)).toMatchObject({ description, tools: ["read"], notices: [] });
});

test("disallowed tools leave the list, or become deny rules", async () => {
  expect(await claude("tools: Write, Edit, Bash\ndisallowedTools: Write, Bash(git push *)")).toMatchObject({
    tools: ["edit", "bash"],
    permissions: { deny: ["Bash(git push *)"] },
  });
  expect((await claude("disallowedTools: [Bash, NotebookEdit, mcp__db]")).permissions?.deny).toEqual([
    "bash",
    "mcp__db",
  ]);
});

test("an alias names a model only if a provider can serve it", async () => {
  expect((await claude("model: Opus", { ANTHROPIC_API_KEY: "k" })).model).toMatch(/^anthropic\/claude-opus/);
  const unserved = await claude("model: opus");
  expect([unserved.model, unserved.notices]).toEqual([undefined, [expect.stringContaining('"opus"')]]);
});

test("a Codex agent loads, and may replace a built-in profile", async () => {
  const text = `\uFEFFname = "explorer"\r\ndescription = "Maps"\r\ndeveloper_instructions = "Map."\r\nmodel = "gpt-5.5"
model_reasoning_effort = "low"\nsandbox_mode = "read-only"\nnickname_candidates = ["A"]
[mcp_servers.docs]\nurl = "http://docs"\nbearer_token_env_var = "DOCS"\n[mcp_servers.off]\ncommand = "x"\nenabled = false`;
  const { profiles } = await load({ ".codex/agents/map.toml": text }, { OPENAI_API_KEY: "k" });
  expect(profiles.get("explorer")).toStrictEqual({
    name: "explorer",
    description: "Maps",
    instructions: "Map.",
    model: "openai/gpt-5.5",
    effort: "low",
    readOnly: true,
    mcpServers: { docs: { type: "http", url: "http://docs", headers: { Authorization: `Bearer \${DOCS}` } } },
  });
});

test("the project beats the user, and Muster's file beats another tool's", async () => {
  const says = (text: string) => `---\n---\n${text}`;
  const where = freshProject({
    ".claude/agents/b.md": says("project"),
    ".claude/agents/c.md": says("other"),
    ".muster/agents/C.md": says("own"),
    ".muster/agents/README.md": "About these files.",
  });
  putFiles(where.env.HOME, { ".claude/agents/a.md": says("user") });
  putFiles(where.home, { "agents/b.md": says("user") });
  symlinkSync(".", join(where.dir, ".claude/agents/loop"));
  const { profiles } = await loadProject(where);
  expect(["a", "b", "c"].map((name) => profiles.get(name)?.instructions)).toEqual(["user", "project", "own"]);
});

test("another tool's broken file is a notice with its line, and the rest load", async () => {
  const { profiles, notices, mcpServers } = await load({
    ".mcp.json": '{"mcpServers": {\n"bad": {},\n"good": {"type": "http", "url": "http://good"}}}',
    ".codex/agents/bad.toml": 'name = "x"\noops',
    ".claude/agents/bad.md": "---\ndescription: a: b\nmaxTurns: many\n---\n",
    ".claude/agents/good.md": "---\n---\n",
  });
  expect(notices).toEqual([/\.mcp\.json:2:/, /bad\.md:3:1/, /bad\.toml:2:/].map((each) => expect.stringMatching(each)));
  expect([profiles.has("good"), profiles.has("x"), Object.keys(mcpServers)]).toEqual([true, false, ["good"]]);
  expect(profiles.get("bad")).toEqual({ name: "bad", description: "a: b", instructions: "" });
});

test.each([
  ["tools: Read, TodoWrite, Bash", ["read", "TodoWrite", "bash"]],
  ["tools: ['search/codebase', 'Edit']", ["search/codebase", "edit"]],
  ["tools: [codebase, 'web fetch']", ["codebase", "web fetch", "read", "grep", "find"]],
  ["tools: NotebookEdit", ["NotebookEdit", "read", "grep", "find"]],
  ["tools: { write: false }", ["read", "grep", "find"]],
  ["permissionMode: [plan]", ["read", "grep", "find"]],
  ["argument-hint: [a] [b]\ntools: Grep", ["grep"]],
])("an agent with %j loads", async (head, tools) => {
  expect((await claude(head)).tools).toEqual(tools);
});

test("what many agents hold and Muster does not use is one line each", async () => {
  const text = "---\ntools: Read, TodoWrite\ncolor: red\n---\n";
  const files = Object.fromEntries(["a", "b", "c"].map((name) => [`.claude/agents/${name}.md`, text]));
  expect(await load(files)).toMatchObject({
    notices: [],
    unused: [/TodoWrite.*a\.md.*b\.md and 1 more/, /key color/].map((each) => expect.stringMatching(each)),
  });
});

test.each([
  ["No front matter.", /a\.md:1:1: no front matter/],
  ["---\nname: a\nreadonly: true\n---\n", /a\.md:3:1: .*did you mean "readOnly"/],
  ["\n---\nrunner: acp\n---\n", /a\.md:3:1: .*needs a program/],
  ["---\ncommand: [x]\n---\n", /a\.md:2:1: .*needs a runner/],
  ["---\nmodel: qwen\n---\n", /a\.md:2:1: .*provider\/id/],
  ["---\npermissions: {deny: [rm -rf]}\n---\n", /a\.md:2:22: .*not a permission rule/],
  ["---\nname: B\n---\n", /b\.md.*a\.md has the same name/],
])("Muster's own file %j is refused", async (text, message) => {
  await expect(load({ ".muster/agents/a.md": text, ".muster/agents/b.md": "---\n---\n" })).rejects.toThrow(message);
});

test("a folder that is too deep to be searched is named", async () => {
  const { unused } = await load({ ".claude/agents/1/2/3/4/5/6/7/8/a.md": "---\n---\n" });
  expect(unused).toEqual([expect.stringMatching(/not searched .*7\/8/)]);
});
