import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshProject, putFiles } from "../../test/support/folders.js";
import { loadProject } from "./project.js";

test("instructions run from the repository's root down, one file a folder", async () => {
  const where = freshProject({
    ".git/HEAD": "",
    "AGENTS.md": "\uFEFFRoot.\r\n",
    "CLAUDE.md": "Unused.",
    "muster.yaml": "",
    "a/AGENTS.md": "Overridden.",
    "a/AGENTS.override.md": "Override.",
    "a/b/CLAUDE.md": "@../../AGENTS.md\n@style.md\n```\n@style.md\n```",
    "a/b/style.md": "Style.\n@CLAUDE.md",
  });
  putFiles(where.top, { "AGENTS.md": "Above the repository." });
  expect(await loadProject({ ...where, dir: join(where.dir, "a/b") })).toMatchObject({
    instructions: "Root.\n\nOverride.\n\nStyle.\n```\n@style.md\n```",
    notices: [expect.stringMatching(/muster\.yaml does not apply/)],
  });
});

test("instructions cannot bring in a file from outside the repository", async () => {
  const where = freshProject({ "CLAUDE.md": "@../private.md" });
  putFiles(where.top, { "private.md": "Private." });
  symlinkSync("../private.md", join(where.dir, "AGENTS.md"));
  const { instructions, notices } = await loadProject(where);
  expect(instructions).toBe("@../private.md");
  expect(notices).toEqual(Array(2).fill(expect.stringContaining("leads out of the repository")));
});

test("long instructions are cut between characters, with a notice", async () => {
  const { instructions, notices } = await loadProject(freshProject({ "AGENTS.md": "前".repeat(20_000) }));
  expect(instructions).toBe("前".repeat(10_922));
  expect(notices).toEqual([expect.stringContaining("32 KiB")]);
});

test("skills are listed by name and description, each once", async () => {
  const where = freshProject({
    ".claude/skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Old.\n---\n",
    ".agents/skills/pdf/SKILL.md": "---\ndescription: Use for: PDFs\n---\nBody.",
    ".claude/skills/ship/SKILL.md": "---\ndescription: Ships.\ndisable-model-invocation: true\n---\n",
  });
  expect((await loadProject(where)).skills).toEqual([
    { name: "pdf", description: "Use for: PDFs", path: join(where.dir, ".agents/skills/pdf/SKILL.md") },
  ]);
});

test("a missing directory is refused", async () => {
  const where = freshProject();
  await expect(loadProject({ ...where, dir: join(where.dir, "none") })).rejects.toThrow(/not a directory/);
});
