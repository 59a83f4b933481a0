import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshProject } from "../../test/support/folders.js";
import { isProtected, resolvePath } from "./paths.js";

test.each([
  [".", "."],
  ["a//b/./new", "a/b/new"],
  ["deep/../x", "a/x"],
  ["dangling", "a/later"],
  ["missing/../deep/f", "a/b/f"],
  ["out/x", null],
  ["../project-two", null],
  ["..name", "..name"],
])("%s resolves to %s", async (path, relative) => {
  const { dir } = freshProject({ "a/b/f": "" });
  for (const [link, to] of Object.entries({ deep: "a/b", dangling: "a/later", out: ".." }))
    symlinkSync(to, join(dir, link));
  expect((await resolvePath(dir, path)).relative).toBe(relative);
});

test.each(["loop/x", "a\0b"])("%j is refused", async (path) => {
  const { dir } = freshProject();
  symlinkSync("loop", join(dir, "loop"));
  await expect(resolvePath(dir, path)).rejects.toMatchObject({ code: "bad_path" });
});

test("git's files and Muster's configuration are protected, in any letter case", () => {
  const closed = [".git", "sub/.GIT/hooks/x", ".g\u200cit/config", "Muster.YAML", ".muster/agents/a.md", ".mcp.json"];
  const loaded = [".claude/agents/a.md", ".claude/skills/s/SKILL.md", ".codex/agents/a.toml", ".agents/skills/s"];
  expect([...closed, ...loaded].filter((path) => !isProtected(path))).toEqual([]);
  expect([".", ".gitignore", ".github/x.yml", "AGENTS.md", "muster.yaml.md"].filter(isProtected)).toEqual([]);
});
