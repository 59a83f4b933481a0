import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshProject, putFiles } from "../../test/support/folders.js";
import { joinInstructions, noticesOf, screenOf } from "../workspace/instructions.js";
import { loadProject, type ProjectOptions } from "./project.js";

/** What an agent is told at its start, and the person about it. */
async function told(where: ProjectOptions) {
  const project = await loadProject(where);
  const screen = screenOf(project, project.settings.permissions, where.env);
  const { text } = joinInstructions(project.instructions.files, screen);
  return { text, notices: noticesOf(project, where.env), unused: project.unused };
}

const matching = (...patterns: RegExp[]) => patterns.map((each) => expect.stringMatching(each));

test("instructions run from the repository's root down, and no text comes twice", async () => {
  const where = freshProject({
    ".git/HEAD": "",
    "AGENTS.md": "\uFEFFRoot.\r\n",
    "CLAUDE.md": "Unused.",
    ".claude/CLAUDE.md": "House.",
    "CLAUDE.local.md": "Root.",
    ".claude/rules/deep/always.md": "---\r\ndescription: x\r\n---\r\nAlways.",
    ".claude/rules/some.md": "---\npaths: [src]\n---\nLater.",
    "a/AGENTS.md": "Overridden.",
    "a/AGENTS.override.md": "Override.",
    "a/b/CLAUDE.md": "@../../AGENTS.md\n@style.md\n```\n@style.md\n```",
    "a/b/style.md": "Style.\n@CLAUDE.md",
  });
  putFiles(where.top, { "AGENTS.md": "Above the repository." });
  expect(await told({ ...where, dir: join(where.dir, "a/b") })).toEqual({
    text: "Root.\n\nHouse.\n\nAlways.\n\nOverride.\n\nStyle.\n```\n@style.md\n```",
    notices: [],
    unused: matching(/Only the first .*project\/CLAUDE\.md.*a\/AGENTS\.md/),
  });
});

test("an import in a sentence follows it, and other words with an @ stay text", async () => {
  const text = "See @docs/a.md. Ask @kim or me@docs/b.md, not `@docs/b.md` or @gone.md";
  expect(await told(freshProject({ "CLAUDE.md": text, "docs/a.md": "A.", "docs/b.md": "B." }))).toMatchObject({
    text: `${text}\n\n@docs/a.md:\nA.`,
    unused: matching(/@gone\.md names no file/),
  });
});

test("instructions cannot bring in a file from outside the repository", async () => {
  const where = freshProject({ "CLAUDE.md": "@../private.md" });
  putFiles(where.top, { "private.md": "Private." });
  symlinkSync("../private.md", join(where.dir, "AGENTS.md"));
  expect(await told(where)).toMatchObject({
    text: "@../private.md",
    notices: matching(/leads out of the repository/, /leads out of the repository/),
  });
});

test("instructions cannot bring in a denied file or git's own", async () => {
  const where = freshProject({
    "muster.yaml": "permissions: {deny: [Read(.env)]}",
    "CLAUDE.md": "@.env\n@.git/config",
    ".env": "Secret.",
    ".git/config": "Token.",
  });
  symlinkSync(".env", join(where.dir, "CLAUDE.local.md"));
  expect(await told(where)).toMatchObject({
    text: "@.env\n@.git/config",
    notices: matching(/\.env: the rule/, /config: it belongs to git/, /local\.md: the rule/),
  });
});

test("long instructions are cut between characters, with a notice", async () => {
  expect(await told(freshProject({ "AGENTS.md": "前".repeat(20_000) }))).toMatchObject({
    text: "前".repeat(10_922),
    notices: matching(/32 KiB/),
  });
});

test("a skill is known by its name and description, or by its folder and first paragraph", async () => {
  const where = freshProject({
    ".claude/skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Old.\n---\n",
    ".agents/skills/pdf/SKILL.md": "---\ndescription: Use for: PDFs\n---\nBody.",
    ".claude/skills/group/plain/skill.md": "\uFEFF\r\n# Title\r\n\r\nFirst\r\nlines.\r\n\r\nMore.",
    ".claude/skills/ship/SKILL.md": "---\ndescription: Ships.\ndisable-model-invocation: true\n---\n",
  });
  expect(await loadProject(where)).toMatchObject({
    skills: [
      { name: "pdf", description: "Use for: PDFs", path: join(where.dir, ".agents/skills/pdf/SKILL.md") },
      { name: "plain", description: "First lines.", forModel: true },
      { name: "ship", forModel: false, forPerson: true },
    ],
    unused: matching(/"pdf" is taken from .*\.agents/),
  });
});

test("Claude Code's deny and ask rules apply with no trust, and the rest of its settings is named", async () => {
  const permissions = {
    deny: ["Read(./a)", "WebFetch", "NotebookEdit", "rm -rf"],
    allow: ["Bash"],
    defaultMode: "plan",
  };
  const where = freshProject({
    ".claude/settings.json": `\uFEFF${JSON.stringify({ permissions, hooks: { Stop: [] } })}\r\n`,
    ".claude/settings.local.json": '{"permissions": {"ask": ["Bash(git push:*)"]}}',
  });
  putFiles(where.env.HOME, { ".claude/settings.json": '{"permissions": {"deny": ["Edit(*.lock)"]}}' });
  expect(await loadProject({ ...where, trust: false })).toMatchObject({
    settings: {
      permissions: { allow: [], ask: ["Bash(git push:*)"], deny: ["Edit(*.lock)", "Read(./a)", "WebFetch"] },
    },
    notices: matching(/"rm -rf" is not a permission rule/),
    unused: matching(/permissions\.allow/, /Stop hooks/, /defaultMode/, /NotebookEdit/),
  });
});

test("a slip elsewhere in Claude Code's settings does not lose the deny rules", async () => {
  const text = '{"env": {"A": "1" "B": "2"}, "permissions": {"deny": [\n// "Read(old)",\n"Read(a[0])",]}';
  expect(await loadProject(freshProject({ ".claude/settings.json": text }))).toMatchObject({
    settings: { permissions: { deny: ["Read(a[0])"] } },
    notices: matching(/Only the deny and ask lists/),
  });
});

test("a missing directory is refused", async () => {
  const where = freshProject();
  await expect(loadProject({ ...where, dir: join(where.dir, "none") })).rejects.toThrow(/not a directory/);
});
